"""Repeats the experiments of Pryzant's paper on our data, for its classifier and for ours."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from harness import (
    SCORE_HEADER,
    WMT,
    Model,
    arguments,
    documents,
    measure,
    print_table,
    repair,
    score_cells,
)
from matplotlib.figure import Figure

from pronoun_repair.engine.editing.editor import Editor
from pronoun_repair.engine.editing.lm_filter import LmFilter
from pronoun_repair.engine.judges.classifiers.attention import OneByOne
from pronoun_repair.engine.judges.classifiers.backbone import Backbone
from pronoun_repair.engine.judges.classifiers.masked_word import ADAPTER, MaskedWordClassifier
from pronoun_repair.engine.judges.classifiers.predictor import Predictor
from pronoun_repair.engine.judges.classifiers.sentence import CLASSES, SentenceClassifier
from pronoun_repair.engine.judges.classifiers.tokens import load_tokenizer
from pronoun_repair.engine.judges.windows import Window
from pronoun_repair.engine.packs.encoders import ensure_encoder
from pronoun_repair.evaluation.classification import Classification, classification_metrics
from pronoun_repair.schemas.persons import PERSONS
from pronoun_repair.training.corpus import Document
from pronoun_repair.training.examples import draw
from pronoun_repair.training.sentence import sole_pronoun

# Precision and recall on Kyoto, from the paper's Table 5.
TABLE_5 = {
    "I": (0.43, 0.60),
    "you": (0.42, 0.36),
    "he": (0.92, 0.88),
    "she": (0.72, 0.52),
    "they": (0.66, 0.69),
    "we": (0.10, 0.43),
}
LEFT, RIGHT = (0, 1, 2, 4), (0, 1, 2)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--pryzant", required=True, help="a pack from --classifier sentence")
    parser.add_argument("--plot", type=Path, required=True, help="the context curves, as PNG")
    parser.add_argument("--lines", type=int, default=600, help="of kyoto.dev, for Table 5")
    parser.add_argument("--curve-lines", type=int, default=200, help="of kyoto.dev, for the curves")
    args = parser.parse_args()
    models = {"Pryzant": Model(args.pryzant, args.cache), "Ours": Model(args.model, args.cache)}
    for name, model in models.items():
        ablation(name, model, documents(args.data, *WMT))

    kyoto = documents(args.data, "kyoto.dev")
    lines = [w for w in draw(kyoto, 0, 0, random.Random(0), 0) if sole_pronoun(w) is not None]
    sample = lines[: args.lines]
    scores = [classify(model, sample, *model.pack.context) for model in models.values()]
    rows: list[list[object]] = [
        [p, scores[0].classes[p].support, "{:.2f} / {:.2f}".format(*TABLE_5[p])]
        + [f"{s.classes[p].precision:.2f} / {s.classes[p].recall:.2f}" for s in scores]
        for p in CLASSES
    ]
    rows.append(["Macro F1", len(sample), "", *(f"{s.macro_f1:.2f}" for s in scores)])
    print_table("Precision / recall on kyoto.dev", ("Pronoun", "Lines", "Table 5", *models), rows)

    sample = lines[: args.curve_lines]
    curves(models, sample, args.plot)
    tops = [most_attended(model, sample[:100]) for model in models.values()]
    print_table("Most attended tokens", tuple(models), zip(*tops, strict=False))


def ablation(name: str, model: Model, docs: Sequence[Document]) -> None:
    pack = model.pack
    assert pack.lm_path and pack.manifest.lm
    judged = model.judge(docs, fitted_on=False)
    steps: list[tuple[str, bool, float | None]] = [("Word swap", True, None)]
    steps.append(("+ rewriter", False, None))
    thresholds = sorted({0.1, 0.5, 1.0, 2.0, pack.lm_threshold}, reverse=True)
    steps += [(f"+ LM at {threshold:g}", False, threshold) for threshold in thresholds]
    rows, systems = [], {}
    for step, swap_only, threshold in steps:
        lm = threshold and LmFilter(pack.lm_path, threshold, neutral=pack.manifest.lm.neutral)
        editor = Editor(
            spacy_model=None,
            min_confidence=pack.min_confidence,
            lm_filter=lm or None,
            swap_only=swap_only,
        )
        results = repair(docs, judged, editor)
        score = measure(results)
        changed = measure([r for r in results if r.repaired.repaired != r.line.translation], True)
        bleu = changed.text["changed_lines"]["bleu"]
        rows.append([step, *score_cells(score), f"{bleu.before:.1f} to {bleu.after:.1f}"])
        if threshold == pack.lm_threshold:
            systems = measure(results, bleu=True).groups
    print_table(f"{name}: ablation on WMT", ("Step", *SCORE_HEADER, "BLEU, changed lines"), rows)
    rows = [
        [
            system,
            f"{s.change_rate:.1%}",
            f"{s.better} / {s.worse}",
            f"{b.before:.2f}",
            f"{b.after:.2f}",
        ]
        for system, s in systems.items()
        if (b := s.text["all_lines"]["bleu"])
    ]
    header = ("System", "Change rate", "Better / worse", "BLEU before", "BLEU after")
    print_table(f"{name}: by system", header, rows)


def classify(model: Model, lines: Sequence[Window], left: int, right: int) -> Classification:
    """The classifier alone, choosing among the paper's six pronouns."""
    windows = [replace(window, left_context=left, right_context=right) for window in lines]
    gold, predicted = [], []
    for window, scores in zip(windows, model.first.score(windows), strict=True):
        if scores is not None:
            person = CLASSES[sole_pronoun(window) or 0]
            slots = window.line.slots
            at = next(n for n, s in enumerate(slots) if (s.person, s.role) == (person, "subject"))
            if isinstance(model.first.classifier, SentenceClassifier):
                at = next(n for n, slot in enumerate(slots) if slot.person in CLASSES)
            gold.append(person)
            predicted.append(max(CLASSES, key=lambda p, row=scores[at]: row[PERSONS.index(p)]))
    return classification_metrics(gold, predicted, CLASSES)


