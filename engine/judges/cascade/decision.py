"""Turns evidence into calibrated verdicts on the translator's pronouns."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from ....schemas.pack import Manifest
from ....schemas.persons import PERSONS
from ....schemas.records import Verdict
from ...gender import OTHER_GENDER
from ...languages.grammar import analyser_for
from ..classifiers.linear import log_softmax
from ..windows import Window
from . import format1
from .evidence import SlotEvidence
from .protagonist import genders_in_view
from .scores import Row, Scores, one_hot
from .surroundings import LineFacts, Surroundings

Evidence = Callable[[Window, Scores], list[Row]]


def evidence_for(manifest: Manifest) -> Evidence:
    if manifest.format == 1:
        return partial(format1.evidence, pronouns=manifest.source_pronouns)
    return SlotEvidence(manifest.source_pronouns, analyser_for(manifest.source_language)).rows


def weigh(rows: list[Row], weights: Mapping[str, float]) -> np.ndarray:
    """A logistic model over the persons, with one weight for each kind of evidence.

    Returns probabilities, a row a slot.
    """
    vector = np.array([weights.get(name, 0) for name in rows[0]])
    values = np.concatenate([value for row in rows for value in row.values()])
    return np.exp(log_softmax(vector @ values.reshape(len(rows), len(vector), -1)))


def doubt(window: Window, probabilities: np.ndarray) -> float:
    """The chance that the line's most doubtful slot is wrong."""
    return float(1 - (probabilities * _own(window)).sum(1).min())


def rival(window: Window, probabilities: np.ndarray) -> float:
    """The highest probability of a person that the translator didn't write."""
    return float((probabilities * (1 - _own(window))).max())


def needs_second(
    window: Window, probabilities: np.ndarray, manifest: Manifest, least: float
) -> bool:
    """Whether a rival reaches `least`. From format 2, prose needs a fine-tuned second encoder."""
    if rival(window, probabilities) < least:
        return False
    if manifest.format == 1 or (manifest.second_opinion and manifest.second_opinion.fine_tuned):
        return True
    facts = LineFacts(manifest.source_pronouns, analyser_for(manifest.source_language))
    return Surroundings(window, facts).written < 0.5


def decide(window: Window, probabilities: np.ndarray, manifest: Manifest) -> list[Verdict]:
    """Verdicts, after the two rules that no weight can override."""
    pronouns = manifest.source_pronouns
    if manifest.speech_caution:
        speech = max(0.0, 1 - 2 * format1.narration(window, pronouns))
        probabilities = probabilities * np.exp(_own(window) * manifest.speech_caution * speech)
    probabilities = probabilities / probabilities.sum(1, keepdims=True)
    gendered = any(slot.person in OTHER_GENDER for slot in window.line.slots)
    possible = _possible_genders(window, manifest) if gendered else set()
    for slot, row in zip(window.line.slots, probabilities, strict=True):
        # A profession or a name may sway a model, but alone it never flips a gender.
        other = OTHER_GENDER.get(slot.person)
        if other and other not in possible:
            row[PERSONS.index(slot.person)] += row[PERSONS.index(other)]
            row[PERSONS.index(other)] = 0
    return verdicts(window, probabilities)


def unchanged(window: Window) -> list[Verdict]:
    return verdicts(window, _own(window))


def _possible_genders(window: Window, manifest: Manifest) -> set[str]:
    if manifest.format == 1:
        return format1.possible_genders(window, manifest.source_pronouns)
    return genders_in_view(window, manifest.source_pronouns, analyser_for(manifest.source_language))


def verdicts(window: Window, probabilities: np.ndarray) -> list[Verdict]:
    return [
        Verdict(slot, dict(zip(PERSONS, row, strict=True)))
        for slot, row in zip(window.line.slots, probabilities.tolist(), strict=True)
    ]


def _own(window: Window) -> np.ndarray:
    return np.array([one_hot(slot.person) for slot in window.line.slots])
