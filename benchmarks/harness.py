"""What the quality benchmarks share: the data, cached scores and repairs held in memory."""

import argparse
import hashlib
import shelve
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import numpy as np

from pronoun_repair.engine.classifiers.linear import LinearClassifier
from pronoun_repair.engine.classifiers.masked_word import MaskedWordClassifier
from pronoun_repair.engine.classifiers.sentence import SentenceClassifier, overridden
from pronoun_repair.engine.decision import decide, verdicts
from pronoun_repair.engine.editing import Editor
from pronoun_repair.engine.judge import Judge, all_scores
from pronoun_repair.engine.pack import Pack, digest
from pronoun_repair.engine.windows import Window, cut_windows
from pronoun_repair.evaluation.evaluate import Evaluation, ScoredLine, evaluate
from pronoun_repair.schemas.records import Line, RepairedLine, Verdict
from pronoun_repair.schemas.settings import Settings
from pronoun_repair.training.calibration import fit, tabulate
from pronoun_repair.training.corpus import Document, read_documents, whole
from pronoun_repair.training.dev_set import dev_cases
from pronoun_repair.training.states import StateCache

WMT = ("wmt21.dev", "wmt22.dev")
ERROR_SETS = (*WMT, "chat.dev", "biographies.dev")
FOLDS = 5


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds ja-en")
    parser.add_argument("--cache", type=Path, required=True, help="keeps scores between runs")
    parser.add_argument("--model", default="default")
    return parser


def documents(data: Path, *names: str) -> list[Document]:
    return [d for name in names for d in read_documents(next(data.glob(f"ja-en/*/{name}.parquet")))]


def original(document: Document) -> str:
    """Several systems translate one document, under the ids `system/document`."""
    return document.doc_id.split("/", 1)[-1]


def fold(document: Document) -> int:
    return crc32(original(document).encode()) % FOLDS


class Model:
    """A pack whose scores are kept on disk, and whose decision can be cross-validated."""

    def __init__(self, name: str, cache: Path) -> None:
        self.pack = Pack.open(Settings(model=name))
        self.classifier = Judge(self.pack).classifier
        self.linear = LinearClassifier(self.pack.folder) if self.pack.manifest.decision else None
        self._manifests = [self.pack.manifest] * FOLDS
        self._cache = cache
        cache.mkdir(parents=True, exist_ok=True)
        weights = sorted(self.pack.folder.glob("*.safetensors"))
        self.shelf = shelve.open(cache / digest(weights[0]))  # noqa: SIM115

    def cached(self, keys: Sequence[object], compute: Callable[[list[int]], Sequence]) -> list:
        """`compute` gets the indices of the keys that are new."""
        names = [hashlib.sha1(repr(key).encode()).hexdigest() for key in keys]
        new = list({name: n for n, name in enumerate(names) if name not in self.shelf}.values())
        for start in range(0, len(new), 1000):
            part = new[start : start + 1000]
            self.shelf.update(zip([names[n] for n in part], compute(part), strict=True))
            self.shelf.sync()
        return [self.shelf[name] for name in names]

    def scores(self, windows: Sequence[Window]) -> list[np.ndarray | None]:
        model = self.classifier
        if isinstance(model, MaskedWordClassifier):
            states = StateCache(self._cache / "states", model.backbone, model.layers)
            prompts = [model.prompter.prompt(window) for window in windows]
            return self.cached(
                prompts, lambda new: states.score(model.adapter, [prompts[n] for n in new])
            )
        if isinstance(model, SentenceClassifier):
            keys = [model.model.tokens(window) for window in windows]
            rows = self.cached(keys, lambda new: model.predict([windows[n] for n in new]))
            return [
                r if r is None else overridden(w, r) for w, r in zip(windows, rows, strict=True)
            ]
        return model.score(windows)

    def cross_validate(self, dev: Sequence[Document]) -> None:
        """From now on, a document of `dev` is decided by a model that was fitted without it."""
        assert self.linear
        cases = list(dev_cases(dev, self.pack.context, self.pack.manifest.source_pronouns))
        scores = self.scores([case.window for _, case in cases])
        scored = [
            (fold(document), case, all_scores(case.window, found, self.linear))
            for (document, case), found in zip(cases, scores, strict=True)
            if found is not None
        ]
        table = tabulate([row[1:] for row in scored], self.pack.manifest.source_pronouns)
        folds = np.array([number for number, case, _ in scored for _ in case.window.line.slots])
        self._manifests = [
            self.pack.manifest.model_copy(update={"decision": fit(table, folds != number)})
            for number in range(FOLDS)
        ]

    def judge(self, docs: Sequence[Document], fitted_on: bool) -> list[list[list[Verdict]]]:
        """For each document, each translated line's verdicts."""
        windows = [cut_windows(whole(d.translations or []), *self.pack.context) for d in docs]
        scores = iter(self.scores([window for found in windows for window in found.values()]))
        judged = []
        for document, found in zip(docs, windows, strict=True):
            manifest = self._manifests[fold(document)] if fitted_on else self.pack.manifest
            lines: list[list[Verdict]] = [[] for _ in document.references]
            for (index, window), own in zip(found.items(), scores, strict=False):
                if own is not None and self.linear:
                    lines[index] = decide(window, all_scores(window, own, self.linear), manifest)
                elif own is not None:
                    lines[index] = verdicts(window, np.exp(own))
            judged.append(lines)
        return judged


@dataclass(frozen=True)
class Result:
    document: Document
    index: int
    line: Line
    repaired: RepairedLine

    @property
    def reference(self) -> str | None:
        return self.document.references[self.index].translation


def repair(
    docs: Sequence[Document], judged: Sequence[list[list[Verdict]]], editor: Editor
) -> list[Result]:
    return [
        Result(document, index, lines[index], repaired)
        for document, found in zip(docs, judged, strict=True)
        if (lines := document.translations)
        for index, repaired in enumerate(editor.edit(whole(lines), found))
    ]


def measure(results: Iterable[Result], bleu: bool = False) -> Evaluation:
    """With a group for each system."""
    lines = [
        ScoredLine(
            r.line.translation,
            r.repaired.repaired,
            r.reference,
            original(r.document),
            r.document.doc_id.split("/")[0],
        )
        for r in results
    ]
    return evaluate(lines, bleu=bleu)


SCORE_HEADER = ("Changed", "Better / worse", "precision", "net_repaired")


def score_cells(score: Evaluation) -> list[str]:
    def figure(name: str) -> str:
        interval = score.intervals.get(name)
        span = " ({:.2f} to {:.2f})".format(*interval) if interval else ""
        return f"{getattr(score, name):.3f}{span}"

    changed = f"{score.changed:,} of {score.lines:,}"
    return [changed, f"{score.better} / {score.worse}", figure("precision"), figure("net_repaired")]


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
