"""The two linear models: the person of a slot, and the gender of a document's subject."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from ...languages.grammar import analyser_for
from ..masking import english_tokens
from ..windows import Text, Window
from .alignment import Dictionary, Tie, stem, tie_slots
from .clause_features import clause_features
from .features import opening_features, slot_features

WEIGHTS = "linear.safetensors"


def log_softmax(logits: np.ndarray) -> np.ndarray:
    return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)


def one_against_all(logits: np.ndarray) -> np.ndarray:
    """Log probabilities from each class's logit against the rest."""
    return log_softmax(-np.logaddexp(0, -logits))


class LinearClassifier:
    """The weights of a pack of format 1 hold no dictionary, and know nothing of clauses."""

    def __init__(self, folder: Path, language: str) -> None:
        self._weights = weights = load_file(folder / WEIGHTS)
        self.analyse = analyser_for(language)
        self._dictionary = Dictionary.stored_in(weights)
        self._of_opening = lru_cache(maxsize=256)(self._she_over_he)

    def score(self, windows: Sequence[Window]) -> list[np.ndarray | None]:
        return [self.log_probabilities(window, self.ties(window.line)) for window in windows]

    def ties(self, line: Text) -> list[Tie]:
        if self._dictionary is None:
            return []
        return tie_slots(line, self.analyse(line.source), self._dictionary)

    def likeness(self, source: str, translation: str) -> float:
        """From 0 to 1: how much of the English the dictionary finds in the source."""
        lemmas = [w.lemma for s in self.analyse(source) for c in s.clauses for w in c.words]
        stems = [*filter(None, map(stem, english_tokens(translation)))]
        if self._dictionary is None or not lemmas or not stems:
            return 0.0
        return float(self._dictionary.match(lemmas, stems).max(1).mean())

    def log_probabilities(self, window: Window, ties: Sequence[Tie]) -> np.ndarray:
        features = clause_features(window, ties, self.analyse) if ties else slot_features(window)
        rows = [values @ self._weights["slot"][at] for at, values in features]
        return one_against_all(np.stack(rows) + self._weights["slot_bias"])

    def she_over_he(self, window: Window) -> float:
        """Log odds that the document is about a woman, were both equally likely beforehand."""
        return self._of_opening(window.opening)

    def _she_over_he(self, opening: Sequence[Text]) -> float:
        at, values = opening_features(opening)
        logits = values @ self._weights["opening"][at] + self._weights["opening_bias"]
        return float(logits[1] - logits[0]) / 2
