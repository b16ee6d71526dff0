import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pronoun_repair.cli.main import main
from pronoun_repair.schemas.columns import Columns
from pronoun_repair.schemas.run_folder import Manifest, Shard

TABLE = pa.table(
    {
        "doc_id": ["a/1", "a/2", "b/1", "b/2"],
        "system": pa.array(["a", "a", "b", None]).dictionary_encode(),
        "year": [2021, 2021, 2021, 2022],
        "tags": [["x"]] * 4,
        "translation": ["I left early.", "We agreed.", "It left early.", "We agree."],
        "repaired": ["She left early.", "We agreed.", "She left early.", "I agree."],
        "reference": ["She left early.", "We agreed.", "She left early.", "We agreed."],
    }
)


def write_run(folder, table=TABLE, finished=True, **manifest):
    (folder / "deep").mkdir()
    (folder / "_parts").mkdir()
    pq.write_table(table[:2], folder / "one.parquet")
    pq.write_table(table[2:], folder / "deep/two.parquet")
    pq.write_table(table, folder / "_parts/leftover.parquet")
    defaults = {"columns": Columns(), "doc_scope": "global", "limit": None, "cast": None}
    stored = Manifest(package_version="0", model={}, settings={}, **defaults | manifest)
    (folder / "_manifest.json").write_bytes(stored.to_bytes())
    if finished:
        (folder / "_SUCCESS").touch()


def replaced(name, values):
    return TABLE.drop_columns(name).append_column(name, pa.array(values))


@pytest.fixture
def figures(tmp_path, capsys):
    def run(*options):
        assert main(["evaluate", str(tmp_path), "--json", *options]) == 0
        out, err = capsys.readouterr()
        result = json.loads(out)
        assert all(warning in err for warning in result["warnings"])
        return result

    return run


def test_json(tmp_path, figures):
    write_run(tmp_path)
    result = figures("--by", "system")
    assert [result[name] for name in ("lines", "better", "worse", "precision")] == [4, 2, 1, 0.667]
    assert {name: group["lines"] for name, group in result["groups"].items()} == {
        "(null)": 1,
        "a": 2,
        "b": 1,
    }
    assert result["warnings"] == []


def test_table(tmp_path, capsys):
    write_run(tmp_path)
    assert main(["evaluate", str(tmp_path), "--by", "year"]) == 0
    out = capsys.readouterr().out
    rows = {line.split()[0]: line.split()[1:] for line in out.splitlines() if line}
    assert rows["net_repaired"][0] == "0.500"
    assert rows["she"][:4] == ["2", "0.000", "->", "1.000"]
    assert rows["2022"][:4] == ["1", "1", "0", "1"]
    assert "BLEU|nrefs:1" in out


def test_the_manifest_names_the_columns(tmp_path, figures):
    names = {"doc_id": "talk", "translation": "mt", "reference": "human"}
    write_run(tmp_path, TABLE.rename_columns(names), columns=Columns(**names))
    assert (figures()["better"], figures()["documents"]) == (2, 4)
    assert figures("--reference-column", "mt")["better"] == 0


def test_shards_need_no_manifest(tmp_path, figures):
    pq.write_table(TABLE.drop_columns("doc_id"), tmp_path / "made-elsewhere.parquet")
    result = figures("--no-bleu")
    assert (result["better"], result["text"]["all_lines"]) == (2, {})


@pytest.mark.parametrize(
    ("table", "manifest", "options", "documents"),
    [
        (TABLE, {}, ["--strip-doc-prefix"], 2),
        (TABLE, {"columns": Columns(doc_id=None)}, [], 2),
        (replaced("doc_id", [7, 7, 7, 7]), {}, [], 1),
        (replaced("doc_id", [7, 7, 7, 7]), {"doc_scope": "file"}, [], 2),
    ],
)
def test_what_a_document_is(tmp_path, figures, table, manifest, options, documents):
    write_run(tmp_path, table, **manifest)
    assert figures(*options)["documents"] == documents


def test_a_line_that_is_not_utf8_counts_as_unchanged(tmp_path, figures):
    table = pa.table(
        {
            "translation": pa.array([b"I \xff"]).view(pa.string()),
            "repaired": pa.nulls(1, pa.string()),
            "reference": ["He"],
        }
    )
    pq.write_table(table, tmp_path / "shard.parquet")
    assert figures()["changed"] == 0


OLD = Shard(fingerprint="", input="", input_fingerprint="", lines=2, current=False)


@pytest.mark.parametrize(
    ("run", "warning"),
    [
        ({"finished": False}, "unfinished"),
        ({"limit": 4}, "--limit 4"),
        ({"shards": {"one.parquet": OLD}}, "earlier run left: one.parquet"),
        ({"table": replaced("reference", ["She left.", None, "", "We do."])}, "for 2 lines"),
    ],
)
def test_warnings(tmp_path, figures, run, warning):
    write_run(tmp_path, **run)
    (given,) = figures()["warnings"]
    assert warning in given


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (None, [], "not a folder with shards"),
        (TABLE.drop_columns("reference"), [], "two.parquet has no column 'reference'"),
        (TABLE.drop_columns("repaired"), [], "--output folder"),
        (replaced("reference", [None] * 4), [], "No line"),
        (TABLE, ["--reference-column", "year"], "holds int64"),
        (TABLE, ["--by", "sytsem"], "It has doc_id, system"),
        (TABLE, ["--by", "tags"], "plain values"),
        (TABLE, ["--seed", "-1"], "seed is -1"),
    ],
)
def test_bad_input_is_explained(tmp_path, capsys, table, options, message):
    if table is not None:
        write_run(tmp_path, table)
    assert main(["evaluate", str(tmp_path), *options]) == 1
    assert message in capsys.readouterr().err


def test_a_damaged_shard_is_named(tmp_path, capsys):
    write_run(tmp_path)
    (tmp_path / "one.parquet").write_bytes(b"PAR1")
    assert main(["evaluate", str(tmp_path)]) == 1
    assert "one.parquet is not Parquet" in capsys.readouterr().err
