"""Fits the decision model, so that a confidence is the chance that the edit is right."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from ..engine.classifiers.linear import log_softmax
from ..engine.evidence import Scores, evidence, one_hot
from ..engine.slots import find_slots
from ..engine.windows import Window, cut_windows
from ..schemas.pack import SourcePronouns
from ..schemas.persons import Person
from ..schemas.records import Line
from .corpus import whole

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


def right_persons(case: Case) -> list[set[Person]]:
    """For each slot, the persons that the reference allows. Empty if it has no such pronoun."""
    ours = Counter(slot.person for slot in case.window.line.slots)
    theirs = Counter(slot.person for slot in find_slots(case.reference))
    lacking: set[Person] = set(theirs - ours)
    return [
        {slot.person}
        if ours[slot.person] <= theirs[slot.person]
        else lacking | ({slot.person} & set(theirs))
        for slot in case.window.line.slots
    ]


@dataclass(frozen=True)
class Table:
    """A row a slot: evidence by feature and person, the right persons, and a weight."""

    names: list[str]
    features: np.ndarray
    right: np.ndarray
    weights: np.ndarray


def tabulate(scored: Iterable[tuple[Case, Scores]], pronouns: SourcePronouns) -> Table:
    names, features, right, weights = [], [], [], []
    for case, scores in scored:
        rows = evidence(case.window, scores, pronouns)
        for slot, row, persons in zip(
            case.window.line.slots, rows, right_persons(case), strict=True
        ):
            names = list(row)
            features.append(np.stack(list(row.values())))
            # A reference that does without the pronoun is weak evidence that it may stay.
            right.append(one_hot(*(persons or {slot.person})))
            weights.append(case.weight * (1 if persons else 0.3))
    return Table(names, np.array(features, np.float32), np.array(right, bool), np.array(weights))


def fit(table: Table, rows: np.ndarray | slice = slice(None)) -> dict[str, float]:
    """Maximises the likelihood of choosing one of the right persons."""
    right, weights = table.right[rows], table.weights[rows]
    features = table.features[rows].transpose(0, 2, 1).reshape(-1, len(table.names)).astype(float)

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        predicted = log_softmax((features @ w).reshape(right.shape))
        allowed = np.where(right, predicted, -np.inf)
        error = (np.exp(predicted) - np.exp(log_softmax(allowed))) * weights[:, None]
        likelihood = weights @ np.logaddexp.reduce(allowed, axis=1)
        return _PENALTY * (w @ w) / 2 - likelihood, _PENALTY * w + error.ravel() @ features

    best = minimize(loss, np.zeros(len(table.names)), jac=True, method="L-BFGS-B").x
    return {name: round(float(w), 4) for name, w in zip(table.names, best, strict=True)}
