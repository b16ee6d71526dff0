"""Scores a language model as the judge on keyed machine translation, through the real `run`.

Other options go to `run`: --judge MODEL with --judge-url or --judge-answers. With neither, the
requests are written into WORK. Without --judge, the key's own verdicts are given to the editor,
which shows what a perfect judge would reach.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import pyarrow.parquet as pq

from pronoun_repair.cli.main import main as command
from pronoun_repair.corpus.run_folder.folder import RunFolder
from pronoun_repair.engine.excerpts import whole
from pronoun_repair.engine.judges.protocol import EditPolicy
from pronoun_repair.engine.slots import find_slots
from pronoun_repair.engine.speech import spoken
from pronoun_repair.engine.stages import load_editor
from pronoun_repair.evaluation.key_score import KeyedLine, KeyEntry, count_line, key_score, read_key
from pronoun_repair.evaluation.tables import format_key_score
from pronoun_repair.schemas.records import Line, Verdict


def rows(path: Path) -> list[dict]:
    return sorted(pq.read_table(path).to_pylist(), key=lambda row: (row["doc_id"], row["seq"]))


def keyed_lines(folder: Path) -> Iterator[KeyedLine]:
    for path in sorted(folder.glob("*.parquet")):
        kind = "news" if path.stem == "news" else "dialogue"
        for row in rows(path):
            key = read_key(row["key"], row["translation"], str(path))
            # Several systems translate one document, under the ids `system/document`.
            document = row["doc_id"].split("/", 1)[-1]
            yield KeyedLine(row["translation"], row["repaired"], key, document, kind)


def score_judge(folders: Sequence[Path], work: Path, flags: list[str]) -> None:
    asks = any(flag.startswith(("--judge-url", "--judge-answers")) for flag in flags)
    for folder in folders:
        output = work / folder.parent.name
        requests = [] if asks else ["--judge-requests", f"{output}.jsonl"]
        if command(["run", str(folder), "--output", str(output), *flags, *requests]) or not asks:
            continue
        stats = RunFolder(str(output)).stats()
        print(format_key_score(key_score(keyed_lines(output)), output.name))
        if usage := stats.judge_all_runs:
            print(f"{usage.requests} requests, {usage.tokens / stats.lines:.0f} tokens a line\n")


def key_verdicts(line: Line, key: Sequence[KeyEntry]) -> list[Verdict]:
    right = {entry.start: entry.persons[0] for entry in key if entry.label == "wrong"}
    slots = find_slots(spoken(line).translation or "")
    return [Verdict(slot, {right.get(slot.start, slot.person): 1.0}) for slot in slots]


def score_editor(files: Sequence[Path]) -> None:
    editor = load_editor(EditPolicy(min_confidence=0.5, joint=True))
    outcomes: Counter[str] = Counter()
    for path in files:
        for _, group in groupby(rows(path), key=lambda row: row["doc_id"]):
            document = list(group)
            lines = [Line(r["source"], r["translation"], r.get("speaker")) for r in document]
            keys = [read_key(r["key"], r["translation"], str(path)) for r in document]
            results = editor.edit(whole(lines), list(map(key_verdicts, lines, keys)))
            for line, key, result in zip(lines, keys, results, strict=True):
                counts = count_line(KeyedLine(line.translation, result.repaired, key))
                if not counts["wrong"]:
                    continue
                if counts["fixed"] == counts["wrong"] and not counts["spoiled"]:
                    outcomes["right"] += 1
                else:
                    same = result.repaired == line.translation
                    outcomes["unchanged" if same else "half changed"] += 1
                    print([edit.reason for edit in result.edits], result.repaired)
    print(f"Of {outcomes.total()} lines with a wrong pronoun: {dict(outcomes)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, help="the folder that holds ja-en/keyed and the like")
    parser.add_argument("--work", type=Path, default=Path("judged"), help="gets the run folders")
    args, flags = parser.parse_known_args()
    folders = sorted(args.data.glob("*/keyed"))
    if flags:
        score_judge(folders, args.work, flags)
    else:
        score_editor([path for folder in folders for path in sorted(folder.glob("*.parquet"))])
