"""Table 1 and Figure 1 of Novák (2016) on TED talks, with XLM-R added.

See docs/research/wmt16.md.
"""

import argparse
import gc
import hashlib
import pickle
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from harness import print_table

from pronoun_repair.engine.packs.encoders import ensure_encoder
from pronoun_repair.evaluation.classification import Classification
from pronoun_repair.schemas.pack import MANIFEST, Encoder
from pronoun_repair.wmt16.cases import Case, find_cases
from pronoun_repair.wmt16.gap_encoder import GapEncoder, GapPrompter, measure_channels
from pronoun_repair.wmt16.gap_lm import GapLm
from pronoun_repair.wmt16.manifest import TaskManifest
from pronoun_repair.wmt16.predictor import Predictor, filler_classes
from pronoun_repair.wmt16.score import score_classes
from pronoun_repair.wmt16.syntax import Parser, Sentence, Tokens
from pronoun_repair.wmt16.task import DIRECTIONS, DirectionName, Language, TaskLine
from pronoun_repair.wmt16.task_file import write_task_file
from pronoun_repair.wmt16.training.build import build_lines
from pronoun_repair.wmt16.training.examples import Example, encoder_sample, examples_of
from pronoun_repair.wmt16.training.parallel import AlignedLine, read_aligned
from pronoun_repair.wmt16.training.search import Model, fit, predicted, search
from pronoun_repair.wmt16.training.target_lm import build_target_lm, choose_fillers, held_out_scores
from pronoun_repair.wmt16.training.train import LM, save_linear

XLM_R = Encoder(name="FacebookAI/xlm-roberta-base")
# Macro recall and accuracy on the task's dev set, then on its test set.
PAPER = {
    ("en-de", "baseline"): (34.35, 42.81, 38.53, 50.13),
    ("en-de", "weighted"): (45.63, 57.72, 54.37, 64.23),
    ("en-de", "unweighted"): (42.54, 63.51, 51.74, 71.80),
    ("de-en", "baseline"): (36.08, 50.47, 42.15, 53.42),
    ("de-en", "weighted"): (56.47, 68.35, 60.42, 64.18),
    ("de-en", "unweighted"): (51.62, 70.59, 56.83, 65.22),
}
ABLATIONS = ("all", "-src", "-kenlm", "-trg_ante", "-trg_par")


