"""Turns a classifier's scores into calibrated verdicts on the translator's pronouns."""

import numpy as np

from ..schemas.pack import Manifest
from ..schemas.persons import PERSONS
from ..schemas.records import Verdict
from .classifiers.linear import log_softmax
from .evidence import Scores, attested_genders, evidence
from .gender import OTHER_GENDER
from .windows import Window


def decide(window: Window, scores: Scores, manifest: Manifest) -> list[Verdict]:
    """A logistic model over the persons, with one weight for each kind of evidence."""
    weights = manifest.decision or {}
    rows = evidence(window, scores, manifest.source_pronouns)
    logits = [
        np.array([weights.get(name, 0) for name in r]) @ np.stack([*r.values()]) for r in rows
    ]
    probabilities = np.exp(log_softmax(np.stack(logits)))
    for slot, row in zip(window.line.slots, probabilities, strict=True):
        # A profession or a name may sway a model, but alone it never flips a gender.
        other = OTHER_GENDER.get(slot.person)
        if other and other not in attested_genders(window, manifest.source_pronouns):
            row[PERSONS.index(slot.person)] += row[PERSONS.index(other)]
            row[PERSONS.index(other)] = 0
    return verdicts(window, probabilities)


def verdicts(window: Window, probabilities: np.ndarray) -> list[Verdict]:
    return [
        Verdict(slot, dict(zip(PERSONS, row, strict=True)))
        for slot, row in zip(window.line.slots, probabilities.tolist(), strict=True)
    ]
