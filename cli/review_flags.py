"""The flags for applying a review, which `subtitles` and `report` share."""

import argparse
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..schemas.errors import InputError
from ..schemas.messages import notify
from ..schemas.settings import PATH_SETTINGS

if TYPE_CHECKING:
    from ..review.formats import Decisions, DecisionsV1

_MOST_MEGABYTES = 64


def add_review_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--decisions",
        action="append",
        default=[],
        metavar="FILE",
        help="apply a file that the review page has saved, with no model; may be repeated",
    )
    add("--reset", action="store_true", help="first take back every decision that was applied")
    add("--changes", metavar="FILE", help="write a CSV list of the changes and who decided each")


def read_decisions(arguments: Sequence[str], folder: str) -> "dict[str, Decisions | DecisionsV1]":
    """By path. A bare name is also looked for among the downloads, and in `folder`."""
    from platformdirs import user_downloads_dir

    from ..corpus import storage
    from ..review.formats import parse_decisions

    files = {}
    for path in map(os.path.expanduser, arguments):
        if not os.path.dirname(path) and not os.path.exists(path):
            places = [os.path.join(user_downloads_dir(), path), storage.join(folder, path)]
            if not (found := next(filter(storage.is_file, places), None)):
                raise InputError(
                    f"{path} is not in this folder, nor in {user_downloads_dir()}. Give its whole "
                    "path. If the browser did not download it, save again on the page."
                )
            notify(f"Reading {(path := found)}")
        with storage.reading(path), storage.open_file(storage.normalised(path)) as file:
            data = file.read((_MOST_MEGABYTES << 20) + 1)
        if len(data) > _MOST_MEGABYTES << 20:
            raise InputError(
                f"{path} is larger than a decisions file can be, {_MOST_MEGABYTES} MB. "
                "Give the file that the review page saved."
            )
        files[path] = parse_decisions(data, path)
    return files


def repeated_flags(args: argparse.Namespace, names: str) -> Iterator[str]:
    """Those of these flags that were given, as the command on the page must repeat them."""
    for name in names.split():
        if (given := getattr(args, name)) != args.default_of(name):
            for value in given if isinstance(given, list) else [given]:
                is_path = name in PATH_SETTINGS and os.path.exists(value)
                yield f"--{name.replace('_', '-')}={os.path.abspath(value) if is_path else value}"
