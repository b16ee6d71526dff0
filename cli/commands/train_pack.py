"""`pronoun-repair train pack`: build a model pack from parallel documents or finished runs."""

import argparse
from pathlib import Path

from ...schemas.errors import InputError
from ..terminal import printable

# Flag, type and help. The defaults depend on the classifier, and are in training/options.py.
_OPTIONS = (
    ("--source-language", str, "a language code; ja brings its own --source-pronouns"),
    ("--source-pronouns", Path, "a TOML file of how the source language spells each pronoun"),
    ("--left-context", int, "earlier lines that the classifier reads (default: 3; sentence: 4)"),
    ("--right-context", int, "later lines that it reads (default: 0)"),
    ("--epochs", int, "passes over the examples (default: 2; sentence: 3)"),
    ("--batch-size", int, "lines in a step (default: 32)"),
    ("--learning-rate", float, "Adam's rate (default: 1e-3; sentence: 3e-5)"),
    (
        "--class-weighting",
        float,
        "0 for none, 1 for inverse frequency (default: 0.25; sentence: 0)",
    ),
    ("--tokens-per-file", int, "most tokens that masked-word takes from a file (default: 200000)"),
    ("--examples", int, "most lines for the sentence and linear models (default: 200000)"),
    ("--layers", int, "top layers that masked-word adapts (default: 6)"),
    ("--rank", int, "rank of its changes to their weights (default: 16)"),
    ("--max-minutes", float, "end gradient descent after this long, and build the pack as it is"),
    ("--min-confidence", float, "the pack's default for `run` (default: 0.7; sentence: 0)"),
    ("--speech-caution", float, "log odds for the translator outside narration (default: 0)"),
    ("--gate-threshold", float, "the doubt that sends a line to masked-word (default: 0.05)"),
    ("--second-threshold", float, "the probability that asks the second encoder (default: 0.3)"),
    ("--lm", Path, "a language model to copy into the pack (default: use the bundled one)"),
    ("--lm-threshold", float, "the pack's default for `run` (default: 2; sentence: 0.1)"),
    ("--licence", str, "the pack's own licence, for its manifest"),
    ("--device", str, "auto, cpu or cuda (default: auto)"),
    ("--seed", int, "for sampling, augmentation and weights (default: 0)"),
)


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "pack",
        help="build a model pack from parallel documents or finished runs",
        description="Build a pack for `run --model`. After an interruption, the same command "
        "resumes from the last checkpoint.",
    )
    parser.add_argument(
        "corpus",
        nargs="+",
        metavar="CORPUS",
        help="Parquet files, folders or globs, with the columns source and reference, and "
        "optionally doc_id, seq and speaker; or the folder of a run that had a --judge or has "
        "been reviewed",
    )
    parser.add_argument("--output", required=True, type=Path, metavar="DIR", help="the new pack")
    parser.add_argument(
        "--dev",
        nargs="+",
        default=[],
        metavar="CORPUS",
        help="other documents to calibrate on, best with a translation column of real machine "
        "output and its key (default: a tenth of the corpus, and a third of a run)",
    )
    parser.add_argument(
        "--base",
        metavar="PACK",
        help="a pack whose weights and settings to start from, or none (default: the bundled "
        "default if the corpus has a run, else none)",
    )
    parser.add_argument(
        "--classifier",
        choices=["masked-word", "linear", "sentence"],
        help="sentence is Pryzant's system (default: the base's, else masked-word)",
    )
    parser.add_argument("--encoder", help="the base encoder: a Hugging Face name or a folder")
    parser.add_argument("--second-encoder", help="a larger one, for masked-word's close calls")
    parser.add_argument(
        "--second-corpus",
        nargs="+",
        default=[],
        metavar="CORPUS",
        help="documents to fine-tune the second encoder on, which is slow (default: leave it as "
        "it was pretrained, or as the base has it)",
    )
    parser.add_argument(
        "--work-dir",
        type=Path,
        metavar="DIR",
        help="for checkpoints and encoder states, 5 KB a token (default: OUTPUT.work)",
    )
    parser.add_argument(
        "--data-licence",
        nargs=2,
        action="append",
        default=[],
        metavar=("FILE_NAME", "LICENCE"),
        help="record a corpus file's licence in the manifest; may be repeated",
    )
    for flag, kind, text in _OPTIONS:
        parser.add_argument(flag, type=kind, help=text, metavar="FILE" if kind is Path else "VALUE")
    parser.set_defaults(handler=_train_pack)


def _train_pack(args: argparse.Namespace) -> int:
    from ...schemas.pack import Encoder
    from ...training.base import options_from
    from ...training.build import build_pack
    from ...training.options import options_for
    from ...training.runs import find_corpora_and_runs, is_run

    if args.encoder and args.classifier == "linear":
        raise InputError("The linear classifier has no encoder. Leave --encoder out.")
    names = [flag[2:].replace("-", "_") for flag, _, _ in _OPTIONS]
    files, dev = find_corpora_and_runs(args.corpus), find_corpora_and_runs(args.dev)
    second = find_corpora_and_runs(args.second_corpus)
    given = {
        "second_corpus": tuple(second),
        "encoder": args.encoder and Encoder(name=args.encoder),
        "second_encoder": args.second_encoder and Encoder(name=args.second_encoder),
        "data_licences": dict(args.data_licence),
        **{name: getattr(args, name) for name in names},
    }
    base = args.base or ("default" if any(map(is_run, files)) else "none")
    if base == "none":
        options = options_for(args.classifier or "masked-word", **given)
    else:
        options = options_from(base, args.classifier, **given)
    if second and not dev and {*map(Path.resolve, files)} & {*map(Path.resolve, second)}:
        raise InputError(
            "Without --dev, part of the corpus calibrates the pack, and --second-corpus would "
            "train on that part, which inflates every confidence. Give --dev other documents."
        )
    if shared := {*map(Path.resolve, files + second)} & {*map(Path.resolve, dev)}:
        raise InputError(
            f"{min(shared)} is in both the corpus and --dev, which would inflate every "
            "confidence. Keep it in one of them."
        )
    output = args.output.resolve()
    work = args.work_dir or output.with_name(f"{output.name}.work")
    build_pack(files, dev, output, work, options)
    print(printable(f"Wrote the pack {args.output}. Use it with `run --model {args.output}`."))
    print(printable(f"{work} only speeds up another training, and can be deleted."))
    return 0
