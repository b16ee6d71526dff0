"""Trains the two linear models."""

import random
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy.sparse import csr_matrix
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from ..engine.classifiers.features import BUCKETS, Features, opening_features, slot_features
from ..engine.classifiers.linear import WEIGHTS
from ..engine.slots import find_slots
from ..engine.windows import opening_of
from ..schemas.pack import SourcePronouns
from ..schemas.persons import PERSONS
from .corpus import Document, whole
from .examples import augmented, class_weights, draw, labels
from .options import Options

_ABSENT = -12.0


def train_linear(
    corpora: Sequence[Sequence[Document]], pronouns: SourcePronouns, options: Options, output: Path
) -> int:
    slots: list[tuple[Features, int]] = []
    for documents in tqdm(corpora, desc="Linear features", unit="file"):
        rng = random.Random(options.seed)
        windows = draw(documents, options.left_context, options.right_context, rng)
        # A fifth at most from one file, so that no large file drowns the others.
        for window in islice(windows, max(1, options.examples // min(5, len(corpora)))):
            window = augmented(window, pronouns, rng)
            slots += zip(slot_features(window), labels(window), strict=True)
    weights = {}
    weights["slot"], weights["slot_bias"] = _fit(slots, len(PERSONS), options.class_weighting, 1)
    openings = [example for documents in corpora for example in _openings(documents)]
    both = len({label for _, label in openings}) == 2
    weights["opening"], weights["opening_bias"] = _fit(openings if both else [], 2, 1, 10)
    save_file(weights, output / WEIGHTS)
    return len(slots)


def _openings(documents: Sequence[Document]) -> Iterator[tuple[Features, int]]:
    """Documents that are clearly about a man (0) or a woman (1)."""
    for document in documents:
        lines = document.references
        found = Counter(s.person for line in lines for s in find_slots(line.translation or ""))
        most = max(found["he"], found["she"])
        if len(lines) > 2 and most >= 2 and most >= 0.7 * (found["he"] + found["she"]):
            yield opening_features(opening_of(whole(lines))), int(found["she"] == most)


def _fit(
    examples: Sequence[tuple[Features, int]], classes: int, weighting: float, looseness: float
) -> tuple[np.ndarray, np.ndarray]:
    """Multi-class logistic regression: a row of weights for each bucket, and the biases."""
    weights, bias = np.zeros((BUCKETS, classes), np.float16), np.full(classes, _ABSENT, np.float32)
    gold = np.array([label for _, label in examples], int)
    seen = np.unique(gold)
    bias[seen] = 0
    if len(seen) < 2:
        return weights, bias
    buckets, values = (np.concatenate([row[part] for row, _ in examples]) for part in (0, 1))
    # Only the buckets in use become columns, which keeps a small corpus quick.
    used = np.flatnonzero(np.bincount(buckets))
    starts = np.cumsum([0, *(len(row[0]) for row, _ in examples)])
    matrix = csr_matrix((values, np.searchsorted(used, buckets), starts), (len(gold), len(used)))
    model = LogisticRegression(C=looseness, max_iter=150)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(matrix, gold, class_weights(gold, classes, weighting)[gold])
    # With two classes, scikit-learn gives the second one's weights alone.
    fitted = seen[-len(model.coef_) :]
    weights[np.ix_(used, fitted)], bias[fitted] = model.coef_.T, model.intercept_
    return weights, bias
