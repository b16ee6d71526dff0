"""The command on good input, with a real pack and Beam's real local runner."""

import random
from datetime import timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pronoun_repair.engine import Repairer
from pronoun_repair.schemas.arrow import edit_from_values
from pronoun_repair.schemas.records import MAX_LINE_CHARS

from support.corpus import REFERENCES, SOURCES, TRANSLATIONS, documents
from support.runs import biography, run_command, write

pytestmark = pytest.mark.slow


@pytest.fixture
def run(capsys, tmp_path, tiny_pack):
    def run(*arguments):
        return run_command(capsys, tmp_path / "out", *arguments, "--model", tiny_pack)

    return run


@pytest.fixture(scope="module")
def rows():
    """Short documents, and a biography long enough to be cut."""
    lines = [0, *[2] * 252, 1, 3, 4, 1, 3, *[2] * 20, 3]
    long = [
        {"doc_id": "long", "seq": seq, "source": SOURCES[n], "translation": TRANSLATIONS[n]}
        for seq, n in enumerate(lines)
    ]
    return [row | {"reference": ""} for row in long] + documents(12, seed=5)


@pytest.fixture(scope="module")
def expected(rows, tiny_pack):
    repairer, found = Repairer(str(tiny_pack)), {}
    for doc_id in {row["doc_id"] for row in rows}:
        document = [row for row in rows if row["doc_id"] == doc_id]
        texts = [[row[column] for row in document] for column in ("source", "translation")]
        found |= {(doc_id, seq): line for seq, line in enumerate(repairer.repair(*texts))}
    assert sum(bool(line.edits) for line in found.values()) > 5
    return found


@pytest.mark.parametrize(
    ("shuffled", "cuts", "options"),
    [
        (False, [], []),
        (False, [3, 254, 255, 290], ["--runner", "DirectRunner"]),
        (True, [], ["--direct_num_workers=2", "--direct_running_mode=multi_threading"]),
        (True, [100, 200], ["--workers", "2"]),
    ],
    ids=["one file", "documents span files", "shuffled, threads", "shuffled files, processes"],
)
def test_the_pipeline_equals_repairer(run, tmp_path, rows, expected, shuffled, cuts, options):
    rows = random.Random(0).sample(rows, len(rows)) if shuffled else rows
    for index, (start, stop) in enumerate(zip([0, *cuts], [*cuts, None], strict=True)):
        write(tmp_path / f"in/{index}.parquet", rows[start:stop], row_group_size=100)
    result = run(tmp_path / "in", *options)

    assert result.succeeded
    for row, found in zip(rows, result.table().to_pylist(), strict=True):
        line = expected[row["doc_id"], row["seq"]]
        assert found.items() >= row.items()
        assert (found["repaired"], found["skip_reason"]) == (line.repaired, line.skip_reason)
        for edit, wanted in zip(found["edits"], line.edits, strict=True):
            assert edit["confidence"] == pytest.approx(wanted.confidence, abs=0.001)
            assert edit_from_values(edit | {"confidence": wanted.confidence}) == wanted
    proposals = [edit for line in expected.values() for edit in line.edits if not edit.anchor]
    stats = result.stats
    assert (stats["documents"], stats["lines"], stats["lines_this_run"]) == (13, *[len(rows)] * 2)
    assert stats["slots"] == sum(line.slots for line in expected.values())
    assert stats["proposals"] == len(proposals)
    assert stats["edits_applied"] + sum(stats["edits_dropped"].values()) == len(proposals)


def test_the_folder_describes_the_run(run, tmp_path):
    write(tmp_path / "in/deep/er.parquet", biography())
    (tmp_path / "in/README.md").write_text("Notes")
    result = run(tmp_path / "in")

    assert result.column("repaired", "deep/er.parquet") == REFERENCES
    assert [path.name for path in result.folder.glob("[!_]*")] == ["deep"]
    assert not (result.folder / "_parts").exists()
    assert result.stats.items() >= {"lines_changed": 2, "change_rate": 0.4, "failures": []}.items()
    assert result.stats["pronouns"] == {"he": {"she": 2}}
    assert result.manifest["format_version"] == result.stats["format_version"] == 2
    assert result.manifest["shards"]["deep/er.parquet"]["input_fingerprint"].startswith("sha256:")
    assert "- He was born in Kyoto.\n  + She was born in Kyoto." in result.out
    assert "README.md" in result.err
    assert "lines/s" in result.err


def test_lines_without_edits_come_back_byte_for_byte(run, tmp_path):
    rng = random.Random(0)
    pieces = [
        "She",
        "it",
        " ",
        "\u00a0",
        "\r\n",
        "\t",
        "e\u0301",
        "’s",
        "\0",
        "<i>",
        "\ufeff",
        "𠮷",
    ]
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 9))) for _ in range(60)]
    write(tmp_path / "in.parquet", {"source": ["あ"] * 60, "translation": texts})
    rows = run(tmp_path / "in.parquet").table().to_pylist()

    kept = [row for row in rows if all(edit["outcome"] == "dropped" for edit in row["edits"])]
    assert len(kept) > 30
    assert all(row["repaired"] == row["translation"] for row in kept)


