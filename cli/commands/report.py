"""`pronoun-repair report`: write a run's review page, and apply what was decided on it."""

import argparse

from ..logs import beam_logs

_SAMPLE, _MAX_SAMPLE = 5000, 50_000


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "report",
        help="write a page for reviewing a run's edits, or apply the review",
        description="Write DIR/_report.html, on which you can accept and reject a run's edits and "
        "save your decisions. Applying them needs no model.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("folder", metavar="DIR", help="the --output folder of a run")
    change = parser.add_mutually_exclusive_group().add_argument
    change("--decisions", metavar="FILE", help="first apply a file that the page has saved")
    change("--reset", action="store_true", help="first take back every decision that was applied")
    add("--output", metavar="FILE", help="write the page to this file instead")
    add(
        "--sample",
        type=_sample_size,
        default=_SAMPLE,
        metavar="N",
        help="list at most this many edits (default: %(default)s)",
    )
    add("--seed", type=int, default=0, metavar="N", help="draw another sample")
    parser.set_defaults(handler=_report)


def _sample_size(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= _MAX_SAMPLE:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {_MAX_SAMPLE}")
    return int(text)


@beam_logs(verbose=False)
def _report(args: argparse.Namespace) -> int:
    from ..run_review import review

    command = ["pronoun-repair", "report", args.folder]
    for name, default in ("output", None), ("sample", _SAMPLE), ("seed", 0):
        if vars(args)[name] != default:
            command += [f"--{name}", str(vars(args)[name])]
    options = {
        name: vars(args)[name] for name in ("decisions", "reset", "output", "sample", "seed")
    }
    review(args.folder, command=command, **options)
    return 0
