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
from pronoun_repair.engine import Repairer
from pronoun_repair.review import apply as review_apply
from pronoun_repair.review import context as review_shards
from pronoun_repair.review import documents_page, reviewed_documents
from pronoun_repair.review.page.reasons import REASONS
from pronoun_repair.review.proposals import Address
from pronoun_repair.schemas.errors import InputError
from pronoun_repair.schemas.records import Line
from pronoun_repair.schemas.review import ReviewLine

from support import ROOT
from support.corpus import SOURCES, TRANSLATIONS
from support.reviews import (
    DOCUMENTS,
    MARKUP,
    decisions_text,
    finish_run,
    page_data,
    repaired,
    report,
    run_arguments,
)
from support.runs import biography, run_command, write


@pytest.fixture(scope="module")
def root(tmp_path_factory, tiny_pack):
    return finish_run(tmp_path_factory.mktemp("reviewed"), tiny_pack)


@pytest.fixture
def folder(root, tmp_path):
    return shutil.copytree(root / "out", tmp_path / "out")


@pytest.fixture
def data(folder, capsys):
    assert report(capsys, folder).status == 0
    return page_data(folder / "_report.html")


@pytest.fixture
def decide(folder, data, tmp_path, capsys):
    """Applies a decision to the first proposal of each named document."""

    def apply(**choices):
        pairs = [(first(data, name), decision) for name, decision in choices.items()]
        (tmp_path / "decisions.json").write_text(decisions_text(data, pairs))
        return report(capsys, folder, "--decisions", tmp_path / "decisions.json")

    return apply


