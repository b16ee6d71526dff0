"""Trains the two linear models."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from safetensors.numpy import save_file
from tqdm import tqdm

from ..engine.excerpts import whole
from ..engine.judges.classifiers.features import Features, opening_features, slot_features
from ..engine.judges.classifiers.linear import WEIGHTS
from ..engine.judges.windows import opening_of
from ..schemas.pack import SourcePronouns
from ..schemas.persons import PERSONS
from .corpus import Document
from .examples import augmented, draw, labels
from .options import Options
from .planting import main_gender
from .sgd import Hyperparameters, fit_sgd


def train_linear(
    corpora: Sequence[Sequence[Document]], pronouns: SourcePronouns, options: Options, output: Path
) -> None:
    slots: list[tuple[Features, int]] = []
    for documents in tqdm(corpora, desc="Linear features", unit="file"):
        rng = random.Random(options.seed)
        windows = draw(documents, options.left_context, options.right_context, rng)
        # A fifth at most from one file, so that no large file drowns the others.
        for window in islice(windows, max(1, options.examples // min(5, len(corpora)))):
            window = augmented(window, pronouns, rng)
            slots += zip(slot_features(window), labels(window), strict=True)
    weights = {}
    weights["slot"], weights["slot_bias"] = fit_sgd(
        slots, len(PERSONS), Hyperparameters(weighting=options.class_weighting, seed=options.seed)
    )
    openings = [example for documents in corpora for example in _openings(documents)]
    both = len({label for _, label in openings}) == 2
    weights["opening"], weights["opening_bias"] = fit_sgd(
        openings if both else [], 2, Hyperparameters(passes=15, l2=1e-4, seed=options.seed)
    )
    save_file(weights, output / WEIGHTS)


def _openings(documents: Sequence[Document]) -> Iterator[tuple[Features, int]]:
    """Documents that are clearly about a man (0) or a woman (1)."""
    for document in documents:
        if person := main_gender(document.references):
            # Also without its first line, since users' documents may have no title.
            for lines in (document.references, document.references[1:]):
                yield opening_features(opening_of(whole(lines))), int(person == "she")
