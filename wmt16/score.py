"""The task's score: recall averaged over the classes that occur in the gold file."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..evaluation.classification import Classification, classification_metrics
from ..schemas.errors import InputError
from .task import DIRECTIONS, OTHER, folded
from .task_file import read_task_file

_USUAL_ORDER = [word for direction in DIRECTIONS.values() for word in direction.target_pronouns]


def score_classes(gold: Sequence[str], predicted: Sequence[str]) -> Classification:
    gold, predicted = list(map(folded, gold)), list(map(folded, predicted))
    counts = Counter(gold)
    known = [label for label in _USUAL_ORDER if label in counts]
    others = sorted(counts.keys() - set(known), key=lambda label: (label == OTHER, label))
    return classification_metrics(gold, predicted, known + others)


def score_files(gold_path: Path, predicted_path: Path) -> Classification:
    gold, predicted = (read_task_file(path, ids=False) for path in (gold_path, predicted_path))
    cure = f"Give the predictions that were made for {gold_path}."
    for number, (one, other) in enumerate(zip(gold, predicted, strict=False), 1):
        if (one.source, one.gaps) != (other.source, other.gaps):
            raise InputError(
                f"{predicted_path}, line {number}: the source or the placeholders differ from "
                f"those of the gold file. {cure}"
            )
    if len(gold) != len(predicted):
        raise InputError(
            f"{predicted_path} has {len(predicted):,} lines, the gold file {len(gold):,}. {cure}"
        )
    classes = [[label for line in lines for label in line.classes] for lines in (gold, predicted)]
    if not classes[0]:
        raise InputError(f"{gold_path} has no placeholders to score. Give a file that has some.")
    return score_classes(*classes)
