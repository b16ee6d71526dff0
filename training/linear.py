"""Trains the two linear models, and the dictionary that ties a slot to its clause."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from tqdm import tqdm

from ..engine.excerpts import whole
from ..engine.judges.classifiers.alignment import Dictionary, tie_slots
from ..engine.judges.classifiers.clause_features import clause_features
from ..engine.judges.classifiers.features import Features, opening_features
from ..engine.judges.classifiers.linear import WEIGHTS
from ..engine.judges.windows import opening_of
from ..engine.languages.grammar import Analyser, analyser_for
from ..schemas.pack import SourcePronouns
from ..schemas.persons import PERSONS
from .corpus import Document
from .dictionary import learn_dictionary
from .examples import UNKNOWN, Example, examples_in
from .options import Options
from .planting import main_gender
from .sgd import Hyperparameters, fit_sgd, refined


def train_linear(
    corpora: Sequence[Sequence[Document]],
    pronouns: SourcePronouns,
    options: Options,
    output: Path,
    base: Path | None = None,
) -> None:
    """With the weight files of a `base`, only its model of slots changes."""
    # A fifth at most from one file, so that no large file drowns the others.
    most = max(1, options.examples // min(5, len(corpora)))
    examples = [e for file in corpora for e in islice(examples_in(file, pronouns, options), most)]
    analyse = cache(analyser_for(options.source_language))
    weights = load_file(base / WEIGHTS) if base else {}
    dictionary = Dictionary.stored_in(weights) or learn_dictionary(
        tqdm([window.line for window, _ in examples], desc="Dictionary", mininterval=5), analyse
    )
    slots = [*_slots(examples, dictionary, analyse)]
    if base:
        weights["slot"] = refined(slots, weights["slot"], weights["slot_bias"])
    else:
        settings = Hyperparameters(weighting=options.class_weighting, seed=options.seed)
        weights["slot"], weights["slot_bias"] = fit_sgd(slots, len(PERSONS), settings)
        weights["opening"], weights["opening_bias"] = _fit_openings(corpora, options.seed)
    save_file(weights | dictionary.tensors, output / WEIGHTS)


def _slots(
    examples: Sequence[Example], dictionary: Dictionary, analyse: Analyser
) -> Iterator[tuple[Features, int]]:
    for window, classes in tqdm(examples, desc="Linear features", unit="line", mininterval=5):
        ties = tie_slots(window.line, analyse(window.line.source), dictionary)
        found = zip(clause_features(window, ties, analyse), classes, strict=True)
        yield from (slot for slot in found if slot[1] != UNKNOWN)


def _fit_openings(
    corpora: Sequence[Sequence[Document]], seed: int
) -> tuple[np.ndarray, np.ndarray]:
    openings = [example for documents in corpora for example in _openings(documents)]
    both = len({label for _, label in openings}) == 2
    return fit_sgd(openings if both else [], 2, Hyperparameters(passes=15, l2=1e-4, seed=seed))


def _openings(documents: Sequence[Document]) -> Iterator[tuple[Features, int]]:
    """Documents that are clearly about a man (0) or a woman (1)."""
    for document in documents:
        if person := main_gender(document.references):
            # Also without its first line, since users' documents may have no title.
            for lines in (document.references, document.references[1:]):
                yield opening_features(opening_of(whole(lines))), int(person == "she")
