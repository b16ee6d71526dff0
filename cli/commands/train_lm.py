"""`pronoun-repair train lm`: build the filter's language model from English text."""

import argparse
from pathlib import Path

from ...schemas.errors import InputError
from ..terminal import printable


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "lm",
        help="build an n-gram language model from English text",
        description="Build an n-gram language model in the ARPA format, for `run --lm`.",
    )
    parser.add_argument(
        "texts",
        nargs="+",
        metavar="TEXT",
        help="files, folders or globs: Parquet, or UTF-8 text with a sentence on each line",
    )
    parser.add_argument(
        "--output",
        required=True,
        type=Path,
        metavar="FILE",
        help="the model; compressed if the name ends in .gz, .bz2 or .xz",
    )
    parser.add_argument(
        "--column",
        default="reference",
        help="the English column of Parquet files (default: %(default)s)",
    )
    parser.add_argument(
        "--order",
        type=int,
        default=4,
        metavar="N",
        help="words in the longest n-grams, from 2 to 6 (default: %(default)s)",
    )
    parser.add_argument(
        "--smoothing",
        choices=["kneser-ney", "laplace"],
        default="kneser-ney",
        help="interpolated modified Kneser-Ney, or add-one (default: %(default)s)",
    )
    pruning = parser.add_argument_group("pruning")
    pruning.add_argument(
        "--min-word-count",
        type=int,
        default=1,
        metavar="N",
        help="treat rarer words as unknown (default: %(default)s)",
    )
    pruning.add_argument(
        "--max-ngrams",
        type=int,
        metavar="N",
        help="keep only the N most useful n-grams of two or more words (default: keep all)",
    )
    parser.set_defaults(handler=_train_lm)


def _train_lm(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from ...training.lm.build import build_lm
    from ...training.lm.text import find_texts, read_sentences

    files = find_texts(args.texts)
    if args.output.resolve() in (file.resolve() for file in files):
        raise InputError(f"{args.output} is one of the inputs. Give --output another name.")
    sentences = read_sentences(files, args.column)
    with tqdm(sentences, desc="Reading", unit=" lines", unit_scale=True, disable=None) as progress:
        summary = build_lm(
            progress,
            args.output,
            order=args.order,
            smoothing=args.smoothing,
            min_word_count=args.min_word_count,
            max_ngrams=args.max_ngrams,
        )
    ngrams = ", ".join(f"{size:,} {n}-grams" for n, size in enumerate(summary.ngrams, 1))
    print(f"Read {summary.tokens:,} tokens in {summary.sentences:,} lines.")
    print(f"Wrote {printable(str(args.output))} ({args.output.stat().st_size:,} bytes): {ngrams}.")
    return 0
