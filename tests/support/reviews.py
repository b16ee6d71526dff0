"""Helpers for the tests of reviews."""

import csv
import json

from pronoun_repair.cli.main import main
from pronoun_repair.review.page import render

from support.corpus import SOURCES, TRANSLATIONS
from support.runs import Run, write

MARKUP = "</script><img src=x onerror=document.title='taken'><!-- & $data 𠮷"
OPENING = SOURCES[0], TRANSLATIONS[0]
SPLIT = [OPENING, ("母に絵を習った。", "He learned painting from"), ("母に。", "his mother.")]
DOCUMENTS = {
    "plain": list(zip(SOURCES, TRANSLATIONS, strict=True)),
    "split": SPLIT,
    "weak": SPLIT,
    MARKUP: [OPENING, (MARKUP, MARKUP + "."), (SOURCES[1], "𠮷! <i>He was born in Kyoto.</i>")],
    "declined": [OPENING, (SOURCES[1], "He is my father.")],
    "talk": [("京都に行きたいです。", "I want to go to Kyoto."), (None, None)],
}
COPIES = [f"copy-{number}" for number in range(30)]


def run_arguments(root, folder, pack):
    """The cast's edits are applied, and the model's are all dropped."""
    options = ["--model", pack, "--cast", root / "cast.toml", "--min-confidence", 1]
    return list(map(str, ["run", root / "in", "--output", folder, *options]))


def finish_run(root, pack):
    """Some documents are out of order, and a sentence runs from part-2 into part-10."""
    rows = [
        {"doc_id": name, "seq": seq, "source": source, "translation": translation, "extra": [seq]}
        for name, lines in DOCUMENTS.items()
        for seq, (source, translation) in enumerate(lines)
    ]
    rows += [row | {"doc_id": name} for name in COPIES for row in rows[:5]]
    write(root / "in/part-2.parquet", rows[:7][::-1])
    write(root / "in/part-10.parquet", rows[7:], row_group_size=50)
    declared = json.dumps(["plain", "split", *COPIES[:20]])
    cast = f'[[people]]\nen = "Haruko Morita"\npronouns = "she"\ndoc_id = {declared}\n'
    (root / "cast.toml").write_text(cast)
    assert main(run_arguments(root, root / "out", pack)) == 0
    return root


def report(capsys, folder, *arguments):
    status = main(["report", str(folder), *map(str, arguments)])
    return Run(status, *capsys.readouterr(), folder)


def page_data(path):
    return render.page_data(path.read_bytes())


def line_of(data, document, number):
    index = data["documents"].index(document)
    return [line for line in data["lines"] if line["document"] == index][number]


def decisions_text(data, choices, by="", day=1):
    """What the page would save. `choices` are pairs of one of its lines and a wording or None."""
    files = {name: {"name": name, "decisions": [], "repair": x} for name, x in data["repairs"]}
    for line, text in choices:
        anchor = line["anchor"] | {"source": line.get("source"), "translation": line["translation"]}
        file = files.setdefault(line["file"], {"name": line["file"], "decisions": []})
        at = f"2020-01-{day:02}T12:00:00Z"
        file["decisions"].append({"line": anchor, "text": text, "by": by, "at": at})
    return json.dumps(data["format"] | {"files": list(files.values())})


def csv_rows(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def repaired(run, document):
    rows = [row for row in run.table().to_pylist() if row["doc_id"] == document]
    return [row["repaired"] for row in sorted(rows, key=lambda row: row["seq"])]
