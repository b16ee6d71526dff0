"""`pronoun-repair export`: a run's results in the format that they came in."""

import argparse
import sys

from ..logs import beam_logs
from ..terminal import printable


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "export",
        help="write a run's results in the format that they came in",
        description="Write a copy of each input of a run, with its translations repaired and "
        "nothing else changed. Review decisions count.",
    )
    add = parser.add_argument
    add("folder", metavar="DIR", help="the --output folder of a run")
    add("--output", required=True, metavar="PATH", help="a folder, or a file for a single input")
    add(
        "--format",
        choices=["csv", "tsv", "jsonl"],
        help="write a new table instead, with the column 'repaired' beside the translation",
    )
    add("--force", action="store_true", help="replace files that are there, but never an input")
    parser.set_defaults(handler=_export)


@beam_logs(verbose=False)
def _export(args: argparse.Namespace) -> int:
    from ...corpus.export import export

    for line in export(args.folder, args.output, args.format, args.force):
        is_aside = line.startswith(("note:", "warning:"))
        print(printable(line), file=sys.stderr if is_aside else sys.stdout)
    return 0
