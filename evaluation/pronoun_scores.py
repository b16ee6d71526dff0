"""Precision and recall of each person against the reference, before and after the repair."""

from collections import Counter
from dataclasses import dataclass

from ..schemas.persons import PERSONS
from .classification import Classification, ClassScores, class_scores, from_confusion
from .repair_score import persons_in

_STAGES = ("before", "after")


@dataclass(frozen=True)
class PronounScores:
    """Each is by stage: "before" and "after".

    `all_lines` matches bags of persons. `single_pronoun_lines` is plain classification, on the
    lines that have exactly one pronoun in each of the three texts.
    """

    all_lines: dict[str, ClassScores]
    single_pronoun_lines: dict[str, Classification]


class PronounCounter:
    def __init__(self) -> None:
        self._wanted = Counter[str]()
        self._written = {stage: Counter[str]() for stage in _STAGES}
        self._matched = {stage: Counter[str]() for stage in _STAGES}
        self._pairs = {stage: Counter[tuple[str, str]]() for stage in _STAGES}

    def add(self, translation: str, repaired: str, reference: str) -> None:
        wanted, *bags = map(persons_in, (reference, translation, repaired))
        single = all(bag.total() == 1 for bag in (wanted, *bags))
        self._wanted.update(wanted)
        for stage, bag in zip(_STAGES, bags, strict=True):
            self._written[stage].update(bag)
            self._matched[stage].update(bag & wanted)
            if single:
                self._pairs[stage][next(iter(wanted)), next(iter(bag))] += 1

    def scores(self) -> PronounScores:
        """Both stages are averaged over the same persons: those that the references have."""
        persons = [person for person in PERSONS if self._wanted[person]]
        single = {gold for gold, _ in self._pairs["before"]}
        return PronounScores(
            {
                stage: class_scores(matched, self._wanted, self._written[stage], persons)
                for stage, matched in self._matched.items()
            },
            {
                stage: from_confusion(pairs, [person for person in persons if person in single])
                for stage, pairs in self._pairs.items()
            },
        )
