"""`pronoun-repair report`: write a run's review page, and apply what was decided on it."""

import argparse

from ..logs import beam_logs
from ..review_flags import add_review_flags

_SAMPLE, _MAX_SAMPLE = 5000, 50_000


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "report",
        help="write a page for reviewing a run's edits, or apply the review",
        description="Write DIR/_report.html, on which you can check and change a run's pronouns "
        "and save your decisions. Applying them needs no model.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("folder", metavar="DIR", help="the --output folder of a run")
    add_review_flags(parser)
    add("--output", metavar="FILE", help="write the page to this file instead")
    add(
        "--sample",
        type=_sample_size,
        default=_SAMPLE,
        metavar="N",
        help="show whole documents up to this many lines (default: %(default)s)",
    )
    add("--seed", type=int, default=0, metavar="N", help="draw another sample")
    add("--document", action="append", metavar="ID", help="show this document; may be repeated")
    add("--spacy-model", metavar="NAME_OR_DIR", help="the spaCy model that parses English")
    parser.set_defaults(handler=_report, default_of=parser.get_default)


def _sample_size(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= _MAX_SAMPLE:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {_MAX_SAMPLE}")
    return int(text)


@beam_logs(verbose=False)
def _report(args: argparse.Namespace) -> int:
    from ..run_review import review

    review(args)
    return 0
