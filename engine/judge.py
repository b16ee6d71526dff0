"""A pack's classifiers and its decision model, loaded: windows in, verdicts out."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from safetensors import SafetensorError

from ..schemas.errors import ModelError
from ..schemas.records import Verdict
from .classifiers.linear import LinearClassifier
from .decision import decide, verdicts
from .evidence import Scores
from .hub import ensure_encoder
from .pack import Pack
from .windows import Window


class Classifier(Protocol):
    def score(self, windows: Sequence[Window]) -> list[np.ndarray | None]:
        """Log probabilities of PERSONS, a row a slot. None for a line too long to read."""
        ...


class Judge:
    def __init__(self, pack: Pack) -> None:
        self._manifest = pack.manifest
        try:
            self.classifier = _load_classifier(pack)
            self._linear: LinearClassifier | None = None
            if pack.manifest.decision:
                own = self.classifier
                self._linear = (
                    own if isinstance(own, LinearClassifier) else LinearClassifier(pack.folder)
                )
        except (OSError, KeyError, RuntimeError, SafetensorError) as error:
            raise ModelError(
                f"The pack {pack.folder} can't be loaded ({str(error)[:200]}). Check that its "
                "files are whole, and that the encoder is the one that it names."
            ) from error

    def judge(self, windows: Sequence[Window]) -> list[list[Verdict] | None]:
        return [
            None if scores is None else self.weigh(window, scores)
            for window, scores in zip(windows, self.classifier.score(windows), strict=True)
        ]

    def weigh(self, window: Window, scores: np.ndarray) -> list[Verdict]:
        if np.isnan(scores).any():
            raise FloatingPointError("the classifier's scores are not numbers")
        if self._linear is None:
            return verdicts(window, np.exp(scores))
        if self._linear is self.classifier:
            found = Scores(scores, scores, self._linear.she_over_he(window))
        else:
            found = all_scores(window, scores, self._linear)
        return decide(window, found, self._manifest)


def all_scores(window: Window, scores: np.ndarray, linear: LinearClassifier) -> Scores:
    return Scores(scores, linear.log_probabilities(window), linear.she_over_he(window))


def _load_classifier(pack: Pack) -> Classifier:
    if pack.encoder is None:
        return LinearClassifier(pack.folder)
    # Imported here, so that a linear pack runs without torch.
    from .classifiers.devices import choose_device

    settings = pack.settings
    common = pack.folder, ensure_encoder(pack.encoder), choose_device(settings.device)
    if pack.manifest.classifier == "sentence":
        from .classifiers.sentence import SentenceClassifier

        return SentenceClassifier(*common, settings.batch_tokens)
    from .classifiers.masked_word import MaskedWordClassifier

    return MaskedWordClassifier(*common, settings.batch_tokens, settings.quantise)
