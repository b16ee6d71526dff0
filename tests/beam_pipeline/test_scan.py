"""What the launcher makes of its inputs together: the order of lines, and common columns."""

import json
import random
from pathlib import Path

import pytest

from pronoun_repair.beam_pipeline.planning.messages import input_notes
from pronoun_repair.beam_pipeline.planning.scan import scan_corpus
from pronoun_repair.beam_pipeline.planning.scan_cache import ScanCache
from pronoun_repair.corpus import rows as source
from pronoun_repair.corpus import storage
from pronoun_repair.corpus.inputs import find_inputs
from pronoun_repair.corpus.run_folder.folder import RunFolder
from pronoun_repair.schemas.errors import InputError

from support.corpus import REFERENCES, SOURCES, TRANSLATIONS
from support.runs import biography, run_command, write

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def scanned():
    found = find_inputs(["in"], "/no-such-output")
    corpus = scan_corpus(found.paths, ScanCache(RunFolder("out"), found), {}, "global", None)
    return corpus, "\n".join(input_notes(found, corpus))


def ordered(*files, ids=None):
    """Each file is a list of seq values. Returns them in the run's order, and the notes."""
    for number, seqs in enumerate(files):
        rows = [f"{i}\t{seq}\tあ\t'{seq}\n" for i, seq in zip(ids or "a" * 99, seqs, strict=False)]
        Path(f"in/{number}.tsv").write_bytes(
            "".join(["doc_id\tseq\tsource\ttranslation\n", *rows]).encode()
        )
    corpus, notes = scanned()
    rows = [
        row
        for scan in corpus.scans
        for row in source.read_rows(scan.file, corpus.columns, [range(scan.file.rows)]).values()
    ]
    return [row.line.translation[1:] for row in sorted(rows, key=lambda row: row.seq)], notes


def json_lines(name, *rows):
    Path("in", name).write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.mark.parametrize(
    "seqs",
    [
        ["-1", "1.5", " 2", "１０", ""],
        ["0.125", "0.25", "0.5", "1", "1.05", "1.123456"],
        ["1.1", "1.2", "1.9", "1.10", "1.11", "2", "2.1"],
        ["1.2", "1.2.9", "1.2.10", "1.11.1"],
        ["1-9", "1-10", "2-1"],
        ["1_9", "1_10", "2_1"],
        ["999", "1,000", "12,345"],
        ["1,25", "1,5", "2"],
        ["9:59", "10:00.5", "0:10:01,250", "1:00:00"],
        ["00:59:59:29", "01:00:00:02", "01:00:00;10", "01;00;01;00"],
        ["12:30 AM", "9:59 AM", "12:01 PM", "1:00:30 pm"],
        ["2024-01-02", "2024-01-02 09:00", "2024-01-02T19:00+09:00"],
        ["2024/1/5", "2024/1/5 9:00", "2024/1/5 10:00", "2024/1/10 8:00", "2024/10/1"],
        ["2024-1-5 9:00", "2024-01-05 10:00", "2024.1.6 8:00"],
        ["1/5/2024 9:00 AM", "1/5/2024 1:00 PM", "1/13/2024", "2/1/2024"],
        ["05.01.2024 10:00", "13.01.2024 09:00", "01.02.2024 08:00"],
        ["5-Jan-24", "Jan 6, 2024", "1 February 2024"],
        ["2024年1月5日(金) 午前9:00", "2024年1月5日 午後1時00分", "2024年10月1日"],
    ],
)
def test_a_seq_that_is_text_orders_by_value(seqs):
    found, notes = ordered(seqs)
    assert (found, "warning" in notes) == (seqs, False)
    shuffled = random.Random(0).sample(seqs[:-1], len(seqs) - 1)
    assert ordered([seqs[-1], *shuffled])[0] == seqs


@pytest.mark.parametrize(
    "seqs",
    [
        ["1.9", "1.11"],
        ["1.11", "1.9"],
        ["2/1/2024", "1/2/2024"],
        ["1/2/2024", "2/1/2024"],
        ["24/1/30", "24/1/31", "24/2/1"],
    ],
)
def test_the_files_own_order_settles_a_doubt(seqs):
    assert ordered(seqs)[0] == seqs


@pytest.mark.parametrize(
    "files",
    [
        (["1.8", "1.9"], ["1.10", "1.11"]),
        (["1.1", "1.5"], ["1.9", "1.12"]),
        (["12/1/2024"], ["13/1/2024", "1/2/2024"]),
    ],
)
def test_one_file_settles_a_doubt_for_another(files):
    assert ordered(*files)[0] == [*files[0], *files[1]]


@pytest.mark.parametrize(
    ("seqs", "message"),
    [
        (["1", "n/a"], "Row 2 of .*0.tsv has 'n/a' in the column 'seq', which is no number"),
        (["1", "2024/13/45"], "Row 2 .* is no number"),
        (["13/1/2024", "1/13/2024"], "Row 2 .* not written like those above"),
        (["2/1/2024", "1/2/2024", "3/1/2024"], "Row 1 .* month first or day first"),
    ],
)
def test_a_seq_that_is_wrong_or_doubtful_is_refused(seqs, message):
    with pytest.raises(InputError, match=message):
        ordered(seqs)


@pytest.mark.parametrize("batch_rows", [1, 2, 4096])
@pytest.mark.parametrize(("ids", "row"), [("aaaaaa", 3), ("aabbaa", 5)])
def test_a_seq_that_starts_again_keeps_file_order(monkeypatch, batch_rows, ids, row):
    monkeypatch.setattr("pronoun_repair.corpus.formats.reader._STEP_ROWS", batch_rows)
    seqs = ["1", "2"] * 3
    found, notes = ordered(seqs, ids=ids)
    assert found == seqs
    assert f"warning: The seq starts again within a document at row {row} of" in notes


def test_any_other_step_back_is_sorted_with_a_warning():
    found, notes = ordered(["0:05", "0:09", "0:03", "0:07"])
    assert found == ["0:03", "0:05", "0:07", "0:09"]
    assert "warning: The seq goes back within a document at row 3 of" in notes


def test_a_garbled_file_among_sound_ones_is_refused():
    write(Path("in/a.parquet"), biography())
    write(Path("in/b.parquet"), biography("b", source=[ascii(line) for line in SOURCES]))
    with pytest.raises(InputError, match=r"b\.parquet is written in escape codes"):
        scanned()


def test_json_lines_files_share_their_columns(capsys, tiny_pack, monkeypatch):
    def run():
        return run_command(capsys, Path("out"), "in", "--model", tiny_pack)

    monkeypatch.setattr(storage, "_TICK_NANOSECONDS", 0)
    rows = [{"source": a, "translation": b} for a, b in zip(SOURCES, TRANSLATIONS, strict=True)]
    json_lines("a.jsonl", *(row | {"seq": n, "n": None, "m": {}} for n, row in enumerate(rows)))
    assert run().succeeded
    more = {"speaker": "x", "n": 1, "m": {"k": True}}
    json_lines("b.jsonl", *(row | more | {"seq": n + 0.5} for n, row in enumerate(rows)))
    result = run()
    assert result.column("repaired") == REFERENCES * 2
    assert result.table().select(["seq", "n", "m", "speaker"]).to_pylist()[4:6] == [
        {"seq": 4, "n": None, "m": {"k": None}, "speaker": None},
        {"seq": 0.5, "n": 1, "m": {"k": True}, "speaker": "x"},
    ]
    assert "Skipping 2 files" in run().err

    json_lines("c.jsonl", {"source": "あ", "translaton": "Ah"})
    assert "c.jsonl has no column 'translation'" in run().err
