"""A call for another person, on its way to becoming an edit."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...schemas.persons import Person
from ...schemas.records import Splice, Verdict
from ..rewriter import Mention, Reading


@dataclass(frozen=True, slots=True)
class Proposal:
    """Offsets count in the sentence's text. `reason` is who proposes it, or why it is dropped."""

    start: int
    end: int
    old: Person
    new: Person
    confidence: float
    reason: str = "model"
    applied: bool = False
    splices: Sequence[Splice] = ()
    note: str | None = None

    def changes(self, offset: int) -> bool:
        return any(splice.start <= offset < splice.end for splice in self.splices)


def proposal_for(
    mention: Mention,
    reading: Reading,
    new: Person,
    confidence: float,
    reason: str,
    note: str | None = None,
) -> Proposal:
    start = reading.offset(mention.word)
    end = start + len(mention.word.text)
    return Proposal(start, end, mention.person, new, confidence, reason, note=note)


def likeliest(verdict: Verdict) -> Person:
    """On a tie, the translator's own."""
    odds = verdict.probabilities
    best = verdict.slot.person
    for person in odds:
        if odds[person] > odds.get(best, 0.0):
            best = person
    return best
