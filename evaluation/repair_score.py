"""Whether a repair moved each line's pronouns towards the reference's.

Lines are compared as bags of persons ("I", "me" and "my" are one), so no alignment is needed.
Grammar is not judged.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

from ..schemas.errors import InputError
from ..schemas.persons import PERSON_OF

_WORD = re.compile("[a-z]+")


class Tally(NamedTuple):
    """Counts that add up over lines. A swap that is right takes two steps `closer`."""

    lines: int = 0
    better: int = 0
    worse: int = 0
    neutral: int = 0
    swappable: int = 0
    closer: int = 0

    def plus(self, other: "Tally") -> "Tally":
        return Tally(*map(sum, zip(self, other, strict=True)))


@dataclass(frozen=True)
class RepairScore:
    """docs/reference/evaluating.md defines the figures. A ratio with nothing to divide by is 0."""

    lines: int
    changed: int
    better: int
    worse: int
    neutral: int
    precision: float
    swappable: int
    net_repaired: float

    @classmethod
    def of(cls, tally: Tally) -> Self:
        judged = tally.better + tally.worse
        return cls(
            lines=tally.lines,
            changed=judged + tally.neutral,
            better=tally.better,
            worse=tally.worse,
            neutral=tally.neutral,
            precision=round(tally.better / (judged or 1), 3),
            swappable=tally.swappable,
            net_repaired=round(tally.closer / 2 / (tally.swappable or 1), 3),
        )


def repair_score(lines: Iterable[tuple[str | None, str | None, str | None]]) -> RepairScore:
    """Score (translation, repaired, reference) triples."""
    total = Tally()
    for line in lines:
        total = total.plus(tally_line(*line))
    return RepairScore.of(total)


def tally_line(translation: str | None, repaired: str | None, reference: str | None) -> Tally:
    """A null reference counts as one without pronouns, against which any swap is neutral."""
    before, wanted = persons_in(translation), persons_in(reference)
    matched = (before & wanted).total()
    swappable = min(before.total(), wanted.total()) - matched
    if repaired == translation:
        return Tally(lines=1, swappable=swappable)
    if not repaired:
        raise InputError(
            f"The repaired text of the line {translation!r} is missing. Score a run's own output."
        )

    after = persons_in(repaired)
    growth = after.total() - before.total()
    closer = 2 * ((after & wanted).total() - matched) - growth
    if growth:  # To gain or lose a pronoun is at least as bad as a wrong swap.
        closer = min(closer, -2)
    return Tally(1, int(closer > 0), int(closer < 0), int(closer == 0), swappable, closer)


def persons_in(text: str | None) -> Counter[str]:
    return Counter(filter(None, map(PERSON_OF.get, _WORD.findall((text or "").lower()))))
