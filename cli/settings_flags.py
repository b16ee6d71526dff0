"""A flag for each field of Settings, for every command that repairs."""

import argparse
from typing import Any

from ..schemas.settings import MAX_CONTEXT_LINES, Settings
from .judge_flags import add_judge_flags, judge_settings

_FLAGS: dict[str, dict[str, Any]] = {
    "model": {"metavar": "NAME_OR_DIR", "help": "a bundled pack's name, or a pack's folder"},
    "encoder": {"metavar": "DIR", "help": "a folder with the pack's encoder, to download nothing"},
    "second_encoder": {"metavar": "DIR", "help": "the same for its second, larger encoder"},
    "spacy_model": {"metavar": "NAME_OR_DIR", "help": "the spaCy model that parses English"},
    "lm": {"metavar": "FILE", "help": "an ARPA or KenLM binary file for the perplexity filter"},
    "left_context": {
        "metavar": "LINES",
        "type": int,
        "help": f"earlier lines that the classifier reads, 0 to {MAX_CONTEXT_LINES}",
    },
    "right_context": {
        "metavar": "LINES",
        "type": int,
        "help": f"later lines that the classifier reads, 0 to {MAX_CONTEXT_LINES}",
    },
    "min_confidence": {
        "metavar": "P",
        "type": float,
        "help": "the confidence that an edit needs, 0 to 1; higher makes fewer edits",
    },
    "lm_threshold": {
        "metavar": "X",
        "type": float,
        "help": "how far an edit may raise the line's perplexity",
    },
    "device": {"choices": ["auto", "cpu", "cuda"], "help": "auto takes a GPU if there is one"},
    "batch_tokens": {"metavar": "N", "type": int, "help": "the most tokens in one batch"},
    "quantise": {
        "action": argparse.BooleanOptionalAction,
        "help": "run the encoder in 8-bit integers on a CPU, which is faster and less exact",
    },
}


def add_settings_flags(parser: argparse.ArgumentParser, batch_files: bool = False) -> None:
    add_judge_flags(parser, batch_files)
    group = parser.add_argument_group("model", "Unless a default is shown, the pack sets it.")
    for name, options in _FLAGS.items():
        default = getattr(Settings(), name)
        text = options["help"] + ("" if default is None else f" (default: {default})")
        flag = f"--{name.replace('_', '-')}"
        group.add_argument(flag, **options | {"default": default, "help": text})


def settings_from(args: argparse.Namespace) -> Settings:
    return Settings(**{name: getattr(args, name) for name in _FLAGS}, **judge_settings(args))
