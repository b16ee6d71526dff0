"""The linear learner: one-against-all logistic loss by stochastic gradient descent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit
from sklearn.linear_model import SGDClassifier

from ..engine.judges.classifiers.features import BUCKETS, Features

_NEVER = -12.0
# How hard `refined` draws each weight back to where it began.
_PULL = 2.0


@dataclass(frozen=True)
class Hyperparameters:
    """`weighting` is the power of inverse frequency, as in `class_weights`."""

    passes: int = 5
    l1: float = 0.0
    l2: float = 1e-6
    weighting: float = 1.0
    seed: int = 0


def class_weights(gold: Sequence[int] | np.ndarray, classes: int, power: float) -> np.ndarray:
    """Inverse frequency to the `power`, scaled so that the mean example weighs 1."""
    counts = np.bincount(np.asarray(gold, dtype=int), minlength=classes)
    weights = np.maximum(counts, 1.0) ** -power
    return (weights * counts.sum() / (weights @ counts)).astype(np.float32)


def fit_sgd(
    examples: Sequence[tuple[Features, int]], classes: int, settings: Hyperparameters
) -> tuple[np.ndarray, np.ndarray]:
    """A row of weights for each bucket, and the biases. `one_against_all` reads their logits."""
    weights, bias = np.zeros((BUCKETS, classes), np.float16), np.full(classes, _NEVER, np.float32)
    gold = np.array([label for _, label in examples], int)
    seen = np.unique(gold)
    if len(seen) < 2:
        bias[seen] = -_NEVER
        return weights, bias
    matrix = _matrix(examples)
    penalty = settings.l1 + settings.l2
    model: Any = SGDClassifier(
        "log_loss",
        penalty="elasticnet" if settings.l1 else "l2",
        alpha=penalty,
        l1_ratio=settings.l1 / penalty if penalty else 0,
        max_iter=settings.passes,
        tol=None,  # pyright: ignore[reportArgumentType]
        learning_rate="invscaling",
        eta0=1.0,
        power_t=0.2,
        random_state=settings.seed,
    )
    model.fit(matrix, gold, sample_weight=class_weights(gold, classes, settings.weighting)[gold])
    # Of two classes, scikit-learn gives the second one's weights alone.
    signs = np.array([-1, 1]) if len(seen) == 2 else 1
    weights[:, seen], bias[seen] = np.asarray(model.coef_).T * signs, model.intercept_ * signs
    return weights, bias


def refined(
    examples: Sequence[tuple[Features, int]], weights: np.ndarray, bias: np.ndarray
) -> np.ndarray:
    """The weights of `fit_sgd`, moved as far as these further examples call for."""
    if not examples:
        return weights
    matrix = _matrix(examples)
    before = matrix @ weights.astype(np.float32) + bias
    used = np.unique(matrix.indices)
    matrix, gold = matrix[:, used], np.eye(len(bias))[[label for _, label in examples]]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logits = before + matrix @ flat.reshape(len(used), -1)
        value = (np.logaddexp(0, logits) - gold * logits).sum() + _PULL * (flat @ flat) / 2
        return value, (matrix.T @ (expit(logits) - gold)).ravel() + _PULL * flat

    start = np.zeros(len(used) * len(bias))
    change = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60}).x
    weights = weights.copy()
    weights[used] += change.reshape(len(used), -1)
    return weights


def _matrix(examples: Sequence[tuple[Features, int]]) -> Any:
    buckets, values = (np.concatenate([row[part] for row, _ in examples]) for part in (0, 1))
    starts = np.cumsum([0, *(len(row[0]) for row, _ in examples)], dtype=np.int32)
    return csr_matrix((values, buckets.astype(np.int32), starts), (len(examples), BUCKETS))
