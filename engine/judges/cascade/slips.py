"""Notices where the English has slipped by a line against its source."""

from ..classifiers.linear import LinearClassifier
from ..windows import Window

_REACH = 3


def has_slipped(window: Window, linear: LinearClassifier) -> bool:
    """Whether the lines on one side, or both, translate their neighbours' sources best."""
    before, after = window.before[-_REACH:], window.after[:_REACH]
    lines, home = (*before, window.line, *after), len(before)

    def fit(at: int, shift: int) -> float:
        inside = 0 <= at + shift < len(lines)
        return linear.likeness(lines[at + shift].source, lines[at].translation) if inside else 0

    own = [fit(at, 0) for at in range(len(lines))]
    for shift in (-1, 1):
        gains = [fit(at, shift) - own[at] for at in range(len(lines))]
        sides = gains[: home + 1], gains[home:]
        if gains[home] >= 0 and any(sum(g > 0 for g in s) > 1 and sum(s) > 0.3 for s in sides):
            return True
    return False