def first(data, document):
    return next(proposal for proposal in data["proposals"] if proposal["document"] == document)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def assert_consistent(run):
    """The text follows from the edits, and the footers and statistics from the rows."""

    def recount(rows):
        edits = [edit for row in rows for edit in row["edits"] if edit["anchor"] is None]
        swaps = Counter(
            (e["from_person"], e["to_person"]) for e in edits if e["outcome"] == "applied"
        )
        return {
            "lines": len(rows),
            "lines_changed": sum(row["repaired"] != row["translation"] for row in rows),
            "proposals": len(edits),
            "decisions": sum(":" in edit["reason"] for edit in edits),
            "edits_applied": swaps.total(),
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


def test_the_page_lists_every_proposal_and_leaves_the_run_as_it_is(folder, capsys):
    before, names = contents(folder), {path.name for path in folder.iterdir()}
    run = report(capsys, folder)
    assert str(folder / "_report.html") in run.out and not run.err
    assert {path.name for path in folder.iterdir()} - {"_lock"} == names - {"_lock"} | {
        "_report.html"
    }
    assert before.items() <= contents(folder).items()
    data = page_data(folder / "_report.html")
    assert data["counts"].items() <= run.stats.items()
    assert data["sample"] is None and len(data["proposals"]) == run.stats["proposals"]
    assert sum(data["histogram"]["applied"]) == run.stats["edits_applied"] == 43
    assert sum(data["histogram"]["dropped"]) == sum(run.stats["edits_dropped"].values()) > 20
    assert MARKUP[:20] not in (folder / "_report.html").read_text()


def test_a_sentence_over_two_shards_is_one_edit_with_its_context(data):
    proposal = first(data, "split")
    assert [data["lines"][index]["text"] for index in proposal["lines"]] == [
        [TRANSLATIONS[0]],
        [["He", "She", data["proposals"].index(proposal)], " learned painting from"],
        [["his", "her", data["proposals"].index(proposal)], " mother."],
    ]
    assert proposal["place"] == "part-2.parquet, row 0"


@pytest.mark.parametrize("doc_scope", ["global", "file"])
def test_neighbours_are_those_of_the_sorted_document(
    tmp_path, tiny_pack, capsys, monkeypatch, doc_scope
):
    rng = random.Random(0)
    rows = [
        {"doc_id": rng.choice(["a", "a", "b", "c", None]), "seq": rng.choice([None, *range(40)])}
        | {"source": "", "translation": str(number)}
        for number in range(300)
    ]
    names = [f"{number}.parquet" for number in (8, 9, 10)]
    for index, name in enumerate(names):
        write(tmp_path / "in" / name, rows[100 * index : 100 * index + 100])
    options = "--model", tiny_pack, "--doc-scope", doc_scope
    assert run_command(capsys, tmp_path / "out", tmp_path / "in", *options).succeeded

    def document(n):
        return rows[n]["doc_id"] or n, doc_scope == "file" and n // 100

    monkeypatch.setattr(review_shards, "_PENDING_ROWS", 10)
    chosen = {Address(names[n // 100], n % 100): n for n in rng.sample(range(300), 25)}
    found = review_shards.Shards(RunFolder(str(tmp_path / "out"))).surroundings(chosen)
    for address, number in chosen.items():
        same = [n for n in range(300) if document(n) == document(number)]
        same.sort(key=lambda n: 99 if rows[n]["seq"] is None else rows[n]["seq"])
        at, around = same.index(number), found[address]
        assert [int(x.line.translation) for x in around.lines] == same[max(at - 3, 0) : at + 4]
        assert around.lines[around.home].address == address
        assert int(around.opening.line.translation) == same[0]


def test_a_sample_is_stated_and_totals_cover_everything(folder, data, decide, capsys):
    def sample(*options):
        run = report(capsys, folder, "--sample", 10, *options)
        page = page_data(folder / "_report.html")
        assert (
            "5 of the 43 edits that the run applied" in page["sample"] and page["sample"] in run.out
        )
        assert Counter(p["outcome"] for p in page["proposals"]) == {"applied": 5, "dropped": 5}
        return page, [(p["file"], p["line"]) for p in page["proposals"]]

    page, places = sample()
    assert all(page[name] == data[name] for name in ("counts", "histogram", "dropped"))
    assert sample("--seed", 1)[1] != places
    applied = next(p for p in page["proposals"] if p["outcome"] == "applied")
    assert decide(**{applied["document"]: "reject"}).status == 0
    assert sample()[1] == places


def test_decisions_apply_across_lines_and_shards(folder, decide, root):
    run = decide(split="reject", weak="accept", plain="accept")
    assert run.succeeded and "Rewrote 2 shards, changing the text of 4 lines." in run.out
    assert repaired(run, "split")[1:] == ["He learned painting from", "his mother."]
    assert repaired(run, "weak")[1:] == ["She learned painting from", "her mother."]
    reasons = {edit["reason"] for edits in run.column("edits") for edit in edits}
    assert {"rejected:cast", "accepted:low_confidence", "confirmed:cast"} < reasons
    assert_consistent(run)
    original = pq.read_table(root / "out")
    assert run.table().schema.equals(original.schema)
    assert run.table().drop(["repaired", "edits"]) == original.drop(["repaired", "edits"])
    assert first(page_data(folder / "_report.html"), "split")["decision"] == "reject"
    assert not (folder / "_parts").exists()

    once = contents(folder)
    assert "already" in decide(split="reject", weak="accept", plain="accept").out
    assert contents(folder) == once


def test_any_series_of_decisions_is_consistent_and_can_be_taken_back(
    folder, data, root, tmp_path, capsys
):
    rng, state = random.Random(0), {}
    for _ in range(4):
        pairs = [
            (p, rng.choice(["reject", "undecided", *["accept"] * (not p["marked"])]))
            for p in rng.sample(data["proposals"], 30)
        ]
        state |= {(p["file"], p["line"], p["edit"]): decision for p, decision in pairs}
        (tmp_path / "d.json").write_text(decisions_text(data, pairs))
        assert_consistent(report(capsys, folder, "--decisions", tmp_path / "d.json"))
        for p in page_data(folder / "_report.html")["proposals"]:
            assert p["decision"] == state.get((p["file"], p["line"], p["edit"]), "undecided")
    run = report(capsys, folder, "--reset")
    assert run.succeeded and run.table() == pq.read_table(root / "out")
    assert run.stats == json.loads((root / "out/_stats.json").read_text())


def test_a_rerun_keeps_decisions_until_the_shard_is_stale(folder, decide, root, tiny_pack, capsys):
    reviewed = decide(split="reject").table()
    assert main(run_arguments(root, folder, tiny_pack)) == 0
    run = report(capsys, folder)
    assert run.table() == reviewed
    assert_consistent(run)

    assert main([*run_arguments(root, folder, tiny_pack), "--left-context", "1"]) == 0
    before = contents(folder)
    run = decide(split="reject")
    assert run.status == 1 and "another run, or part-2.parquet" in run.err
    assert contents(folder) == before and repaired(run, "split")[2] == "her mother."


def test_an_interrupted_apply_is_finished_by_the_next(folder, decide, monkeypatch):
    batches, written = review_apply._revised_batches, []

    def fail_in_second_shard(file, rows):
        yield from batches(file, rows)
        written.append(file.name)
        if len(written) == 2:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(review_apply, "_revised_batches", fail_in_second_shard)
    before = contents(folder)
    run = decide(split="reject")
    assert run.status == 1 and "No space left" in run.err and not (folder / "_SUCCESS").exists()
    assert contents(folder)[written[1]] == before[written[1]]
    assert_consistent(run)
    run = decide(split="reject")
    assert run.succeeded and repaired(run, "split")[1:] == [en for _, en in DOCUMENTS["split"][1:]]
    assert_consistent(run)


def test_a_locked_folder_is_refused(folder, decide):
    with RunFolder(str(folder)).lock():
        run = decide(plain="reject")
    assert run.status == 1 and "writing to" in run.err and run.stats["decisions"] == 0


def entry(**changes):
    return lambda file: file["files"][0]["decisions"][0].update(changes)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.update(format_version=2), "format version 2"),
        (lambda file: file.pop("format"), "not a decisions file"),
        (lambda file: file["files"][0].update(fingerprint="0"), "another run"),
        (lambda file: file["files"][0].update(name="../x.parquet"), "another run"),
        (lambda file: file["files"][0].update(proposals=[]), "subtitles"),
        (lambda file: file["files"].append(file["files"][0]), "twice"),
        (entry(key="0"), "has changed since"),
        (entry(line=10**30), "has changed since"),
        (entry(edit=5), "has changed since"),
        (entry(line=-1), "damaged at files.0.decisions.0.line"),
        (entry(decision="maybe"), "damaged at files.0.decisions.0.decision"),
    ],
)
def test_a_file_that_does_not_fit_changes_nothing(folder, data, tmp_path, capsys, damage, message):
    file = json.loads(decisions_text(data, [(p, "reject") for p in data["proposals"]]))
    damage(file)
    (tmp_path / "d.json").write_text(json.dumps(file))
    before = contents(folder)
    run = report(capsys, folder, "--decisions", tmp_path / "d.json")
    assert run.status == 1 and message in run.err and "d.json" in run.err
    assert contents(folder) == before


def test_a_declined_edit_cannot_be_accepted(decide):
    run = decide(plain="reject", declined="accept")
    assert run.status == 1 and "no wording" in run.err and run.stats["decisions"] == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_applies(folder, data, capsys, encoding):
    text = json.dumps(
        json.loads(decisions_text(data, [(first(data, "plain"), "reject")])), indent=4
    )
    (folder / "_decisions.json").write_text(text, encoding, newline="\r\n")
    assert report(capsys, folder, "--decisions", folder / "_decisions.json").stats["decisions"] == 1


def test_an_incomplete_run_has_a_report_but_takes_no_decisions(folder, decide, capsys):
    (folder / "part-10.parquet").write_bytes(b"PAR1")
    assert "left out: part-10.parquet" in report(capsys, folder).err
    assert "lacks a readable part-10.parquet" in decide(plain="reject").err


def test_wrong_paths_are_named(folder, tmp_path, capsys):
    assert "not the folder of a run" in report(capsys, tmp_path / "typo").err
    assert not (tmp_path / "typo").exists()
    assert "typo.json" in report(capsys, folder, "--decisions", tmp_path / "typo.json").err
    assert "taken for a shard" in report(capsys, folder, "--output", folder / "page.html").err
    assert ".html" in report(capsys, folder, "--output", tmp_path / "corpus.parquet").err
    assert report(capsys, folder, "--output", tmp_path / "new/page.html").status == 0
    assert page_data(tmp_path / "new/page.html")["proposals"]


def test_a_run_without_ids_or_rows(tmp_path, tiny_pack, capsys):
    table = write(tmp_path / "in/life.parquet", biography(doc_id=None, seq=None))
    write(tmp_path / "in/none.parquet", pq.read_table(table)[:0])
    run_command(capsys, tmp_path / "out", tmp_path / "in", "--model", tiny_pack)
    assert report(capsys, tmp_path / "out").status == 0
    data = page_data(tmp_path / "out/_report.html")
    assert [(p["document"], p["line"]) for p in data["proposals"]] == [("life", 1), ("life", 3)]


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
    (tmp_path / "d.json").write_text(decisions_text(data, [(data["proposals"][0], "reject")]))
    assert report(capsys, run.folder, "--decisions", tmp_path / "d.json").succeeded
    assert run.column("repaired") == list(translations)
    assert run.table().schema.equals(schema, check_metadata=True)
    assert main(["evaluate", str(run.folder), "--json", "--no-bleu"]) == 0
    assert json.loads(capsys.readouterr().out)["worse"] == 0


def test_documents_are_reviewed_from_the_file_alone(tiny_pack):
    lines = [Line(*pair) for pair in zip(SOURCES, TRANSLATIONS, strict=True)] + [Line("", None)]
    results = Repairer(tiny_pack).repair([*SOURCES, ""], [*TRANSLATIONS, None])
    shown = [
        ReviewLine(x.source, x.translation, edits=r.edits)
        for x, r in zip(lines, results, strict=True)
    ]
    data = page_data(documents_page({"a.srt": shown, "b.srt": shown[:1]}, title="", command=[]))
    text = decisions_text(data, [(data["proposals"][0], "reject")])

    def review(text, lines):
        return reviewed_documents(text.encode(), "d.json", {"renamed.srt": lines})["renamed.srt"]

    expected = [result.repaired for result in results]
    assert expected[1] != TRANSLATIONS[1] and expected[3] != TRANSLATIONS[3]
    expected[1] = TRANSLATIONS[1]
    assert [line.repaired for line in review(text, lines)] == expected
    assert review(text, lines[:1])[0].repaired == TRANSLATIONS[0]
    for wrong in (text, lines[:-1]), (text.replace('"text": "She"', '"text": "It"'), lines):
        with pytest.raises(InputError, match=r"other text than renamed\.srt"):
            review(*wrong)


def test_a_runs_decisions_are_not_for_documents(data):
    with pytest.raises(InputError, match="run folder"):
        reviewed_documents(decisions_text(data, []).encode(), "d.json", {"a.srt": []})


def test_every_documented_reason_has_plain_words():
    manual = (ROOT / "docs/reference/rewriter.md").read_text()
    reasons = re.findall(
        r"^\| `(\w+)` \|", manual.partition("| Reason |")[2].split("\n\n")[0], re.M
    )
    assert set(reasons) == REASONS.keys() - {"model", "cast", "rejected"}
