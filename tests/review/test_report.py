import json
import random
import re
import shutil
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pronoun_repair.cli.main import main
from pronoun_repair.corpus.run_folder.folder import RunFolder
from pronoun_repair.review import apply as review_apply
from pronoun_repair.review.page.reasons import REASONS

from support import ROOT
from support.corpus import SOURCES, TRANSLATIONS
from support.reviews import (
    DOCUMENTS,
    MARKUP,
    csv_rows,
    decisions_text,
    finish_run,
    line_of,
    page_data,
    repaired,
    report,
    run_arguments,
)
from support.runs import Run, biography, run_command, write

pytestmark = pytest.mark.slow

HE, SHE = ["He learned painting from", "his mother."], ["She learned painting from", "her mother."]


@pytest.fixture(scope="module")
def root(tmp_path_factory, tiny_pack):
    root = finish_run(tmp_path_factory.mktemp("reviewed"), tiny_pack)
    assert main(["report", str(root / "out")]) == 0
    return root


@pytest.fixture
def folder(root, tmp_path):
    return shutil.copytree(root / "out", tmp_path / "out")


@pytest.fixture
def data(root):
    return page_data(root / "out/_report.html")


@pytest.fixture
def decide(folder, data, tmp_path, capsys):
    """Gives the lines of each named document, from its second, these wordings."""

    def apply(*flags, by="", day=1, **documents):
        choices = [
            (line_of(data, name, number), text)
            for name, texts in documents.items()
            for number, text in enumerate(texts, 1)
        ]
        (tmp_path / "decisions.json").write_text(decisions_text(data, choices, by, day))
        return report(capsys, folder, "--decisions", tmp_path / "decisions.json", *flags)

    return apply


@pytest.fixture
def rerun(root, folder, tiny_pack, capsys):
    def run(*flags):
        status = main([*run_arguments(root, folder, tiny_pack), *flags])
        return Run(status, *capsys.readouterr(), folder)

    return run


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def assert_consistent(run):
    """The text follows from the edits, and the footers and statistics from the rows."""

    def recount(rows):
        edits = [edit for row in rows for edit in row["edits"] if edit["anchor"] is None]
        swaps = Counter(
            (e["from_person"], e["to_person"])
            for e in edits
            if e["outcome"] == "applied" and e["to_person"]
        )
        return {
            "lines": len(rows),
            "lines_changed": sum(row["repaired"] != row["translation"] for row in rows),
            "proposals": len(edits),
            "decisions": sum(":" in e["reason"] or e["reason"] == "reviewer" for e in edits),
            "edits_applied": sum(edit["outcome"] == "applied" for edit in edits),
            "edits_dropped": Counter(e["reason"] for e in edits if e["outcome"] == "dropped"),
            "pronouns": {a: {d: n for (c, d), n in swaps.items() if c == a} for a, _ in swaps},
        }

    for row in run.table().to_pylist():
        text = row["translation"]
        splices = [s for e in row["edits"] if e["outcome"] == "applied" for s in e["splices"]]
        for splice in sorted(splices, key=lambda splice: -splice["start"]):
            text = text[: splice["start"]] + splice["text"] + text[splice["end"] :]
        assert row["repaired"] == text
    assert recount(run.table().to_pylist()).items() <= run.stats.items()
    for shard in run.folder.glob("*.parquet"):
        footer = json.loads(pq.read_metadata(shard).metadata[b"pronoun_repair"])
        assert recount(pq.read_table(shard).to_pylist()).items() <= footer["counts"].items()


def test_the_page_has_every_line_and_leaves_the_run_as_it_is(folder, capsys):
    (folder / "_report.html").unlink()
    before, names = contents(folder), {path.name for path in folder.iterdir()}
    run = report(capsys, folder)
    assert str(folder / "_report.html") in run.out and not run.err
    assert {path.name for path in folder.iterdir()} - names - {"_lock"} == {"_report.html"}
    assert before.items() <= contents(folder).items()
    data = page_data(folder / "_report.html")
    assert data["counts"].items() <= run.stats.items()
    assert data["sample"] is None and len(data["lines"]) == run.stats["lines"]
    assert sum(data["histogram"]["applied"]) == run.stats["edits_applied"] == 43
    assert sum(data["histogram"]["dropped"]) == sum(run.stats["edits_dropped"].values()) > 20
    assert MARKUP[:20] not in (folder / "_report.html").read_text()


