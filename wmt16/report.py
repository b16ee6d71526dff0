"""The task's scores as plain-text tables."""

from ..evaluation.classification import Classification
from ..evaluation.tables import aligned


def format_scores(scores: Classification) -> str:
    summary = [
        ["macro recall", f"{scores.macro_recall:.2%}"],
        ["accuracy", f"{scores.accuracy:.2%}"],
        ["placeholders", f"{scores.total:,}"],
    ]
    classes = [["class", "gold", "predicted", "precision", "recall", "F1"]]
    for label, score in scores.classes.items():
        ratios = (f"{ratio:.2%}" for ratio in (score.precision, score.recall, score.f1))
        classes.append([label, f"{score.support:,}", f"{score.predicted:,}", *ratios])
    confusion = [["gold \\ predicted", *scores.confusion]]
    confusion += [[label, *map(str, scores.confusion[label].values())] for label in scores.classes]
    return "\n\n".join(map(aligned, (summary, classes, confusion)))
