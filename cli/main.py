"""The `pronoun-repair` command."""

import argparse
import io
import sys
from collections.abc import Sequence

from ..beam_pipeline.runners.machine import collect_less
from ..schemas.errors import PronounRepairError
from .commands import (
    cast,
    check_judge,
    evaluate,
    export,
    fetch,
    flink,
    report,
    run,
    stream,
    subtitles,
    train,
    wmt16,
)
from .terminal import notices_on_stderr, printable, readers_may_leave

# Each has `add_parser(subparsers)`, which sets `handler`: a function from the parsed arguments to
# the exit status. One that also sets `unknown_options` receives there what it does not recognise.
COMMANDS = [
    subtitles,
    run,
    stream,
    cast,
    report,
    export,
    evaluate,
    check_judge,
    train,
    fetch,
    flink,
    wmt16,
]


def main(argv: Sequence[str] | None = None) -> int:
    collect_less()
    # Summaries quote users' text, which the terminal's encoding may lack.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with readers_may_leave():
        return _run_command(argv)


def _run_command(argv: Sequence[str] | None) -> int:
    parser = argparse.ArgumentParser(
        prog="pronoun-repair",
        description="Repair the pronouns that machine translation guessed wrong.",
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.add_parser(subparsers)

    args, unknown = parser.parse_known_args(argv)
    if "unknown_options" in args:
        args.unknown_options = unknown
    elif unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")

    from ..engine.packs.spacy_model import claim_spacy

    claim_spacy()
    try:
        with notices_on_stderr():
            return args.handler(args)
    except PronounRepairError as error:
        message = "\n".join(map(printable, str(error).split("\n")))
        print(f"error: {message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