@pytest.mark.parametrize("doc_scope", ["global", "file"])
def test_documents_are_whole_and_in_order(tmp_path, tiny_pack, capsys, doc_scope):
    rng = random.Random(0)
    rows = [
        {"doc_id": rng.choice(["a", "a", "b", "c", None]), "seq": rng.choice([None, *range(40)])}
        | {"source": "", "translation": str(number)}
        for number in range(300)
    ]
    for index in range(3):
        write(tmp_path / f"in/{8 + index}.parquet", rows[100 * index : 100 * index + 100])
    options = "--model", tiny_pack, "--doc-scope", doc_scope
    assert run_command(capsys, tmp_path / "out", tmp_path / "in", *options).succeeded
    assert report(capsys, tmp_path / "out").status == 0

    expected, shown = {}, {}
    for n in sorted(range(300), key=lambda n: 99 if rows[n]["seq"] is None else rows[n]["seq"]):
        key = rows[n]["doc_id"] or n, doc_scope == "file" and n // 100
        expected.setdefault(key, []).append(n)
    for line in page_data(tmp_path / "out/_report.html")["lines"]:
        shown.setdefault(line["document"], []).append(int(line["translation"]))
    assert sorted(shown.values()) == sorted(expected.values())


def test_a_sample_is_of_whole_documents_and_is_stated(folder, data, decide, capsys):
    def lengths(page):
        return Counter(page["documents"][line["document"]] for line in page["lines"])

    def sample(*options):
        run = report(capsys, folder, "--sample", 22, *options)
        page = page_data(folder / "_report.html")
        assert "of the run's 36 documents" in page["sample"] and page["sample"] in run.out
        assert page["counts"].items() <= run.stats.items()
        return lengths(page)

    drawn = sample()
    assert 17 < drawn.total() <= 22 and drawn.items() <= lengths(data).items()
    assert sample("--seed", 1) != drawn
    assert sample("--document", "talk", "--document", "split") == {"talk": 2, "split": 3}
    assert sample("--document", "plain", "--sample", 3, "--seed", 1) == {"plain": 2}
    assert "no document 'typo'" in report(capsys, folder, "--document", "typo").err
    assert decide(**{next(iter(drawn)): ["Mine."]}).succeeded
    assert sample() == drawn


def test_decisions_apply_across_lines_and_shards(folder, decide, root):
    choices = {"split": HE, "weak": SHE, "plain": ["She was born in Kyoto.", "𠮷 sold well."]}
    run = decide(**choices)
    assert run.succeeded and "Rewrote 2 shards, changing the text of 5 lines." in run.out
    assert all(repaired(run, name)[1:3] == texts for name, texts in choices.items())
    reasons = {edit["reason"] for edits in run.column("edits") for edit in edits}
    assert {"rejected:cast", "accepted:low_confidence", "confirmed:cast", "reviewer"} < reasons
    assert_consistent(run)
    original = pq.read_table(root / "out")
    assert run.table().schema.equals(original.schema)
    assert run.table().drop(["repaired", "edits"]) == original.drop(["repaired", "edits"])
    assert line_of(page_data(folder / "_report.html"), "split", 1)["decision"]["text"] == HE[0]
    assert not (folder / "_parts").exists()

    once = contents(folder)
    assert "already" in decide(**choices).out
    assert contents(folder) == once


def test_any_series_of_decisions_is_consistent_and_can_be_taken_back(
    folder, data, root, tmp_path, capsys
):
    rng, state = random.Random(0), {}
    lines = [line for line in data["lines"] if "id" in line]
    for day in range(1, 5):
        choices = []
        for line in rng.sample(lines, 60):
            text = line["translation"]
            retyped = " ".join(rng.sample([*text.split(), "𠮷", "so"], 3))
            choices.append((line, rng.choice([text, line.get("suggested"), retyped, None])))
        state |= {(line["file"], line["anchor"]["places"][0]): text for line, text in choices}
        (tmp_path / "d.json").write_text(decisions_text(data, choices, day=day))
        assert_consistent(run := report(capsys, folder, "--decisions", tmp_path / "d.json"))
        for (name, row), text in state.items():
            undecided = pq.read_table(root / "out" / name)["repaired"][row].as_py()
            assert run.column("repaired", name)[row] == (text or undecided)
    run = report(capsys, folder, "--reset")
    assert run.succeeded and run.table() == pq.read_table(root / "out")
    assert run.stats == json.loads((root / "out/_stats.json").read_text())


