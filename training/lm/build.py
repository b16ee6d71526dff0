"""Builds the n-gram language model that the filter loads."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, get_args

import numpy as np

from ...schemas.compression import through_codec
from ...schemas.errors import InputError
from .arpa import write_arpa
from .counts import END, START, count_ngrams, encode
from .pruning import most_useful
from .smoothing import Smoothing, estimate


@dataclass(frozen=True)
class LmSummary:
    """How much text was read, and how many n-grams of each order were written."""

    sentences: int
    tokens: int
    ngrams: tuple[int, ...]


def build_lm(
    sentences: Iterable[str],
    output: Path,
    *,
    order: int = 4,
    smoothing: Smoothing = "kneser-ney",
    min_word_count: int = 1,
    max_ngrams: int | None = None,
) -> LmSummary:
    """Write an ARPA file, compressed if `output` ends in .gz, .bz2 or .xz.

    Words rarer than `min_word_count` become <unk>. `max_ngrams` limits the n-grams of two or more
    words.
    """
    if smoothing not in get_args(Smoothing):
        raise InputError(f"smoothing is {smoothing!r}. Give kneser-ney or laplace.")
    if not 2 <= order <= 6:
        raise InputError(f"order is {order}. Give a value from 2 to 6, which kenlm can load.")
    for name, value in (("min_word_count", min_word_count), ("max_ngrams", max_ngrams)):
        if value is not None and value < 1:
            raise InputError(f"{name} is {value}. Give a number that is at least 1.")

    # Opened first, so that a bad path costs no training.
    with _replacing(output) as file:
        vocabulary, text = encode(sentences, min_word_count)
        levels = count_ngrams(text, len(vocabulary), order)
        kept = [np.ones(len(level), bool) for level in levels]
        estimates = estimate(levels, kept, smoothing)
        if max_ngrams is not None and sum(map(len, levels[1:])) > max_ngrams:
            kept = most_useful(levels, estimates, max_ngrams)
            estimates = estimate(levels, kept, smoothing)
        sizes = write_arpa(file, vocabulary, levels, estimates, kept)
    return LmSummary(int((text == END).sum()), int(((text != START) & (text != END)).sum()), sizes)


@contextmanager
def _replacing(output: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `output` only once it is complete."""
    if output.is_dir():
        raise InputError(f"{output} is a folder. Give a file name, such as lm.arpa.gz.")
    partial = output.with_name(f".{output.name}.{os.getpid()}")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        file = partial.open("wb")
    except OSError as error:
        raise InputError(f"Can't write {output}: {error.strerror}. Give another path.") from error
    try:
        with file, through_codec(file, output) as stream:
            yield stream
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)