class Cache:
    """Keeps alignments, parses and models' scores. Empty it after a change to what makes them."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.parser: Callable[[Language], Parser] = cache(lambda name: CachedParser(name, self))

    def get(self, name: str, compute: Callable[[], Any]) -> Any:
        path = self.folder / f"{name}.pickle"
        if not path.exists():
            self.put(name, compute())
        return pickle.loads(path.read_bytes())

    def put(self, name: str, value: object) -> None:
        partial = self.folder / "partial"
        partial.write_bytes(pickle.dumps(value))
        partial.replace(self.folder / f"{name}.pickle")

    def extended(self, name: str, known: dict, keys: Iterable, compute: Callable) -> dict:
        """`known`, with what `compute` says of the keys that it lacks."""
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            known.update(compute(new))
            self.put(name, known)
        return known


class CachedParser(Parser):
    def __init__(self, language: Language, store: Cache) -> None:
        super().__init__(language)
        self._store, self._name = store, f"parses-{language}"
        self._parses = store.get(self._name, dict)
        self._genders = store.get("genders", dict)

    def parse(self, lines: Iterable[Tokens]) -> dict[Tokens, Sentence]:
        return self._store.extended(self._name, self._parses, lines, super().parse)

    def genders(self, nouns: Sequence[str]) -> dict[str, str]:
        return self._store.extended("genders", self._genders, nouns, super().genders)


@dataclass
class Split:
    lines: list[TaskLine]
    lm_scores: np.ndarray
    encoder_scores: dict[int, np.ndarray]
    examples: list[Example]

    @property
    def gold(self) -> list[str]:
        return [label for line in self.lines for label in line.classes]

    def without(self, *groups: str) -> list[Example]:
        return [
            Example({name: own for name, own in found.items() if name not in groups}, label)
            for found, label in self.examples
        ]


@dataclass
class Row:
    setting: str
    dev: Classification
    test: Classification
    predictions: list[str]


def split_corpora(data: Path, store: Cache) -> dict[str, list[AlignedLine]]:
    """Every third talk of ted-maruf.dev is for tuning. The aligner reads all the text."""
    files = sorted(path for path in data.glob("de-en/*/*.parquet") if path.stem != "wmt22.mt")
    if not {"ted-maruf.dev", "ted-maruf.test"} <= {path.stem for path in files}:
        raise SystemExit(f"{data} lacks de-en/*/ted-maruf.dev.parquet or ted-maruf.test.parquet.")
    corpora = store.get(
        "aligned", lambda: dict(zip([f.stem for f in files], read_aligned(files), strict=True))
    )
    test, talks = corpora.pop("ted-maruf.test"), corpora.pop("ted-maruf.dev")
    tuning = set(sorted({line.doc_id for line in talks})[1::3])
    rest = [line for lines in corpora.values() for line in lines]
    return {
        "train": rest + [line for line in talks if line.doc_id not in tuning],
        "dev": [line for line in talks if line.doc_id in tuning],
        "test": test,
    }


def prepare(
    corpora: dict[str, list[AlignedLine]], name: DirectionName, store: Cache, encoded: int
) -> tuple[tuple[str, ...], dict[str, Split]]:
    """The fillers and the splits. Leaves the task files and the language model in the cache."""
    direction, folder = DIRECTIONS[name], store.folder / name
    lines = {part: build_lines(found, direction, store.parser) for part, found in corpora.items()}
    for part, found in lines.items():
        write_task_file(folder / f"{part}.data", found)
    key = hashlib.sha256((folder / "train.data").read_bytes()).hexdigest()[:12]
    fillers = choose_fillers(lines["train"], direction)

    def build_lms() -> np.ndarray:
        build_target_lm(lines["train"], folder / LM)
        return held_out_scores(lines["train"], fillers)

    training_scores = store.get(f"lm-{key}", build_lms)
    lm = GapLm(folder / LM, fillers)
    cases = {part: find_cases(found, direction, store.parser) for part, found in lines.items()}
    encode = cached_encoder(f"encoder-{key}", store, fillers, cases["train"])
    splits = {}
    for part, found in lines.items():
        lm_scores = training_scores if part == "train" else lm.scores(found)
        read = encoder_sample(len(lm_scores), encoded if part == "train" else len(lm_scores))
        rows = dict(zip(read, encode([cases[part][n] for n in read]), strict=True))
        examples = examples_of(found, cases[part], direction, fillers, lm_scores, rows)
        splits[part] = Split(found, lm_scores, rows, examples)
    return fillers, splits


def cached_encoder(
    name: str, store: Cache, fillers: Sequence[str], training: Sequence[Case]
) -> Callable[[Sequence[Case]], list[np.ndarray]]:
    folder = ensure_encoder(XLM_R)
    prompter, known = GapPrompter(folder), store.get(name, dict)

    @cache
    def encoder() -> GapEncoder:
        sample = [training[n] for n in encoder_sample(len(training), 24)]
        return GapEncoder(folder, fillers, measure_channels(folder, sample))

    def encode(cases: Sequence[Case]) -> list[np.ndarray]:
        keys = [repr(prompter.prompt(case)) for case in cases]
        by_key = dict(zip(keys, cases, strict=True))

        def compute(new: list[str]) -> Iterable:
            return zip(new, encoder().scores([by_key[key] for key in new]), strict=True)

        store.extended(name, known, keys, compute)
        return [known[key] for key in keys]

    return encode


def measure(
    name: DirectionName, splits: dict[str, Split]
) -> tuple[dict[str, Row], dict[str, list[Classification]], Model]:
    """The table's rows, the ablations of both linear systems, and the weighted model."""
    direction, (train, dev, test) = DIRECTIONS[name], splits.values()

    def row(setting: str, predict: Callable[[Split], list[str]]) -> Row:
        found = predict(test)
        return Row(
            setting, score_classes(dev.gold, predict(dev)), score_classes(test.gold, found), found
        )

    def linear(weighted: bool, *dropped: str) -> tuple[Model, Row]:
        model, _ = search(train.without(*dropped), dev.without(*dropped), direction, weighted)
        setting = "passes {passes}, L1 {l1:g}, L2 {l2:g}".format_map(vars(model.settings))
        return model, row(setting, lambda s: predicted(model, s.without(*dropped), direction))

    rows = {"baseline": row("", lambda split: filler_classes(split.lm_scores, direction))}
    models, ablations = {}, {}
    for system in ("weighted", "unweighted"):
        models[system], rows[system] = linear(system == "weighted", "encoder")
        ablations[system] = [rows[system].test]
        for ablation in ABLATIONS[1:]:
            dropped = "encoder", ablation[1:]
            model = fit(train.without(*dropped), direction, models[system].settings)
            found = predicted(model, test.without(*dropped), direction)
            ablations[system].append(score_classes(test.gold, found))
    rows["XLM-R alone"] = row(
        "", lambda split: filler_classes(np.array([*split.encoder_scores.values()]), direction)
    )
    rows["weighted + XLM-R"] = linear(True)[1]
    return rows, ablations, models["weighted"]