def test_the_newer_of_two_decisions_wins_in_any_order_and_that_is_said(decide):
    decide(by="Ana", day=2, plain=["Ana's."])
    run = decide(by="Ben", day=1, plain=["Ben's.", "Ben's too."])
    assert repaired(run, "plain")[1:3] == ["Ana's.", "Ben's too."]
    assert """"Ana's." (Ana) is newer than "Ben's." (Ben)""" in run.err
    run = decide(by="Ben", day=3, plain=["Ben's."])
    assert repaired(run, "plain")[1] == "Ben's." and "(Ben) replaced" in run.err


@pytest.mark.parametrize("cause", ["nothing", "a setting", "a lost shard"])
def test_another_run_keeps_decisions(folder, decide, rerun, cause):
    reviewed = decide(split=HE, weak=["Mine", "too."]).table()
    if cause == "a lost shard":
        (folder / "part-10.parquet").unlink()
    run = rerun(*["--left-context", "1"] * (cause == "a setting"))
    assert run.succeeded and run.table()["repaired"] == reviewed["repaired"]
    assert_consistent(run)


def test_a_folder_reviewed_before_there_were_records_keeps_what_it_can(folder, decide, rerun):
    decide(plain=[TRANSLATIONS[1]], weak=SHE)
    for name in "_review.json", "part-10.parquet":
        (folder / name).unlink()
    run = rerun("--force")
    assert "1 decision went with a missing or damaged shard" in run.err
    assert run.succeeded and repaired(run, "plain")[1] == TRANSLATIONS[1]


def test_decisions_follow_their_lines_when_the_input_changes(tmp_path, tiny_pack, capsys):
    def repair(*rows):
        table = [{"source": SOURCES[n], "translation": text} for n, text in rows]
        path = write(tmp_path / "life.parquet", table)
        return run_command(capsys, tmp_path / "out", path, "--model", tiny_pack)

    rows = list(enumerate(TRANSLATIONS))
    report(capsys, repair(*rows).folder)
    data = page_data(tmp_path / "out/_report.html")
    choices = [(data["lines"][2], "Praised."), (data["lines"][3], TRANSLATIONS[3])]
    (tmp_path / "d.json").write_text(decisions_text(data, choices))
    report(capsys, tmp_path / "out", "--decisions", tmp_path / "d.json")

    run = repair(rows[0], (2, "A new line."), rows[1], (2, "They sold."), *rows[3:])
    assert run.column("repaired")[4] == TRANSLATIONS[3] and "Praised." not in run.column("repaired")
    assert "left out 1 decision" in run.err and TRANSLATIONS[2] in run.err
    assert repair(*rows).column("repaired")[2:4] == ["Praised.", TRANSLATIONS[3]]


@pytest.mark.parametrize("finisher", ["report", "run"])
def test_an_interrupted_apply_is_finished_by_the_next_command(
    folder, decide, rerun, monkeypatch, finisher
):
    batches, written = review_apply._revised_batches, []

    def fail_in_second_shard(file, rows):
        yield from batches(file, rows)
        written.append(file.name)
        if len(written) == 2:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(review_apply, "_revised_batches", fail_in_second_shard)
    before = contents(folder)
    run = decide(split=HE)
    assert run.status == 1 and "No space left" in run.err and not (folder / "_SUCCESS").exists()
    assert contents(folder)[written[1]] == before[written[1]]
    assert_consistent(run)
    run = decide(split=HE) if finisher == "report" else rerun()
    assert run.succeeded and repaired(run, "split")[1:] == HE
    assert_consistent(run)


def test_the_changes_are_listed_with_who_decided(decide, tmp_path):
    run = decide("--changes", tmp_path / "list.csv", by="Ana", plain=["=1+1"], split=HE)
    head, *rows = csv_rows(tmp_path / "list.csv")
    assert head == ["file", "document", "row", "source", "before", "after", "decided by"]
    assert len(rows) == run.stats["lines_changed"]
    assert [row[2:] for row in rows if row[1] == "plain"] == [
        ["3", SOURCES[3], TRANSLATIONS[3], "She lives in Osaka.", "pronoun-repair (cast)"],
        ["5", SOURCES[1], TRANSLATIONS[1], "'=1+1", "Ana"],
    ]


def test_a_locked_folder_is_refused(folder, decide):
    with RunFolder(str(folder)).lock():
        run = decide(split=HE)
    assert run.status == 1 and "writing to" in run.err and run.stats["decisions"] == 0


def entry(**changes):
    return lambda file: file["files"][0]["decisions"][0].update(changes)


