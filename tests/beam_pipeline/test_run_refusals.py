"""Bad input gets its cause and cure, before any model is looked for."""

import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pyarrow as pa
import pytest

from pronoun_repair.beam_pipeline.steps import scattered
from pronoun_repair.cli.main import main
from pronoun_repair.corpus.inputs import find_inputs
from pronoun_repair.schemas.settings import Settings

from support.runs import biography, run_command, write


@pytest.fixture
def refusal(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "in/a.parquet", biography())

    def snapshot():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def refusal(*arguments, output="out"):
        before = snapshot()
        result = run_command(capsys, Path(output), *arguments, "--model", "no-such-pack")
        assert result.status == 1
        assert snapshot() == before
        return result.err

    return refusal


@pytest.mark.parametrize(
    ("changes", "flags", "words"),
    [
        ({"source": None}, [], ["no column 'source'", "'translation'", "--source-column"]),
        ({}, ["--speaker-column", "who"], ["no column 'who'"]),
        ({"translation": [1] * 5}, [], ["'translation'", "int64", "strings"]),
        ({"source": [b"x"] * 5}, [], ["'source'", "binary"]),
        ({"doc_id": [[1]] * 5}, [], ["'doc_id'", "list"]),
        ({"edits": [1] * 5}, [], ["already has a column 'edits'"]),
        ({}, ["--source-column", "translation"], ["both source and translation"]),
    ],
)
def test_bad_columns(refusal, changes, flags, words):
    message = refusal(write(Path("b.parquet"), biography(**changes)), *flags)
    assert all(word in message for word in words), message


def test_two_columns_of_one_name(refusal):
    table = pa.table(biography())
    write(Path("in/b.parquet"), table.append_column("seq", table["seq"]))
    assert "2 columns named 'seq'" in refusal("in")


@pytest.mark.parametrize("changes", [{"extra": [1] * 5}, {"seq": None}, {"doc_id": [1] * 5}])
def test_columns_that_differ_between_files(refusal, changes):
    write(Path("in/b.parquet"), biography(**changes))
    message = refusal("in")
    assert all(word in message for word in ["differ", "a.parquet", "b.parquet", *changes])


@pytest.mark.parametrize(
    ("arguments", "output", "words"),
    [
        (["in/*.pq"], "out", "No input file matches in/*.pq"),
        (["in", "inn"], "out", "no file or folder inn"),
        (["nowhere://a/b"], "out", "no filesystem"),
        ([""], "out", "empty"),
        (["in"], "in", "overlaps"),
        (["in"], "in/out", "overlaps"),
        (["in"], ".", "overlaps"),
        (["in/a.parquet"], "in", "overlaps"),
        (["in/*"], "in/out", "overlaps"),
        (["in/**/*.parquet"], "in/out", "overlaps"),
        (["in", "--ouput", "x"], "out", "Did you mean --output?"),
        (["in", "--dry"], "out", "option --dry."),
        (["in", "--direct_num_wrokers=2"], "out", "Did you mean --direct_num_workers?"),
        (["in", "--direct_num_workers=two"], "out", "invalid int value"),
        (["in", "--runner", "Flunk"], "out", "Can't use --runner Flunk"),
        (["in", "--left-context", "99"], "out", "from 0 to 16"),
        (["in", "--cast", "cast.toml"], "out", "cast.toml"),
        (["in"], "out", "no-such-pack is not a model pack"),
        (["in", "--dry-run"], "out", "no-such-pack is not a model pack"),
    ],
)
def test_bad_arguments(refusal, arguments, output, words):
    assert words in refusal(*arguments, output=output)


def test_an_output_that_links_to_the_input(refusal):
    Path("out").symlink_to("in")
    assert "overlaps" in refusal("in")


def test_an_output_that_is_a_file(refusal):
    Path("out").write_text("mine")
    assert "is a file" in refusal("in")


@pytest.mark.parametrize(
    "name", ["notes.txt", "a.parquet", "deep/b.parquet", "_SUCCESS", "_parts/x"]
)
def test_an_output_folder_with_other_files(refusal, name):
    write(Path("out", name), biography())
    assert f"no run wrote: {name}" in refusal("in")


def test_a_run_folder_from_a_later_release(refusal):
    Path("out").mkdir()
    Path("out/_lock").touch()
    Path("out/_manifest.json").write_text('{"format_version": 99}')
    assert "format version 99" in refusal("in", "--dry-run")


def test_a_name_that_readers_would_pass_over(refusal):
    assert "Rename it" in refusal(write(Path("_b.parquet"), biography()))


def test_more_scattered_lines_than_a_local_run_groups(refusal, monkeypatch):
    monkeypatch.setattr(scattered, "MAX_LOCAL_SCATTERED_LINES", 4)
    write(Path("in/b.parquet"), biography("b", seq=[4, 3, 2, 1, 0]))
    message = refusal("in")
    assert "5 lines in b.parquet" in message
    assert "Sort the input" in message


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        (["x [1]"], ["a.parquet", "y/a.parquet", "y/part-0"]),
        (["x [1]/a.parquet", "x [1]/./a.parquet"], ["a.parquet"]),
        (["x*/y"], ["x [1]/y/a.parquet", "x [1]/y/part-0"]),
        (["x [1]/a.parquet", "x [1]/y/a.parquet"], ["a.parquet", "y/a.parquet"]),
    ],
)
def test_shard_names(tmp_path, arguments, names):
    for name in ["a.parquet", "y/a.parquet", "y/part-0", "_tmp/a.parquet", "._a.parquet"]:
        write(tmp_path / "x [1]" / name, biography())
    found = find_inputs([f"{tmp_path}/{argument}" for argument in arguments], f"{tmp_path}/out")
    assert list(found.paths) == names


def test_every_setting_has_a_flag(capsys):
    with pytest.raises(SystemExit):
        main(["run", "--help"])
    text = capsys.readouterr().out
    names = [
        field.name.replace("_", "-").replace("options", "option") for field in fields(Settings)
    ]
    assert all(f"--{name}" in text for name in names)


def test_help_imports_nothing_heavy():
    command = "from pronoun_repair.beam_pipeline.cli import main; main(['run', '--help'])"
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", command], capture_output=True, check=True
    ).stderr.split()
    assert not {b"apache_beam", b"pyarrow", b"numpy", b"torch", b"spacy"} & set(imports)