def prediction_rate(
    name: DirectionName, fillers: tuple[str, ...], model: Model, test: Split, row: Row, store: Cache
) -> float:
    """Placeholders for each second of CPU time, through a loaded pack, with the parses at hand."""
    pack = store.folder / name / "pack"
    pack.mkdir(exist_ok=True)
    shutil.copyfile(pack.parent / LM, pack / LM)
    save_linear(model, pack)
    manifest = TaskManifest(
        task="wmt16", classifier="linear", direction=name, fillers=fillers, lm=LM
    )
    (pack / MANIFEST).write_text(manifest.model_dump_json(indent=2), "utf-8")
    predictor, seconds = Predictor(pack, store.parser), []
    for _ in range(3):
        start = time.process_time()
        lines = predictor.predict(test.lines)
        seconds.append(time.process_time() - start)
        assert [label for line in lines for label in line.classes] == row.predictions
    return len(row.predictions) / float(np.median(seconds))


def intervals(test: Split, system: Row, baseline: Row) -> list[str]:
    """Macro recall and its margin over the baseline, with 95% intervals from resampling talks."""
    gold = np.array(test.gold)
    ids = [line.doc_id for line in test.lines for _ in line.classes]
    talks, classes = (np.unique(values, return_inverse=True)[1] for values in (ids, gold))
    rng, size = np.random.default_rng(0), talks.max() + 1
    draws = np.vstack([np.ones(size), rng.multinomial(size, np.ones(size) / size, 1000)])[:, talks]
    member = np.eye(classes.max() + 1)[classes]

    def recalls(row: Row) -> np.ndarray:
        right = member * (np.array(row.predictions) == gold)[:, None]
        with np.errstate(invalid="ignore"):
            return 100 * np.nanmean((draws @ right) / (draws @ member), 1)

    return [
        "{:.1f} ({:.1f} to {:.1f})".format(values[0], *np.quantile(values[1:], [0.025, 0.975]))
        for values in (recalls(system), recalls(system) - recalls(baseline))
    ]


def both(scores: Classification) -> str:
    return f"{100 * scores.macro_recall:.2f} / {100 * scores.accuracy:.2f}"


def paper_cells(name: str, system: str) -> list[str]:
    figures = PAPER.get((name, system))
    return [f"{figures[n]:.2f} / {figures[n + 1]:.2f}" if figures else "" for n in (0, 2)]


