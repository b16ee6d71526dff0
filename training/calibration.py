"""Fits the decision model, so that a confidence is the chance that the edit is right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..engine.judges.cascade.decision import Evidence
from ..engine.judges.cascade.scores import Scores
from ..engine.judges.classifiers.linear import log_softmax
from ..engine.judges.windows import Window

# How hard each weight is drawn to zero, and to that of a pack which has been fitted before.
PENALTY, BASE_PENALTY = 2.0, 20.0
_MOST_STEPS, _TOLERANCE = 50, 0.01


@dataclass(frozen=True, slots=True)
class Case:
    """A translated line, and for each slot and person, how well that fits what is known."""

    window: Window
    support: Sequence[np.ndarray]
    weight: float = 1.0


@dataclass(frozen=True)
class Table:
    """A row a slot: evidence by feature and person, support, weight and case."""

    names: list[str]
    features: np.ndarray
    support: np.ndarray
    weights: np.ndarray
    cases: np.ndarray


def tabulate(cases: Sequence[Case], scores: Mapping[int, Scores], evidence: Evidence) -> Table:
    """Of those cases whose index has scores."""
    names, features, supports, weights, owners = [], [], [], [], []
    for index, found in scores.items():
        case = cases[index]
        rows = evidence(case.window, found)
        names = list(rows[0])
        features += [np.array(list(row.values()), np.float32) for row in rows]
        supports += case.support
        weights += [case.weight] * len(rows)
        owners += [index] * len(rows)
    return Table(names, *map(np.array, (features, supports, weights, owners)))


def fit(
    table: Table,
    rows: np.ndarray | slice = slice(None),
    prior: Mapping[str, float] | None = None,
    penalty: float = PENALTY,
) -> dict[str, float]:
    """Maximises the likelihood of what is known, with each weight drawn towards `prior`'s."""
    features, supports, weights = table.features[rows], table.support[rows], table.weights[rows]
    start = _vector(table, prior or {})

    def loss(w: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """With its gradient, and the probabilities."""
        odds = np.exp(log_softmax((w.astype(np.float32) @ features).astype(float)))
        likelihood = (odds * supports).sum(1, keepdims=True)
        error = (odds - odds * supports / likelihood) * weights[:, None]
        value = penalty * ((w - start) @ (w - start)) / 2 - weights @ np.log(likelihood[:, 0])
        gradient = np.einsum("nkp,np->k", features, error.astype(np.float32))
        return value, gradient + penalty * (w - start), odds

    # Newton's method, with the curvature that exact labels would give.
    best, (value, gradient, odds) = start, loss(start)
    for _ in range(_MOST_STEPS):
        step = np.linalg.solve(_curvature(features, odds, weights, penalty), gradient)
        while (found := loss(best - step))[0] > value + _TOLERANCE:
            step /= 2
        gain, best = value - found[0], best - step
        value, gradient, odds = found
        if gain < _TOLERANCE:
            break
    return {name: round(float(w), 4) for name, w in zip(table.names, best, strict=True)}


def _curvature(
    features: np.ndarray, odds: np.ndarray, weights: np.ndarray, penalty: float
) -> np.ndarray:
    odds = odds.astype(np.float32)
    spread = features - features @ odds[:, :, None]
    spread *= np.sqrt(odds * weights[:, None].astype(np.float32))[:, None]
    flat = spread.transpose(0, 2, 1).reshape(-1, features.shape[1])
    return flat.T @ flat + penalty * np.eye(features.shape[1])


def predict(table: Table, weights: Mapping[str, float]) -> dict[int, np.ndarray]:
    """By case, the probabilities of its slots."""
    odds = np.exp(log_softmax(_vector(table, weights) @ table.features))
    cases, starts = np.unique(table.cases, return_index=True)
    return dict(zip(cases.tolist(), np.split(odds, starts[1:]), strict=True))


def _vector(table: Table, weights: Mapping[str, float]) -> np.ndarray:
    return np.array([weights.get(name, 0.0) for name in table.names])
