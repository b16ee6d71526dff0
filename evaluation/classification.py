"""Precision, recall and their averages, for any labels."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ClassScore:
    """`support` is how often the class is the gold label."""

    precision: float
    recall: float
    f1: float
    support: int
    predicted: int


@dataclass(frozen=True)
class ClassScores:
    classes: dict[str, ClassScore]
    macro_f1: float
    macro_recall: float


@dataclass(frozen=True)
class Classification(ClassScores):
    """`confusion[gold][predicted]` is a count, for every label that is listed or occurs."""

    total: int
    accuracy: float
    confusion: dict[str, dict[str, int]]


def classification_metrics(
    gold: Iterable[str], predicted: Iterable[str], labels: Sequence[str] | None = None
) -> Classification:
    """Score predictions against as many gold labels. A ratio with nothing to divide by is 0.

    The macro averages are over `labels`, by default all that occur on either side.
    """
    return from_confusion(Counter(zip(gold, predicted, strict=True)), labels)


def from_confusion(
    pairs: Mapping[tuple[str, str], int], labels: Sequence[str] | None = None
) -> Classification:
    """The same from counts of (gold, predicted) pairs."""
    occurring = sorted({label for pair in pairs for label in pair})
    labels = occurring if labels is None else labels
    axis = list(dict.fromkeys([*labels, *occurring]))
    confusion = {gold: {guess: pairs.get((gold, guess), 0) for guess in axis} for gold in axis}
    correct = {label: confusion[label][label] for label in axis}
    support = {label: sum(confusion[label].values()) for label in axis}
    predicted = {label: sum(row[label] for row in confusion.values()) for label in axis}
    total = sum(support.values())
    return Classification(
        **vars(class_scores(correct, support, predicted, labels)),
        total=total,
        accuracy=sum(correct.values()) / (total or 1),
        confusion=confusion,
    )


def class_scores(
    correct: Mapping[str, int],
    support: Mapping[str, int],
    predicted: Mapping[str, int],
    labels: Sequence[str],
) -> ClassScores:
    """From counts by label, for cases where predictions and gold labels don't come in pairs."""
    classes = {
        label: ClassScore(
            precision=correct[label] / (predicted[label] or 1),
            recall=correct[label] / (support[label] or 1),
            f1=2 * correct[label] / (support[label] + predicted[label] or 1),
            support=support[label],
            predicted=predicted[label],
        )
        for label in labels
    }
    return ClassScores(
        classes,
        macro_f1=sum(score.f1 for score in classes.values()) / (len(classes) or 1),
        macro_recall=sum(score.recall for score in classes.values()) / (len(classes) or 1),
    )