def plot(ablations: dict, shares: dict[str, Counter], path: Path) -> None:
    figure, panels = plt.subplots(2, 2, figsize=(11, 8), sharey=True, layout="constrained")
    for row, (name, systems) in zip(panels, ablations.items(), strict=True):
        for panel, (system, scores) in zip(row, systems.items(), strict=True):
            for label, first in scores[0].classes.items():
                recalls = [100 * found.classes[label].recall for found in scores]
                width = 0.8 + 10 * shares[name][label] / shares[name].total()
                panel.plot(
                    ABLATIONS, recalls, lw=width, alpha=0.7, label=f"{label} ({first.support})"
                )
            macro, accuracy = (
                [100 * s.macro_recall for s in scores],
                [100 * s.accuracy for s in scores],
            )
            panel.plot(ABLATIONS, macro, "k--", label="macro recall")
            panel.plot(ABLATIONS, accuracy, "k:", label="accuracy")
            panel.plot(0, PAPER[name, system][2], "k*", ms=12, label="paper: macro recall")
            panel.plot(0, PAPER[name, system][3], "ko", mfc="white", label="paper: accuracy")
            panel.set(title=f"{name}, {system}", ylim=(-2, 102))
        row[0].set_ylabel("recall, %")
        row[1].legend(title="class (test placeholders)", loc="upper left", bbox_to_anchor=(1, 1))
    figure.suptitle(
        "Feature ablation on ted-maruf.test. A line's width is its class's share of the training "
        "data.\nThe paper's points are from a different test set, that of the WMT16 task."
    )
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds de-en")
    parser.add_argument("--cache", type=Path, required=True, help="keeps work between runs")
    parser.add_argument("--plot", type=Path, help="default: ablation.png in the cache")
    parser.add_argument(
        "--encoder-examples", type=int, default=1800, help="training placeholders that XLM-R reads"
    )
    args = parser.parse_args()
    store = Cache(args.cache)
    corpora = split_corpora(args.data, store)
    sizes, table, summary, ablations, shares = [], [], [], {}, {}
    for name in ("en-de", "de-en"):
        # The cached parses are millions of objects, which the collector would walk over and over.
        gc.disable()
        fillers, splits = prepare(corpora, name, store, args.encoder_examples)
        gc.freeze()
        gc.enable()
        for part, split in splits.items():
            counts = Counter(split.gold)
            classes = ", ".join(f"{c} {counts[c]:,}" for c in DIRECTIONS[name].classes)
            sizes.append([name, part, f"{len(split.lines):,}", f"{counts.total():,}", classes])
        shares[name] = Counter(splits["train"].gold)
        rows, ablations[name], model = measure(name, splits)
        table += [
            [name, system, row.setting, both(row.dev), both(row.test), *paper_cells(name, system)]
            for system, row in rows.items()
        ]
        test, weighted = splits["test"], rows["weighted"]
        recall, margin = intervals(test, weighted, rows["baseline"])
        theirs, their_baseline = PAPER[name, "weighted"][2], PAPER[name, "baseline"][2]
        rate = prediction_rate(name, fillers, model, test, weighted, store)
        summary.append(
            [
                name,
                recall,
                f"{theirs:.1f}",
                margin,
                f"{theirs - their_baseline:.1f}",
                f"{rate:,.0f}",
            ]
        )

    print_table("Data", ["Direction", "Set", "Lines", "Placeholders", "Classes"], sizes)
    print_table(
        "Table 1: macro recall / accuracy. The paper's dev and test sets are different ones",
        ["Direction", "System", "Setting", "Dev", "Test", "Paper's dev", "Paper's test"],
        table,
    )
    print_table(
        "The weighted system on the test set",
        ["Direction", "Macro recall", "Paper's", "Over baseline", "Paper's", "Placeholders/CPU s"],
        summary,
    )
    print_table(
        "Ablation on the test set: macro recall / accuracy",
        ["Direction", "System", *ABLATIONS],
        [
            [name, s, *map(both, found)]
            for name, own in ablations.items()
            for s, found in own.items()
        ],
    )
    plot(ablations, shares, path := args.plot or args.cache / "ablation.png")
    print(f"\nThe plot is in {path}.")


if __name__ == "__main__":
    main()