def curves(models: dict[str, Model], lines: Sequence[Window], path: Path) -> None:
    figure = Figure(figsize=(8, 3), layout="constrained")
    axes = figure.subplots(1, 2, sharey=True)
    rows = []
    for name, model in models.items():
        usual = model.pack.context[0]
        for axis, side, sizes in zip(axes, ("left", "right"), (LEFT, RIGHT), strict=True):
            contexts = [(size, 0) if side == "left" else (usual, size) for size in sizes]
            f1 = [classify(model, lines, *context).macro_f1 for context in contexts]
            axis.plot(sizes, f1, marker="o", label=name)
            axis.set(xlabel=f"Lines of {side} context", xticks=sizes, ylim=(0, 1))
            rows.append(
                [name, side, ", ".join(f"{n}: {f:.2f}" for n, f in zip(sizes, f1, strict=True))]
            )
    axes[0].set_ylabel("Macro F1 on kyoto.dev")
    axes[0].legend()
    figure.savefig(path, dpi=100)
    print_table("Macro F1 by lines of context", ("Classifier", "Side", "Macro F1"), rows)


def most_attended(model: Model, lines: Sequence[Window]) -> list[str]:
    """By mean attention in the top layer, over its heads, of tokens that occur three times."""
    assert model.pack.encoder
    tokenizer = load_tokenizer(ensure_encoder(model.pack.encoder))
    left, right = model.pack.context
    received = defaultdict(list)
    with torch.no_grad():
        windows = [replace(w, left_context=left, right_context=right) for w in lines]
        for ids, weights in attention(model, windows):
            for id, weight in zip(ids, weights.tolist(), strict=True):
                received[id].append(weight)
    means = {id: np.mean(weights) for id, weights in received.items() if len(weights) >= 3}
    best = sorted(means, key=lambda id: -means[id])[:8]
    return [f"`{tokenizer.id_to_token(id)}` {means[id]:.3f}" for id in best]


def attention(model: Model, windows: Sequence[Window]) -> Iterator[tuple]:
    """Each window's tokens, and how much [CLS], or the first slot, attends to each."""
    classifier = model.first.classifier
    if isinstance(classifier, SentenceClassifier):
        bert = classifier.model.bert
        bert.set_attn_implementation("eager")
        for ids in filter(None, map(classifier.model.tokens, windows)):
            top = bert(torch.tensor([ids], device=bert.device), output_attentions=True).attentions[
                -1
            ]
            yield ids, top[0, :, 0].mean(0)
    elif isinstance(classifier, MaskedWordClassifier) and (encoder := model.pack.encoder):
        backbone = Backbone(ensure_encoder(encoder), torch.device("cpu"))
        forms, adapter = classifier.prompter.form_ids(), model.pack.weights / ADAPTER
        predictor = Predictor(backbone, forms, adapter, None)
        for prompt in filter(None, map(classifier.prompter.prompt, windows)):
            watched = Watched([len(prompt.ids)])
            states = predictor.backbone.states([prompt.ids], predictor.layers)
            predictor.adapter(states, [prompt], watched)
            yield prompt.ids, watched.weights


class Watched(OneByOne):
    def read(self, probes: torch.Tensor, counts: list[int], state: torch.Tensor) -> torch.Tensor:
        self.weights = (probes[0] @ state.float().T).softmax(-1).mean(0)
        return super().read(probes, counts, state)


if __name__ == "__main__":
    main()
