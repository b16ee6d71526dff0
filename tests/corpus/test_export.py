"""Each format through `run`, and back out through `export`."""

import csv
import gzip
import json
import os
import shutil
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pronoun_repair.cli.main import main
from pronoun_repair.corpus import storage
from pronoun_repair.corpus.run_folder import folder

from support.corpus import BIOGRAPHY, REFERENCES, SOURCES, TRANSLATIONS
from support.memory_store import OBJECTS
from support.reviews import decisions_text, page_data
from support.runs import biography, run_command, write

pytestmark = pytest.mark.slow

# Out of order unless read as numbers, and also as they lie in the file.
SEQS = ["1", "2", "10", "30", "20"]
SHEET = (
    (
        "Haruko\r\n\r\nDoc ID;Seq;Source;Translation;Reference;Note\r\n"
        + "".join(
            f'007;{n};{a};"{b}";{c};=髙\r\n' for n, (a, b, c) in zip(SEQS, BIOGRAPHY, strict=True)
        )
    )
    .encode("cp932")
    .replace("髙".encode("cp932"), b"\xfb\xfc")
)
PAIRS = [{"en": en, "ja": ja} for ja, en, _ in BIOGRAPHY]
JSONL = "".join(json.dumps({"translation": pair, "id": 1.50}) + "\n" for pair in PAIRS).encode()


def repaired(data):
    return data.replace(b"He was", b"She was").replace(b"He lives", b"She lives")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, tiny_pack):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: run_command(capsys, Path("out"), *arguments, "--model", tiny_pack)


@pytest.fixture
def export(capsys):
    def export(*arguments, status=0):
        assert main(["export", "out", "--output", *arguments]) == status
        return capsys.readouterr().err

    return export


