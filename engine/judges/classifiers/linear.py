"""The two linear models: the person of a slot, and the gender of a document's subject."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from ..windows import Window
from .features import opening_features, slot_features

WEIGHTS = "linear.safetensors"


def log_softmax(logits: np.ndarray) -> np.ndarray:
    return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)


def one_against_all(logits: np.ndarray) -> np.ndarray:
    """Log probabilities from each class's logit against the rest."""
    return log_softmax(-np.logaddexp(0, -logits))


class LinearClassifier:
    def __init__(self, folder: Path) -> None:
        self._weights = load_file(folder / WEIGHTS)

    def score(self, windows: Sequence[Window]) -> list[np.ndarray | None]:
        return [self.log_probabilities(window) for window in windows]

    def log_probabilities(self, window: Window) -> np.ndarray:
        rows = [values @ self._weights["slot"][at] for at, values in slot_features(window)]
        return one_against_all(np.stack(rows) + self._weights["slot_bias"])

    def she_over_he(self, window: Window) -> float:
        """Log odds that the document is about a woman, were both equally likely beforehand."""
        at, values = opening_features(window.opening)
        logits = values @ self._weights["opening"][at] + self._weights["opening_bias"]
        return float(logits[1] - logits[0]) / 2
