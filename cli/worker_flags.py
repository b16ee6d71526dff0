"""The flags that `run` and `stream` have for workers on other machines."""

import argparse


def add_worker_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("remote runners").add_argument
    add("--submit-only", action="store_true", help="don't wait for a remote runner's job")
    add(
        "--judge-key-secret",
        metavar="VERSION",
        help="where in Google's Secret Manager workers find the judge's key, as "
        "projects/PROJECT/secrets/NAME/versions/latest",
    )
