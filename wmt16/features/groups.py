"""The linear model's features, in the paper's four groups and one for XLM-R."""

from collections.abc import Sequence

import numpy as np

from ...engine.judges.classifiers.features import Features
from ..cases import Case
from .antecedent import antecedent_cues
from .hashing import hashed
from .probability import probability_cues
from .source import source_cues
from .target import target_cues

Groups = dict[str, Features]
"""By the paper's names: kenlm, src, trg_par and trg_ante. XLM-R's is encoder."""


def case_features(
    case: Case,
    fillers: Sequence[str],
    classes: int,
    lm_scores: np.ndarray,
    encoder_scores: np.ndarray | None = None,
) -> Groups:
    groups: Groups = {
        "kenlm": hashed(probability_cues("lm", fillers, lm_scores, classes), case.pronoun),
        "src": hashed(source_cues(case), case.pronoun),
        "trg_par": hashed(target_cues(case), case.pronoun),
        "trg_ante": hashed(antecedent_cues(case), case.pronoun),
    }
    if encoder_scores is not None:
        cues = probability_cues("encoder", fillers, encoder_scores, classes)
        groups["encoder"] = hashed(cues, case.pronoun)
    return groups
