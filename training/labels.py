"""Reads from a key or a reference what each slot of a translation should be.

A reference paraphrases, so what it says is evidence and not truth. Treating it as truth teaches a
decision model to doubt everything.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ..engine.judges.cascade.scores import one_hot
from ..engine.slots import find_slots
from ..evaluation.key_score import KeyEntry
from ..schemas.persons import PERSON_OF, PERSONS, Person
from ..schemas.records import Slot

Labels = Mapping[int, tuple[Person, ...]]
"""By a slot's start, the persons that are right, best first. A slot left out is not known."""

_LIGHT = set(PERSON_OF) | set(
    "a an the to of in on at for with and or but that so am is are was were be been being have has "
    "had do does did can could will would should may might must not don doesn didn isn aren wasn "
    "ll ve re m s d t also just very really still going get got own".split()
)
# How much less likely a reference is to read as it does, if the slot's person is one that it
# rules out: the translator's own, or another.
_MATCHED_DOUBT = (0.03, 0.01)
_COUNTED_DOUBT = (0.15, 0.05)
_EXACT_DOUBT = 1e-4


def keyed(translation: str, key: Sequence[KeyEntry]) -> Labels:
    """A pronoun that is right, or beyond repair, should stay as it is."""
    wrong = {entry.start: tuple(entry.persons) for entry in key if entry.label == "wrong"}
    return {s.start: wrong.get(s.start) or (s.person,) for s in find_slots(translation)}


def labelled_support(slots: Sequence[Slot], labels: Labels) -> list[np.ndarray]:
    """As `support`, from labels."""
    return [np.maximum(one_hot(*labels.get(s.start, PERSONS)), _EXACT_DOUBT) for s in slots]


def support(translation: str, reference: str) -> list[np.ndarray]:
    """For each slot and person, the relative likelihood of the reference. All ones is no news."""
    ours, theirs = find_slots(translation), find_slots(reference)
    counts = Counter(slot.person for slot in ours)
    wanted = Counter(slot.person for slot in theirs)
    anchors = [_anchor(translation, slot) for slot in ours]
    rows = []
    for slot, anchor in zip(ours, anchors, strict=True):
        right: set[str] = {s.person for s in theirs if anchor == _anchor(reference, s)}
        doubt = _MATCHED_DOUBT
        if not anchor or len(right) != 1 or anchors.count(anchor) > 1:
            doubt, right = _COUNTED_DOUBT, {slot.person}
            if counts[slot.person] > wanted[slot.person]:
                right = set(wanted - counts) | ({slot.person} & set(wanted))
        row = np.where(one_hot(*right), 1, np.where(one_hot(slot.person), *doubt))
        rows.append(row if right else np.ones_like(row))
    return rows


def exact_support(planted: str, reference: str) -> list[np.ndarray]:
    """The same for the reference itself with errors planted, which paraphrases nothing."""
    theirs = find_slots(reference)
    if len(theirs) != len(find_slots(planted)):
        return support(planted, reference)
    return [np.maximum(one_hot(slot.person), _EXACT_DOUBT) for slot in theirs]


def _anchor(text: str, slot: Slot) -> str:
    """The stem of the word that the pronoun goes with: its verb or its noun."""
    if slot.role in ("subject", "determiner"):
        words = re.findall(r"[a-z]+", re.split(r"[.,!?]", text[slot.end :])[0].lower())
    else:
        words = re.findall(r"[a-z]+", re.split(r"[.,!?]", text[: slot.start])[-1].lower())[::-1]
    stem = next((word.removesuffix("s")[:4] for word in words[:4] if word not in _LIGHT), "")
    return stem and f"{slot.role} {stem}"
