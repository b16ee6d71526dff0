"""A run through Beam's filesystem interface alone, on a store that has no folders."""

import io

import pyarrow.parquet as pq

from support.corpus import REFERENCES
from support.memory_store import OBJECTS
from support.runs import biography, run_command, write


def test_inputs_cast_and_output_in_a_store(capsys, tmp_path, tiny_pack):
    OBJECTS["memory://b/in/x/a.parquet"] = write(tmp_path / "a", biography()).read_bytes()
    OBJECTS["memory://b/cast.csv"] = b"en,pronouns\nKen,he\n"
    flags = ["--model", tiny_pack, "--cast", "memory://b/cast.csv"]

    assert run_command(capsys, "memory://b/in-out/", "memory://b/in", *flags).status == 0
    names = {path.partition("in-out/")[2] for path in OBJECTS if "in-out" in path}
    assert names == {"x/a.parquet", "_index", "_manifest.json", "_stats.json", "_SUCCESS"}
    shard = pq.read_table(io.BytesIO(OBJECTS["memory://b/in-out/x/a.parquet"]))
    assert shard["repaired"].to_pylist() == REFERENCES

    again = run_command(capsys, "memory://b/in-out", "memory://b/in/*/*.parquet", *flags)
    assert "Skipping 1 file" in again.err
