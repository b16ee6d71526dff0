"""Fits the decision model, so that a confidence is the chance that the edit is right."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from ..engine.classifiers.linear import log_softmax
from ..engine.evidence import Scores, evidence
from ..engine.windows import Window, cut_windows
from ..schemas.pack import SourcePronouns
from ..schemas.records import Line
from .corpus import whole
from .labels import support

_PENALTY = 2.0


@dataclass(frozen=True, slots=True)
class Case:
    """A translated line, and the reference that judges it."""

    window: Window
    reference: str
    weight: float = 1.0


def cases_of(
    translations: list[Line],
    references: Sequence[Line],
    context: tuple[int, int],
    weight: float = 1,
) -> Iterator[Case]:
    for index, window in cut_windows(whole(translations), *context).items():
        if reference := references[index].translation:
            yield Case(window, reference, weight)


@dataclass(frozen=True)
class Table:
    """A row a slot: evidence by feature and person, the reference's support, and a weight."""

    names: list[str]
    features: np.ndarray
    support: np.ndarray
    weights: np.ndarray


def tabulate(scored: Iterable[tuple[Case, Scores]], pronouns: SourcePronouns) -> Table:
    names, features, supports, weights = [], [], [], []
    for case, scores in scored:
        rows = evidence(case.window, scores, pronouns)
        names = list(rows[0])
        features += [np.array(list(row.values()), np.float32) for row in rows]
        supports += support(case.window.line.translation, case.reference)
        weights += [case.weight] * len(rows)
    return Table(names, np.array(features), np.array(supports), np.array(weights))


def fit(table: Table, rows: np.ndarray | slice = slice(None)) -> dict[str, float]:
    """Maximises the likelihood of the references."""
    supports, weights = np.log(table.support[rows]), table.weights[rows]
    features = table.features[rows].transpose(0, 2, 1).reshape(-1, len(table.names)).astype(float)

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        predicted = log_softmax((features @ w).reshape(supports.shape))
        joint = predicted + supports
        likelihood = np.logaddexp.reduce(joint, axis=1, keepdims=True)
        error = (np.exp(predicted) - np.exp(joint - likelihood)) * weights[:, None]
        value = _PENALTY * (w @ w) / 2 - weights @ likelihood[:, 0]
        return float(value), _PENALTY * w + error.ravel() @ features

    start = np.zeros(len(table.names))
    best = minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-7).x
    return {name: round(float(w), 4) for name, w in zip(table.names, best, strict=True)}
