"""`pronoun-repair subtitles`: subtitle files, or folders of them, without Beam."""

import argparse
import math
from pathlib import Path

from ..review_flags import add_review_flags
from ..settings_flags import add_settings_flags


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "subtitles",
        help="repair SRT, WebVTT or ASS/SSA subtitles",
        usage="%(prog)s SOURCE [TRANSLATION] --output FILE [options]",
        description="Write a copy of the translation with its pronouns repaired.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "source",
        type=Path,
        metavar="SOURCE",
        help="the Japanese, Chinese or Korean subtitles, a bilingual file, or a folder",
    )
    translation = add(
        "translation",
        type=Path,
        metavar="TRANSLATION",
        help="the English ones, or a folder, unless SOURCE has both languages",
    )
    # With nargs="?", no flag could come between the two.
    translation.required = False
    add("--output", required=True, metavar="FILE", help="the repaired file, or a folder")
    add("--cast", type=Path, metavar="FILE", help="a TOML or CSV file of people and their pronouns")
    add(
        "--report",
        nargs="?",
        const="",
        metavar="FILE",
        help="write a page on which to check every pronoun, by default beside the output",
    )
    add_review_flags(parser)
    add(
        "--offset",
        type=_seconds,
        metavar="SECONDS",
        help="how much later the translation's cues come than the source's (default: found)",
    )
    add(
        "--max-line-length",
        type=_length,
        default=42,
        metavar="N",
        help="flag an edit that pushes a line past this many characters (default: %(default)s)",
    )
    group = parser.add_argument_group("encodings", "They are detected. Name one where that fails.")
    group.add_argument("--encoding", metavar="NAME", help="the encoding of both files")
    group.add_argument("--source-encoding", metavar="NAME", help="of the source alone")
    group.add_argument("--translation-encoding", metavar="NAME", help="of the translation alone")
    add("--dry-run", action="store_true", help="check the files, estimate a judge's tokens, stop")
    add_settings_flags(parser, batch_files=True)
    parser.set_defaults(handler=_run, default_of=parser.get_default)


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not abs(seconds) <= 86400:
        raise argparse.ArgumentTypeError(f"{text!r} is not seconds within a day, such as -2.5")
    return seconds


def _length(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of characters, such as 42")
    return int(text)


def _run(args: argparse.Namespace) -> int:
    from ..subtitle_repair import repair_subtitles

    return repair_subtitles(args)