REPAIR = {"at": None, "fingerprint": "", "sketch": [], "lines": []}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.update(format_version=3), "format version 3"),
        (lambda file: file.pop("format"), "not a decisions file"),
        (lambda file: file["files"][0].update(name="../x.parquet"), "another run"),
        (lambda file: file["files"][0].update(repair=REPAIR), "subtitles"),
        (entry(text=1), "damaged at files.0.decisions.0.text"),
        (entry(at="noon"), "damaged at files.0.decisions.0.at"),
    ],
)
def test_a_file_that_does_not_fit_changes_nothing(folder, data, tmp_path, capsys, damage, message):
    file = json.loads(decisions_text(data, [(line_of(data, "plain", 1), "Mine.")]))
    damage(file)
    (tmp_path / "d.json").write_text(json.dumps(file))
    before = contents(folder)
    run = report(capsys, folder, "--decisions", tmp_path / "d.json")
    assert run.status == 1 and message in run.err and "d.json" in run.err
    assert contents(folder) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_applies(folder, data, capsys, encoding):
    text = json.dumps(
        json.loads(decisions_text(data, [(line_of(data, "plain", 1), TRANSLATIONS[1])])), indent=4
    )
    (folder / "_decisions.json").write_text(text, encoding, newline="\r\n")
    assert report(capsys, folder, "--decisions", folder / "_decisions.json").stats["decisions"] == 1


def test_an_incomplete_run_has_a_report_but_takes_no_decisions(folder, decide, capsys):
    (folder / "part-10.parquet").write_bytes(b"PAR1")
    assert "left out: part-10.parquet" in report(capsys, folder).err
    assert "lacks a readable part-10.parquet" in decide(split=HE).err


def test_wrong_paths_are_named(folder, tmp_path, capsys):
    assert "not the folder of a run" in report(capsys, tmp_path / "typo").err
    assert not (tmp_path / "typo").exists()
    assert "typo.json" in report(capsys, folder, "--decisions", tmp_path / "typo.json").err
    assert "taken for a shard" in report(capsys, folder, "--output", folder / "page.html").err
    assert ".html" in report(capsys, folder, "--output", tmp_path / "corpus.parquet").err
    assert report(capsys, folder, "--output", tmp_path / "new/page.html").status == 0
    assert page_data(tmp_path / "new/page.html")["lines"]


def test_a_run_without_ids_or_rows(tmp_path, tiny_pack, capsys):
    table = write(tmp_path / "in/life.parquet", biography(doc_id=None, seq=None))
    write(tmp_path / "in/none.parquet", pq.read_table(table)[:0])
    run_command(capsys, tmp_path / "out", tmp_path / "in", "--model", tiny_pack)
    assert report(capsys, tmp_path / "out").status == 0
    data = page_data(tmp_path / "out/_report.html")
    assert data["documents"] == ["life"]
    assert [n for n, line in enumerate(data["lines"]) if "marks" in line] == [1, 3]


@pytest.mark.parametrize("name", ["struct.parquet", "sheet.csv"])
def test_other_inputs_are_reviewed_and_scored(tmp_path, tiny_pack, capsys, name):
    # A spreadsheet shows no space after an id, so these are one document.
    ids, (sources, translations) = ["a", "a", "a "], zip(*DOCUMENTS["split"], strict=True)
    if name == "sheet.csv":
        rows = zip(ids, "123", sources, translations, translations, strict=True)
        lines = ["doc_id,seq,source,translation,reference", *map(",".join, rows)]
        (tmp_path / name).write_text("\n".join(lines), "utf-8")
    else:
        pairs = [{"ja": ja, "en": en} for ja, en in DOCUMENTS["split"]]
        table = pa.table({"translation": pairs, "reference": translations}, metadata={"a": "b"})
        write(tmp_path / name, table)
    run = run_command(capsys, tmp_path / "out", tmp_path / name, "--model", tiny_pack)
    assert run.column("repaired")[2] == "her mother."
    schema = run.table().schema
    report(capsys, run.folder)
    data = page_data(run.folder / "_report.html")
    (tmp_path / "d.json").write_text(decisions_text(data, zip(data["lines"][1:], HE, strict=True)))
    assert report(capsys, run.folder, "--decisions", tmp_path / "d.json").succeeded
    assert run.column("repaired") == list(translations)
    assert run.table().schema.equals(schema, check_metadata=True)
    assert main(["evaluate", str(run.folder), "--json", "--no-bleu"]) == 0
    assert json.loads(capsys.readouterr().out)["worse"] == 0


def test_every_documented_reason_has_plain_words():
    manual = (ROOT / "docs/reference/rewriter.md").read_text()
    reasons = re.findall(
        r"^\| `(\w+)` \|", manual.partition("| Reason |")[2].split("\n\n")[0], re.M
    )
    assert len(reasons) > 10 and set(reasons) <= REASONS.keys()
