"""Opens a task pack, and predicts a class for each placeholder."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from ..engine.judges.classifiers.features import BUCKETS, Features
from ..engine.judges.classifiers.linear import WEIGHTS, one_against_all
from ..engine.packs.pack import read_manifest
from ..schemas.errors import InputError, ModelError
from .cases import find_cases
from .features.groups import case_features
from .features.hashing import together
from .gap_lm import GapLm
from .manifest import TaskManifest
from .syntax import Parser
from .task import DIRECTIONS, Direction, Language, TaskLine

if TYPE_CHECKING:
    from .gap_encoder import GapEncoder

_CURE = "Give a folder that `pronoun-repair wmt16 train` made."


def best_classes(rows: Sequence[Features], weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    logits = np.array([values @ weights[at] for at, values in rows]).reshape(-1, len(bias))
    return one_against_all(logits + bias).argmax(1)


def filler_classes(scores: np.ndarray, direction: Direction) -> list[str]:
    """The class of each row's likeliest filler."""
    return [
        direction.classes[min(best, len(direction.target_pronouns))] for best in scores.argmax(1)
    ]


def check_direction(lines: Sequence[TaskLine], direction: Direction, path: Path) -> None:
    """A file of another language pair would get predictions all the same, and all of them wrong."""
    words = [line.source[gap.source].lower() for line in lines for gap in line.gaps]
    if words and not any(word in direction.source_pronouns for word in words):
        raise InputError(
            f"No placeholder of {path} points to one of {', '.join(direction.source_pronouns)}, so "
            f"it is not {direction.source}-{direction.target}. Check the direction."
        )


class Predictor:
    def __init__(self, folder: Path, parser: Callable[[Language], Parser] = Parser) -> None:
        manifest = read_manifest(folder, TaskManifest, _CURE)
        self.manifest, self.direction = manifest, DIRECTIONS[manifest.direction]
        self._parser = parser
        try:
            self._linear = self._load_linear(folder) if manifest.classifier == "linear" else None
            self._encoder = self._load_encoder(folder)
        except (OSError, SafetensorError, KeyError, ValueError) as error:
            raise ModelError(
                f"The weights in {folder} can't be read ({error}). Restore them, or train again."
            ) from error
        self._lm = GapLm(folder / manifest.lm, manifest.fillers) if manifest.lm else None

    def predict(self, lines: Sequence[TaskLine]) -> list[TaskLine]:
        """The lines with the predicted classes in both of the first two columns."""
        classes = iter(self.classes(lines))
        found = [tuple(next(classes) for _ in line.gaps) for line in lines]
        return [replace(one, classes=c, removed=c) for one, c in zip(lines, found, strict=True)]

    def classes(self, lines: Sequence[TaskLine]) -> list[str]:
        names, fillers = self.direction.classes, self.manifest.fillers
        parsed = self._linear or self._encoder
        cases = find_cases(lines, self.direction, self._parser) if parsed else []
        scores = [self._lm.scores(lines)] if self._lm else []
        scores += [self._encoder.scores(cases)] if self._encoder else []
        if not self._linear:
            return filler_classes(scores[-1], self.direction)
        rows = [
            together(case_features(case, fillers, len(names), *own).values())
            for case, *own in zip(cases, *scores, strict=True)
        ]
        return [names[best] for best in best_classes(rows, *self._linear)]

    def _load_linear(self, folder: Path) -> tuple[np.ndarray, np.ndarray]:
        stored, size = load_file(folder / WEIGHTS), len(self.direction.classes)
        weights = stored["weights"].reshape(BUCKETS, size).astype(np.float32)
        return weights, stored["bias"].reshape(size)

    def _load_encoder(self, folder: Path) -> "GapEncoder | None":
        if not self.manifest.encoder:
            return None
        from safetensors.torch import load_file

        from ..engine.judges.classifiers.masked_word import CHANNEL_STATS
        from ..engine.packs.encoders import ensure_encoder
        from .gap_encoder import GapEncoder

        channel_stats = load_file(folder / CHANNEL_STATS)
        return GapEncoder(
            ensure_encoder(self.manifest.encoder), self.manifest.fillers, channel_stats
        )
