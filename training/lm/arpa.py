"""Writes a model in the ARPA format."""

from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from .counts import START, Ngrams
from .smoothing import Estimates, Floats, Masks

_ROWS_PER_WRITE = 100_000


def write_arpa(
    file: BinaryIO,
    vocabulary: Sequence[str],
    levels: Sequence[Ngrams],
    estimates: Sequence[Estimates],
    kept: Masks,
) -> tuple[int, ...]:
    """Returns the number of n-grams of each order. Orders that were pruned away are left out."""
    sizes = tuple(int(keep.sum()) for keep in kept if keep.any())
    header = "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1))
    file.write(f"\\data\\\n{header}".encode())
    words = np.array(vocabulary, dtype=object)
    for n, size in enumerate(sizes):
        file.write(f"\n\\{n + 1}-grams:\n".encode())
        for rows in np.array_split(np.flatnonzero(kept[n]), size // _ROWS_PER_WRITE + 1):
            probabilities = _logs(estimates[n].probability[rows])
            if n == 0:
                probabilities[rows == START] = -99  # The format's way to write log 0.
            is_context = n + 1 < len(sizes)
            backoffs = _logs(estimates[n + 1].backoff[rows]) if is_context else np.zeros(len(rows))
            columns = []
            for level in levels[n::-1]:
                columns.insert(0, words[level.word[rows]])
                rows = level.context[rows]
            lines = (
                f"{probability}\t{' '.join(ngram)}" + (f"\t{backoff}\n" if backoff else "\n")
                for probability, backoff, *ngram in zip(
                    probabilities.tolist(), backoffs.tolist(), *columns, strict=True
                )
            )
            file.write("".join(lines).encode())
    file.write(b"\n\\end\\\n")
    return sizes


def _logs(values: Floats) -> Floats:
    """Four decimals keep a probability within 0.012%. More would be most of a compressed file."""
    return np.log10(values).round(4)
