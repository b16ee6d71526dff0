"""What the quality benchmarks share: the data, cached scores and repairs held in memory."""

import argparse
import hashlib
import shelve
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from zlib import crc32

import numpy as np

from pronoun_repair.engine.editing.editor import Editor
from pronoun_repair.engine.excerpts import whole
from pronoun_repair.engine.judges.cascade.cascade import Cascade
from pronoun_repair.engine.judges.classifiers.batching import Scorer
from pronoun_repair.engine.judges.classifiers.masked_word import (
    SECOND_CHANGES,
    MaskedWordClassifier,
)
from pronoun_repair.engine.judges.classifiers.sentence import SentenceClassifier, overridden
from pronoun_repair.engine.judges.windows import Window, cut_windows
from pronoun_repair.engine.packs.pack import Pack, file_digest
from pronoun_repair.evaluation.evaluate import Evaluation, ScoredLine, evaluate
from pronoun_repair.schemas.records import Line, RepairedLine, Verdict
from pronoun_repair.schemas.settings import Settings
from pronoun_repair.training.cascade import Calibration
from pronoun_repair.training.corpus import Document, read_documents
from pronoun_repair.training.dev_set import dev_cases

WMT = ("wmt21.dev", "wmt22.dev")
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


class Remembered:
    """A classifier whose scores are kept on disk, under the name of its weights."""

    def __init__(self, classifier: Scorer[Window], cache: Path, name: str) -> None:
        self.classifier = classifier
        self._shelf = shelve.open(cache / name)  # noqa: SIM115

    def score(self, windows: Sequence[Window]) -> list[np.ndarray | None]:
        model = self.classifier
        if isinstance(model, MaskedWordClassifier):
            prompts = [model.prompter.prompt(window) for window in windows]
            return self._cached(prompts, lambda new: model.score([windows[n] for n in new]))
        if isinstance(model, SentenceClassifier):
            keys = [model.model.tokens(window) for window in windows]
            rows = self._cached(keys, lambda new: model.predict([windows[n] for n in new]))
            return [
                r if r is None else overridden(w, r) for w, r in zip(windows, rows, strict=True)
            ]
        return model.score(windows)

    def _cached(self, keys: Sequence[object], compute: Callable[[list[int]], Sequence]) -> list:
        """`compute` gets the indices of the keys that are new."""
        names = [hashlib.sha1(repr(key).encode()).hexdigest() for key in keys]
        new = list({name: n for n, name in enumerate(names) if name not in self._shelf}.values())
        for start in range(0, len(new), 100):
            part = new[start : start + 100]
            self._shelf.update(zip([names[n] for n in part], compute(part), strict=True))
            self._shelf.sync()
        return [self._shelf[name] for name in names]


class Model:
    """A pack whose scores are kept on disk, and whose decisions can be cross-validated."""

    def __init__(self, name: str, cache: Path) -> None:
        self.pack = pack = Pack.open(Settings(model=name))
        cache.mkdir(parents=True, exist_ok=True)
        judge, weights = Cascade.load(pack), min(pack.weights.glob("*.safetensors"))
        self.first = Remembered(judge.classifier, cache, file_digest(weights))
        changes = "".join(map(file_digest, pack.weights.glob(SECOND_CHANGES)))
        name = f"{file_digest(weights)}-second{changes}"
        second = judge.second and Remembered(judge.second, cache, name)
        self._judge = replace(judge, classifier=self.first, second=second)
        self._manifests = [pack.manifest] * FOLDS

    def cross_validate(self, dev: Sequence[Document]) -> None:
        """From now on, a document of `dev` is decided by models that were fitted without it."""
        cases = list(dev_cases(dev, self.pack.context, self.pack.manifest.source_pronouns))
        calibration = Calibration(self._judge, [case for _, case in cases])
        folds = np.array([fold(document) for document, _ in cases])
        self._manifests = [calibration.fit(folds != number) for number in range(FOLDS)]

    def judge(self, docs: Sequence[Document], fitted_on: bool) -> list[list[list[Verdict]]]:
        """For each document, each translated line's verdicts."""
        judged: list[list[list[Verdict]]] = [[[] for _ in d.references] for d in docs]
        for number, manifest in enumerate(self._manifests):
            windows = {
                (at, index): window
                for at, d in enumerate(docs)
                if fold(d) == number
                for index, window in cut_windows(
                    whole(d.translations or []), *self.pack.context
                ).items()
            }
            judge = replace(self._judge, manifest=manifest) if fitted_on else self._judge
            for (at, index), found in zip(windows, judge.judge([*windows.values()]), strict=True):
                judged[at][index] = found or []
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
