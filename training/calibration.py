"""Fits the decision model, so that a confidence is the chance that the edit is right."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from ..engine.excerpts import whole
from ..engine.judges.cascade.evidence import Scores, evidence
from ..engine.judges.classifiers.linear import log_softmax
from ..engine.judges.windows import Window, cut_windows
from ..schemas.pack import SourcePronouns
from ..schemas.records import Line
from .labels import exact_support, support

_PENALTY = 2.0


@dataclass(frozen=True, slots=True)
class Case:
    """A translated line, and the reference that judges it or, if `planted`, that it came from."""

    window: Window
    reference: str
    weight: float = 1.0
    planted: bool = False


def cases_of(
    translations: list[Line],
    references: Sequence[Line],
    context: tuple[int, int],
    weight: float = 1,
    planted: bool = False,
) -> Iterator[Case]:
    for index, window in cut_windows(whole(translations), *context).items():
        if reference := references[index].translation:
            yield Case(window, reference, weight, planted)


@dataclass(frozen=True)
class Table:
    """A row a slot: evidence by feature and person, the reference's support, weight and case."""

    names: list[str]
    features: np.ndarray
    support: np.ndarray
    weights: np.ndarray
    cases: np.ndarray


def tabulate(
    cases: Sequence[Case], scores: Mapping[int, Scores], pronouns: SourcePronouns
) -> Table:
    """Of those cases whose index has scores."""
    names, features, supports, weights, owners = [], [], [], [], []
    for index, found in scores.items():
        case = cases[index]
        rows = evidence(case.window, found, pronouns)
        names = list(rows[0])
        features += [np.array(list(row.values()), np.float32) for row in rows]
        read = exact_support if case.planted else support
        supports += read(case.window.line.translation, case.reference)
        weights += [case.weight] * len(rows)
        owners += [index] * len(rows)
    return Table(names, *map(np.array, (features, supports, weights, owners)))


def fit(
    table: Table, rows: np.ndarray | slice = slice(None), prior: Mapping[str, float] | None = None
) -> dict[str, float]:
    """Maximises the likelihood of the references, with each weight drawn towards `prior`'s."""
    supports, weights = np.log(table.support[rows]), table.weights[rows]
    features = table.features[rows].transpose(0, 2, 1).reshape(-1, len(table.names)).astype(float)
    start = _vector(table, prior or {})

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        predicted = log_softmax((features @ w).reshape(supports.shape))
        joint, drift = predicted + supports, w - start
        likelihood = np.logaddexp.reduce(joint, axis=1, keepdims=True)
        error = (np.exp(predicted) - np.exp(joint - likelihood)) * weights[:, None]
        value = _PENALTY * (drift @ drift) / 2 - weights @ likelihood[:, 0]
        return float(value), _PENALTY * drift + error.ravel() @ features

    best = minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-7).x
    return {name: round(float(w), 4) for name, w in zip(table.names, best, strict=True)}


def predict(table: Table, weights: Mapping[str, float]) -> dict[int, np.ndarray]:
    """By case, the probabilities of its slots."""
    odds = np.exp(log_softmax(_vector(table, weights) @ table.features))
    cases, starts = np.unique(table.cases, return_index=True)
    return dict(zip(cases.tolist(), np.split(odds, starts[1:]), strict=True))


def _vector(table: Table, weights: Mapping[str, float]) -> np.ndarray:
    return np.array([weights.get(name, 0.0) for name in table.names])
