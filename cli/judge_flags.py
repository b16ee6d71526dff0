"""The flags for a language model as the judge, and what commands print about one."""

import argparse
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ..schemas.messages import counted
from ..schemas.settings import Settings
from ..schemas.usage import Usage

if TYPE_CHECKING:
    from ..engine.judges.chat.batch import BatchFiles, Pending

# The folder beside the output that keeps a language model's answers.
JUDGE_CACHE = ".pronoun-repair-judge"


def _option(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE, such as temperature=0")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


_FLAGS: dict[str, dict[str, Any]] = {
    "judge": {"metavar": "MODEL", "help": "the model's name, as its server knows it"},
    "judge_url": {
        "metavar": "URL",
        "help": "an OpenAI-compatible server, which gets your text; its key is in OPENAI_API_KEY",
    },
    "judge_cache": {"metavar": "DIR", "help": "where to keep answers (default: with the output)"},
    "judge_concurrency": {"metavar": "N", "type": int, "help": "requests at once, in each worker"},
    "judge_timeout": {"metavar": "SECONDS", "type": float, "help": "how long a request may take"},
    "judge_retries": {"metavar": "N", "type": int, "help": "how often to repeat one that fails"},
    "judge_budget": {"metavar": "TOKENS", "type": int, "help": "stop before spending more"},
    "judge_skip_unanswered": {
        "action": "store_true",
        "help": "pass over a passage that gets no valid answer, and don't fail",
    },
}


def add_judge_flags(parser: argparse.ArgumentParser, batch_files: bool = False) -> None:
    group = parser.add_argument_group("judge", "A language model that judges in place of the pack.")
    for name, options in _FLAGS.items():
        default = getattr(Settings, name)
        text = options["help"] + (f" (default: {default})" if default else "")
        flag = f"--{name.replace('_', '-')}"
        group.add_argument(flag, **options | {"default": default, "help": text})
    group.add_argument(
        "--judge-option",
        type=_option,
        action="append",
        metavar="NAME=VALUE",
        help="a field for every request, such as temperature=0; may be repeated",
    )
    if batch_files:
        group.add_argument(
            "--judge-requests",
            metavar="FILE",
            help="write the requests that have no answer yet as a Batch API file, and stop",
        )
        group.add_argument(
            "--judge-answers",
            metavar="FILE",
            nargs="+",
            action="extend",
            help="read the results of such requests, and go on",
        )


def judge_settings(args: argparse.Namespace) -> dict[str, Any]:
    """Arguments for Settings."""
    options = dict(args.judge_option) if args.judge_option else None
    return {name: getattr(args, name) for name in _FLAGS} | {"judge_options": options}


def batch_files_from(args: argparse.Namespace) -> "BatchFiles":
    from ..engine.judges.chat.batch import BatchFiles

    return BatchFiles(args.judge_requests, tuple(args.judge_answers or ()))


def cost(usage: Usage) -> str:
    return (
        f"{counted(usage.requests, 'request')}, {usage.prompt_tokens:,} tokens in and "
        f"{usage.completion_tokens:,} out"
    )


def pending_summary(pending: "Pending") -> Iterator[str]:
    known = f" {pending.answered:,} others have their answer." if pending.answered else ""
    yield f"To ask the judge: {cost(pending.estimate)}, by estimate and without reasoning.{known}"
    if pending.answered and pending.written:
        yield from pending.named
    if pending.written:
        yield f"Wrote the requests to {', '.join(map(str, pending.written))}."
        yield (
            "Give their results to the same command with --judge-answers FILE."
            if pending.estimate.requests
            else "There is nothing to ask, so run the command without --judge-requests."
        )