def test_bad_lines_pass_through_and_cost_no_other(run, tmp_path):
    bad = [None, b"", b" \n", b"He " * MAX_LINE_CHARS, b"He \xff left.", b"He left."]
    translation = pa.array([*map(str.encode, TRANSLATIONS), *bad], pa.binary()).view(pa.string())
    write(
        tmp_path / "in.parquet",
        {"source": [*SOURCES, *"あああああ", None], "translation": translation},
    )
    result = run(tmp_path / "in.parquet")

    assert result.succeeded
    repaired = result.table()["repaired"].cast(pa.binary()).to_pylist()
    assert repaired == [*map(str.encode, REFERENCES), *bad]
    assert result.column("skip_reason")[5:] == [
        "null",
        "empty",
        "empty",
        "too_long",
        "error",
        "null",
    ]
    assert result.stats["skipped"] == {"null": 2, "empty": 2, "too_long": 1, "error": 1}


@pytest.mark.parametrize(
    "changes",
    [
        {"doc_id": pa.array([7] * 5, pa.uint8()), "seq": pa.array(range(5), pa.uint64())},
        {"doc_id": pa.array(["a"] * 5).dictionary_encode(), "speaker": [1, 1, 1, None, 1]},
        {"doc_id": [7.0] * 5, "seq": [0.5, 1.0, 1.0, 2.0, float("nan")]},
        {"seq": [0, 0, 0, None, None], "speaker": pa.nulls(5)},
        {"seq": [timedelta(seconds=n) for n in range(5)]},
        {
            "source": pa.array(SOURCES).dictionary_encode(),
            "translation": pa.array(TRANSLATIONS, pa.large_string()),
            "a.b": [{"tags": ["x", None], "when": timedelta(1)}, None, None, None, None],
            "map": pa.array([[("k", 1)]] * 5, pa.map_(pa.string(), pa.int8())),
            "kinds": pa.array([["x"]] * 5, pa.list_(pa.dictionary(pa.int32(), pa.string()))),
        },
    ],
    ids=["integers", "dictionary", "floats", "seq repeats and ends", "times", "text and nested"],
)
def test_column_types_work_and_stay(run, tmp_path, changes):
    table = pa.table(biography(**changes), metadata={"made by": "a test"})
    path = write(tmp_path / "in.parquet", table, row_group_size=2)
    shard, original = run(path).table(), pq.read_table(path)

    assert shard["repaired"].to_pylist() == REFERENCES
    assert shard.column_names == [*original.column_names, "repaired", "edits", "skip_reason"]
    kept = shard.select(original.column_names)
    assert kept.schema == original.schema
    assert repr(kept.to_pylist()) == repr(original.to_pylist())
    assert shard.schema.metadata[b"made by"] == b"a test"


def test_files_without_rows_get_shards_that_read_with_the_rest(run, tmp_path):
    write(tmp_path / "in/a.parquet", {})
    write(tmp_path / "in/b.parquet", {name: [] for name in biography()})
    write(tmp_path / "in/c.parquet", biography())
    result = run(tmp_path / "in")
    assert result.succeeded
    assert result.stats["shards"] == 3
    assert result.column("repaired") == REFERENCES


def test_an_input_of_no_rows_at_all_succeeds(run, tmp_path):
    result = run(write(tmp_path / "in.parquet", pa.table(biography())[:0]))
    assert result.succeeded
    assert result.column("repaired") == []


def test_flags_name_other_columns(run, tmp_path):
    columns = {
        "film": [1] * 5,
        "at": [4, 3, 2, 1, 0],
        "ja": SOURCES[::-1],
        "en": TRANSLATIONS[::-1],
    }
    flags = "--doc-id-column film --seq-column at --source-column ja --translation-column en"
    result = run(write(tmp_path / "in.parquet", columns), *flags.split())
    assert result.column("repaired") == REFERENCES[::-1]
    assert result.manifest["columns"]["translation"] == "en"


def test_without_ids_each_file_is_a_document_and_the_run_says_so(run, tmp_path):
    for name in "ab":
        write(tmp_path / f"in/{name}.parquet", biography(doc_id=None, seq=None))
    result = run(tmp_path / "in")
    assert result.stats["documents"] == 2
    assert "each file is one document" in result.err


def test_ids_that_start_afresh_get_a_warning_and_a_flag(run, tmp_path):
    for name in "ab":
        write(tmp_path / f"in/{name}.parquet", biography())
    assert "--doc-scope file" in run(tmp_path / "in", "--dry-run").err
    result = run(tmp_path / "in", "--doc-scope", "file")
    assert "warning" not in result.err
    assert result.stats["documents"] == 2
    assert result.column("repaired") == REFERENCES * 2


def test_limit_takes_the_first_lines_in_file_order(run, tmp_path):
    for number in (2, 10, 11):
        write(tmp_path / f"in/{number}.parquet", biography(str(number)))
    result = run(tmp_path / "in", "--limit", 7)
    shards = result.manifest["shards"]
    assert {name: shards[name]["lines"] for name in shards} == {"2.parquet": 5, "10.parquet": 2}
    assert run(tmp_path / "in").stats["lines_this_run"] == 15


def test_a_dry_run_writes_nothing(run, tmp_path):
    result = run(write(tmp_path / "in.parquet", biography()), "--dry-run")
    assert result.status == 0
    assert "5 lines" in result.out
    assert not result.folder.exists()


def test_text_from_the_input_cannot_drive_the_terminal(run, tmp_path):
    texts = [text + " \x1b[2J" for text in TRANSLATIONS]
    result = run(write(tmp_path / "\x1b[31m.parquet", biography(translation=texts)))
    assert "\x1b" not in result.out + result.err
    assert "She was born in Kyoto. \\x1b[2J" in result.out
