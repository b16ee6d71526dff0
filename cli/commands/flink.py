"""`pronoun-repair flink`: `run`, on a Flink cluster that is started for it on this machine."""

import argparse
from collections.abc import Callable
from functools import partial

from ...beam_pipeline.runners.flink import LOCAL_FLINK
from ...beam_pipeline.runners.machine import cores
from ...schemas.errors import InputError

_FOR_ANOTHER_CLUSTER = (
    "--runner",
    "--flink_",
    "--job_endpoint",
    "--environment_",
    "--submit-only",
    "--no_wait_until_finish",
    "--template_location",
    "--dry_run",
)


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    run = subparsers.choices["run"]
    parser = subparsers.add_parser(
        "flink",
        help="run on a Flink cluster started on this machine",
        usage="%(prog)s INPUT... --output DIR [--parallelism N] [options of run]",
        description="Do what `run` does, on Apache Flink. The cluster is started on loopback when "
        "there is work, and stopped afterwards. It needs a JDK and Maven, and no Docker.",
        parents=[run],
        add_help=False,
        allow_abbrev=False,
    )
    parser.add_argument_group("Flink").add_argument(
        "--parallelism",
        dest="workers",
        type=run._option_string_actions["--workers"].type or int,
        metavar="N",
        help="task managers, each with a Python worker (default: 2); --workers means the same",
    )
    parser.set_defaults(handler=partial(_flink, run.get_default("handler")))


def _flink(run: Callable[[argparse.Namespace], int], args: argparse.Namespace) -> int:
    for flag in [*args.unknown_options, *["--submit-only"] * args.submit_only]:
        if flag.startswith(_FOR_ANOTHER_CLUSTER):
            raise InputError(
                f"{flag.partition('=')[0]} is for a cluster of your own. Give it to "
                "`pronoun-repair run`."
            )
    size, most = args.workers or 2, 2 * cores()
    if size > most:
        raise InputError(
            f"--parallelism is {size}. Give at most {most}, twice this machine's cores."
        )
    args.unknown_options += [f"--runner={LOCAL_FLINK}", f"--parallelism={size}"]
    args.workers = None
    return run(args)
