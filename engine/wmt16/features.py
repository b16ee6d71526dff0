"""The linear model's features, in the paper's four groups and one for XLM-R."""

from collections.abc import Sequence

import numpy as np

from ..classifiers.features import Features
from .antecedent_cues import antecedent_cues
from .cases import Case
from .cues import hashed
from .probability_cues import probability_cues
from .source_cues import source_cues
from .target_cues import target_cues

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
