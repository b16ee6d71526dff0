"""`pronoun-repair cast`: drafts a cast file from tables or subtitles."""

import argparse
from pathlib import Path

from ..format_flags import add_column_flags, add_format_flags, positive
from ..judge_flags import add_judge_flags


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "cast",
        help="draft a list of people and their pronouns, for --cast",
        usage="%(prog)s INPUT... --output FILE [options]",
        description="List the people who speak or are named, with their names in both languages "
        "and what the text shows of each one's gender. What it does not show is left blank.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="tables, subtitle files, or folders of either")
    add("--output", type=Path, required=True, metavar="FILE", help="a .toml, .csv or .tsv file")
    add("--cast", type=Path, metavar="FILE", help="leave out the people whom this cast declares")
    add("--force", action="store_true", help="replace the output, and keep the old one as a copy")
    add(
        "--min-lines",
        type=positive,
        default=1,
        metavar="N",
        help="leave out people who are in fewer lines (default: %(default)s)",
    )
    add(
        "--limit",
        type=positive,
        default=100_000,
        metavar="LINES",
        help="read only the first lines of the input (default: %(default)s)",
    )
    add("--dry-run", action="store_true", help="list the people, estimate a judge's tokens, stop")
    add_column_flags(parser)
    add_format_flags(parser)
    add_judge_flags(parser, batch_files=True)
    parser.set_defaults(handler=_draft)


def _draft(args: argparse.Namespace) -> int:
    from ..cast_draft import draft_cast

    draft_cast(args)
    return 0