def test_a_spreadsheet(run, export):
    Path("a.csv").write_bytes(SHEET)
    assert "5 lines to repair" in run("a.csv", "--dry-run").out
    assert not Path("out").exists()
    result = run("a.csv")
    assert result.succeeded
    assert result.column("repaired") == REFERENCES
    assert (result.column("doc_id"), result.column("seq")) == (["007"] * 5, SEQS)
    assert "Skipping 1 file" in run("a.csv").err
    assert main(["evaluate", "out", "--no-bleu", "--resamples", "0"]) == 0

    assert "5 cells that a spreadsheet may take for a formula" in export("b.csv")
    assert Path("b.csv").read_bytes() == repaired(SHEET)

    export("sheets", "--format", "csv")
    with open("sheets/a.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["repaired"] for row in rows] == REFERENCES
    assert (rows[1]["translation"], rows[1]["Note"]) == (TRANSLATIONS[1], "'=髙")

    assert "--force" in export("b.csv", status=1)
    assert ".csv, .tsv or .jsonl" in export("b.xlsx", status=1)
    assert "is an input" in export(".", "--force", status=1)
    assert "in the run folder" in export("out/x", status=1)
    assert Path("a.csv").read_bytes() == SHEET

    Path("a.csv").write_bytes(SHEET.replace(b"Haruko\r\n", b""))
    assert "has changed since the run" in export("b.csv", "--force")
    assert "007;2;京都で生まれた。;She was born" in Path("b.csv").read_text()


def test_a_rejected_edit_is_not_exported(run, export):
    Path("a.jsonl").write_bytes(JSONL)
    assert run("a.jsonl").succeeded
    assert main(["report", "out"]) == 0
    data = page_data(Path("out/_report.html"))
    choices = [(data["lines"][3], data["lines"][3]["translation"])]
    Path("decisions.json").write_text(decisions_text(data, choices))
    assert main(["report", "out", "--decisions", "decisions.json"]) == 0
    export("b.jsonl")
    assert Path("b.jsonl").read_bytes() == JSONL.replace(b"He was", b"She was")


def test_in_a_store(capsys, tiny_pack):
    OBJECTS["memory://text/in/a.ja.gz"] = gzip.compress("\n".join(SOURCES).encode())
    OBJECTS["memory://text/in/a.en"] = "\n".join(TRANSLATIONS).encode("utf-16")
    result = run_command(capsys, "memory://text/out", "memory://text/in", "--model", tiny_pack)
    assert result.status == 0
    assert main(["export", "memory://text/out", "--output", "memory://text/fixed"]) == 0
    assert OBJECTS["memory://text/fixed/a.en"] == "\n".join(REFERENCES).encode("utf-16")
    OBJECTS.clear()


def test_a_limit_leaves_the_rest_as_it_was(run, export):
    Path("a.csv").write_bytes(SHEET)
    assert run("a.csv", "--limit", "2").column("repaired") == REFERENCES[:2]
    assert "--limit 2" in export("fixed")
    assert Path("fixed/a.csv").read_bytes() == SHEET.replace(b'"He was', b'"She was')


def test_a_struct_in_parquet_and_json_lines(run, export):
    Path("a.jsonl.gz").write_bytes(gzip.compress(JSONL))
    Path("empty.csv").write_text("source,translation\n")
    write(Path("b.parquet"), {"translation": [*PAIRS, None], "id": [1.5] * 6})
    result = run("a.jsonl.gz", "b.parquet", "empty.csv")
    assert result.succeeded
    assert result.table().column_names == ["translation", "id", "repaired", "edits", "skip_reason"]
    assert result.column("translation") == [*PAIRS, *PAIRS, None]
    assert result.column("repaired") == [*REFERENCES, *REFERENCES, None]
    assert "+ She was born" in result.out
    assert main(["report", "out"]) == 0

    assert "should be a folder" in export("all.csv", status=1)
    export("fixed")
    assert gzip.decompress(Path("fixed/a.jsonl.gz").read_bytes()) == repaired(JSONL)
    assert Path("fixed/empty.csv").read_text() == "source,translation\n"
    pairs = [pair | {"en": en} for pair, en in zip(PAIRS, REFERENCES, strict=True)]
    expected = pa.table({"translation": [*pairs, None], "id": [1.5] * 6})
    assert pq.read_table("fixed/b.parquet") == expected

    Path("a.jsonl.gz").unlink()
    export("moved")
    assert gzip.decompress(Path("moved/a.jsonl.gz").read_bytes()).count(b"She was born") == 1


def test_aligned_text(run, export):
    for name, lines in {"src": SOURCES, "mt": TRANSLATIONS, "ref": REFERENCES}.items():
        Path(f"{name}.txt").write_bytes("\r\n".join(lines).encode())
    arguments = ["mt.txt", "--source-file", "src.txt", "--reference-file", "ref.txt"]
    result = run(*arguments)
    assert result.column("repaired") == result.column("reference") == REFERENCES
    export("fixed.txt")
    assert Path("fixed.txt").read_bytes() == Path("ref.txt").read_bytes()
    assert "is an input" in export("src.txt", "--force", status=1)

    Path("src.txt").write_text("\n".join([*SOURCES[:4], "絵を習った。"]))
    assert run(*arguments).column("source")[4] == "絵を習った。"


def test_parquet_as_itself_and_as_a_new_table(run, export):
    times, lines = pa.array(range(5), pa.timestamp("ns")), pa.array(TRANSLATIONS)
    write(Path("a.parquet"), biography(at=times, translation=lines.dictionary_encode()))
    assert run("a.parquet").succeeded
    export("b.parquet")
    assert pq.read_schema("b.parquet") == pq.read_schema("a.parquet")
    assert pq.read_table("b.parquet")["translation"].to_pylist() == REFERENCES

    export("a.jsonl")
    row = json.loads(Path("a.jsonl").read_text().splitlines()[1])
    assert (row["repaired"], row["edits"][0]["to_person"]) == (REFERENCES[1], "she")
    assert row["at"].endswith(".000000001")


def test_a_folder_that_is_no_run(run, export):
    assert "not the folder of a run" in export("x", status=1)


@pytest.fixture
def two_sheets(run):
    Path("in").mkdir()
    for name in "ab":
        Path(f"in/{name}.csv").write_bytes(SHEET.replace(b"007", name.encode()))
    assert run("in").succeeded


def flip(path, place):
    data = bytearray(Path(path).read_bytes())
    data[place] ^= 1
    Path(path).write_bytes(data)


@pytest.mark.parametrize(
    "harm",
    [os.remove, lambda path: os.truncate(path, 100), lambda path: flip(path, 30)],
    ids=["missing", "cut", "flipped"],
)
def test_a_lost_shard_fails_the_export_and_is_made_again(two_sheets, run, export, harm):
    whole = Path("out/a.parquet").read_bytes()
    harm("out/a.parquet")
    assert "incomplete, since it lacks a.parquet" in export("fixed", status=1)
    assert os.listdir("fixed") == ["b.csv"]
    assert "should be a folder" in export("b.csv", status=1)

    assert "5 lines in a.parquet (its shard is missing or damaged)" in run("in").err
    assert Path("out/a.parquet").read_bytes() == whole
    export("fixed", "--force")


def test_no_flipped_byte_goes_unnoticed(two_sheets):
    out = folder.RunFolder(os.path.abspath("out"))
    os.remove("out/b.parquet")
    for place in range(0, os.path.getsize("out/a.parquet"), 23):
        flip("out/a.parquet", place)
        footers = out.footers()
        assert out.damaged(footers) == list(footers)
        flip("out/a.parquet", place)
    assert not out.damaged(out.footers())


def test_a_shard_is_not_read_again_while_it_is_untouched(two_sheets, run, monkeypatch):
    monkeypatch.setattr(storage, "_TICK_NANOSECONDS", 0)
    run("in")
    with monkeypatch.context() as patch:
        patch.delattr(folder, "has_checksum")
        assert "Skipping 2 files" in run("in").err
    flip("out/b.parquet", 30)
    assert "b.parquet (its shard is missing or damaged)" in run("in").err


def test_a_run_with_a_failed_file_fails_the_export(two_sheets, run, export):
    Path("in/c.csv").write_text('source,translation\na,"b\n')
    assert run("in").status == 1
    assert "incomplete" in export("fixed", status=1)
    assert sorted(os.listdir("fixed")) == ["a.csv", "b.csv"]


def test_an_input_that_has_moved(two_sheets, run, export):
    before = Path("in/a.csv").read_bytes()
    os.rename("in", "moved")
    assert "is an input of the run, which has moved" in export("moved", "--force", status=1)
    again = run("moved")
    assert "Skipping 2 files" in again.err
    assert again.manifest["shards"]["a.parquet"]["input"].endswith("moved/a.csv")
    assert "is an input" in export("moved", "--force", status=1)
    assert Path("moved/a.csv").read_bytes() == before
    assert "has changed" not in export("fixed")
    assert Path("fixed/a.csv").read_bytes() == repaired(before)


def test_aligned_files_that_have_moved(run, export):
    Path("in").mkdir()
    for name, lines in {"ja": SOURCES, "en": TRANSLATIONS}.items():
        Path(f"in/a.{name}").write_bytes("\r\n".join(lines).encode())
    run("in")
    shutil.move("in", "moved")
    run("moved")
    assert "is an input" in export("moved/a.ja", "--force", status=1)
    os.remove("moved/a.ja")
    export("b.en")
    assert Path("b.en").read_bytes() == "\r\n".join(REFERENCES).encode()


def test_a_name_never_belies_the_content(run, export):
    write(Path("a.parquet"), biography())
    run("a.parquet")
    for name in ["r.json", "r.txt", "r.srt", "r.dat", "r.parquet.gz"]:
        assert "can't be exported" in export(name, status=1)
    assert "End the name in .csv" in export("r.jsonl", "--format", "csv", status=1)
    assert not list(Path().glob("r.*"))
    export("r.ndjson")
    assert json.loads(Path("r.ndjson").read_bytes().splitlines()[1])["repaired"] == REFERENCES[1]


def test_json_lines_have_only_numbers_that_json_has(run, export):
    odd = [float("inf"), float("-inf"), float("nan"), 1.5, None]
    write(Path("a.parquet"), biography(x=odd, deep=[{"all": odd}] * 5))
    run("a.parquet")
    export("r.jsonl")
    rows = [json.loads(line) for line in Path("r.jsonl").read_bytes().splitlines()]
    assert [row["x"] for row in rows] == rows[0]["deep"]["all"] == [None, None, None, 1.5, None]


@pytest.mark.parametrize("buffering", [1, -1])
def test_the_work_is_done_though_nobody_reads_the_output(two_sheets, tiny_pack, buffering):
    for command in [
        ["run", "in", "--output", "out", "--force", "--model", str(tiny_pack)],
        ["export", "out", "--output", "fixed"],
    ]:
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "w", buffering) as closed, pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "stdout", closed)
            patch.setattr(sys, "stderr", closed)
            assert main(command) == 0
    assert sorted(os.listdir("fixed")) == ["a.csv", "b.csv"]
