"""Measures how well a pack repairs real and planted errors, and how well it leaves good text.

The sets are a folder that keyed_sets.py wrote: `test`, or `fit` with --cross-validate.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pyarrow.parquet as pq
from harness import SCORE_HEADER, Model, Result, measure, original, print_table, repair, score_cells

from pronoun_repair.engine.judges.cascade.judge import PackJudge
from pronoun_repair.engine.stages import load_editor
from pronoun_repair.evaluation.key_score import KeyedLine, count_line, key_score, read_key
from pronoun_repair.schemas.records import spliced
from pronoun_repair.training.corpus import read_documents

# By the first word of a file's name.
KINDS = {
    "Dialogue": ("chat", "social", "web", "talks"),
    "Scenes": ("scenes",),
    "News": ("news",),
    "Biographies": ("biographies",),
}
Keyed = list[tuple[Result, KeyedLine]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="keeps scores between runs")
    parser.add_argument("--model", default="default")
    parser.add_argument("--cross-validate", action="store_true", help="refit the decision models")
    parser.add_argument("--min-confidence", type=float, nargs="+", default=[None])
    args = parser.parse_args()
    model = Model(args.model, args.cache)
    sets = {path: read_documents(path) for path in sorted(args.sets.glob("*.parquet"))}
    if args.cross_validate:
        model.cross_validate([document for docs in sets.values() for document in docs])
    judged = {path: model.judge(docs, args.cross_validate) for path, docs in sets.items()}
    for threshold in args.min_confidence:
        pack = replace(model.pack, settings=replace(model.pack.settings, min_confidence=threshold))
        editor = load_editor(PackJudge(pack).policy)
        print(f"\n# From a confidence of {pack.min_confidence}")
        report({p.stem: keyed(p, repair(docs, judged[p], editor)) for p, docs in sets.items()})


def keyed(path: Path, results: Sequence[Result]) -> Keyed:
    keys = defaultdict(list)
    for row in pq.read_table(path).sort_by("seq").to_pylist():
        keys[row["doc_id"]].append(read_key(row["key"], row["translation"], str(path)))
    return [
        (r, KeyedLine(r.line.translation, r.repaired.repaired, key, original(r.document)))
        for r in results
        for key in [keys[r.document.doc_id][r.index]]
    ]


def report(sets: dict[str, Keyed]) -> None:
    kinds = {
        kind: [line for name in sets if name.startswith(starts) for line in sets[name]]
        for kind, starts in KINDS.items()
    }
    human = {name: lines for name, lines in sets.items() if name.startswith("human")}
    errors = kinds | {name: lines for name, lines in sets.items() if name not in human}
    header = ("Set", "Lines", "Wrong", "Fixed / spoiled / futile", "right", "net_fixed")
    print_table(
        "By the keys", header, ([name, *key_cells(found)] for name, found in errors.items())
    )
    cells = score_cells(measure(result for result, _ in kinds["Biographies"]))
    print_table("By the references", ("Set", *SCORE_HEADER), [["Biographies", *cells]])
    human["Together"] = [line for lines in human.values() for line in lines]
    rows = []
    for name, lines in human.items():
        changed = sum(line.repaired != line.translation for _, line in lines)
        rows.append([name, f"{changed} of {len(lines):,}", f"{changed / max(len(lines), 1):.2%}"])
    print_table("Human translations", ("Set", "Changed", "Share"), rows)
    bands = list(pairwise((0.5, 0.6, 0.7, 0.8, 0.9, 1.0)))
    print_table(
        "Proposals that are right, each applied alone",
        ("Set", *(f"{low} to {high}" for low, high in bands)),
        ([kind, *reliability(lines, bands)] for kind, lines in kinds.items()),
    )


def key_cells(lines: Keyed) -> list[str]:
    score = key_score(line for _, line in lines)

    def figure(name: str) -> str:
        interval = score.intervals[name]
        span = " ({:.2f} to {:.2f})".format(*interval) if interval else ""
        return f"{getattr(score, name):.2f}{span}"

    counts = f"{score.fixed} / {score.spoiled} / {score.futile}"
    return [f"{len(lines):,}", str(score.wrong), counts, figure("right"), figure("net_fixed")]


def reliability(lines: Keyed, bands: Sequence[tuple[float, float]]) -> Iterator[str]:
    proposals = [
        (edit.confidence, count_line(line._replace(repaired=spliced(text, edit.splices))))
        for result, line in lines
        if (text := line.translation)
        for edit in result.repaired.edits
        if edit.splices and edit.anchor is None
    ]
    for low, high in bands:
        band = [counts for confidence, counts in proposals if low < confidence <= high]
        right = Counter(not (counts["spoiled"] or counts["futile"]) for counts in band)
        yield f"{right[True]} of {len(band)}"


if __name__ == "__main__":
    main()
