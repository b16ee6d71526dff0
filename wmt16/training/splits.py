"""Deals a task file's lines into folds that keep a document's lines together."""

from collections.abc import Sequence

import numpy as np

from ..task import TaskLine

_LONGEST_PART = 500


def line_folds(lines: Sequence[TaskLine], folds: int) -> np.ndarray:
    """Each line's fold. A document is cut if it is long, or too large a share of the file."""
    longest = max(1, min(_LONGEST_PART, len(lines) // (2 * folds)))
    found, part, start = [], 0, 0
    for at, line in enumerate(lines):
        if line.doc_id != lines[start].doc_id or at - start == longest:
            part, start = part + 1, at
        found.append(part % folds)
    return np.array(found)


def gap_folds(lines: Sequence[TaskLine], folds: int) -> np.ndarray:
    """Each placeholder's fold."""
    return np.repeat(line_folds(lines, folds), [len(line.gaps) for line in lines])
