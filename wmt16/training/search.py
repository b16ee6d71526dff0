"""Chooses passes, L1 and L2 on dev data, and fits the linear model."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ...training.sgd import Hyperparameters, fit_sgd
from ..features.hashing import together
from ..predictor import best_classes
from ..score import score_classes
from ..task import Direction
from .examples import Example

_PASSES, _L1, _L2 = (1, 2, 5), (0.0, 1e-5), (1e-6, 1e-4)
# A rare class's examples weigh so much that their order shows in one run's weights.
_SHUFFLES = 5


class Model(NamedTuple):
    weights: np.ndarray
    bias: np.ndarray
    settings: Hyperparameters


def search(
    training: Sequence[Example], dev: Sequence[Example], direction: Direction, weighted: bool
) -> tuple[Model, float]:
    """The grid's model with the best macro recall on `dev`, and that recall."""
    grid = [Hyperparameters(*point, float(weighted)) for point in product(_PASSES, _L1, _L2)]
    progress = tqdm(grid, "Grid search", leave=False, disable=None)
    models = (fit(training, direction, settings) for settings in progress)
    gold = [direction.classes[example.label] for example in dev]
    scored = ((m, score_classes(gold, predicted(m, dev, direction)).macro_recall) for m in models)
    return max(scored, key=lambda pair: pair[1])


def fit(examples: Sequence[Example], direction: Direction, settings: Hyperparameters) -> Model:
    """The mean of several runs that differ only in the order of the examples."""
    rows = [(together(example.groups.values()), example.label) for example in examples]
    runs = [
        fit_sgd(rows, len(direction.classes), replace(settings, seed=seed))
        for seed in range(_SHUFFLES)
    ]
    weights, bias = (np.mean(part, 0) for part in zip(*runs, strict=True))
    return Model(weights, bias, settings)


def predicted(model: Model, examples: Sequence[Example], direction: Direction) -> list[str]:
    rows = [together(example.groups.values()) for example in examples]
    return [direction.classes[best] for best in best_classes(rows, model.weights, model.bias)]
