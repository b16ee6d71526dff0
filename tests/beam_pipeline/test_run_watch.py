"""`--watch`, with a script in place of its sleep."""

import time
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

from pronoun_repair.beam_pipeline import watch
from pronoun_repair.beam_pipeline.runners.pool import WorkerPool
from pronoun_repair.beam_pipeline.steps import scattered
from pronoun_repair.corpus.run_folder.folder import RunFolder
from pronoun_repair.transforms.engine_spec import EngineSpec

from support.corpus import REFERENCES, SOURCES, TRANSLATIONS
from support.runs import biography, run_command, write

pytestmark = pytest.mark.slow


@pytest.fixture
def watching(capsys, tmp_path, tiny_pack, monkeypatch):
    """The script runs on from one `yield` to the next between two looks, and ends with Ctrl-C."""

    def watching(script, *flags):
        def sleep(_):
            if next(script, "ended") == "ended":
                raise KeyboardInterrupt

        monkeypatch.setattr(watch, "time", SimpleNamespace(time=time.time, sleep=sleep))
        flags = ["--model", tiny_pack, "--watch", "--interval", 600, *flags]
        result = run_command(capsys, tmp_path / "out", tmp_path / "in", *flags)
        assert result.status == 130, result.err
        return result

    return watching


def two_looks():
    yield from range(2)


def repaired(path):
    return pq.read_table(path)["repaired"].to_pylist()


def counting(monkeypatch, owner, method):
    calls, original = [], getattr(owner, method)
    monkeypatch.setattr(owner, method, lambda *args: calls.append(args) or original(*args))
    return calls


@pytest.mark.parametrize(
    ("flags", "loads"),
    [
        ([], (1, 0)),
        (["--workers", 2], (0, 1)),
        (
            ["--runner=PortableRunner", "--job_endpoint=embed", "--environment_type=LOOPBACK"],
            (2, 0),
        ),
    ],
    ids=["one process", "workers", "remote"],
)
def test_files_are_repaired_as_they_arrive(watching, tmp_path, monkeypatch, flags, loads):
    data, out = tmp_path / "in", tmp_path / "out"
    loaded = (
        counting(monkeypatch, EngineSpec, "load"),
        counting(monkeypatch, WorkerPool, "__init__"),
    )

    def script():
        write(data / "a.parquet", biography("a"))
        yield from two_looks()
        assert repaired(out) == REFERENCES

        whole = write(data / "b.parquet", biography("b")).read_bytes()
        (data / "b.parquet").write_bytes(whole[:-40])
        yield from two_looks()
        assert not (out / "b.parquet").exists()

        (data / "b.parquet").write_bytes(whole)
        yield from two_looks()
        assert repaired(out) == REFERENCES * 2
        yield from two_looks()

    result = watching(script(), "--force", *flags)
    assert (result.folder / "_SUCCESS").exists()
    assert result.err.count("To repair") == 2
    assert tuple(map(len, loaded)) == loads


def test_a_text_file_waits_while_it_grows(watching, tmp_path):
    data, out = tmp_path / "in", tmp_path / "out"
    data.mkdir()

    def script():
        (data / "a.tsv").write_text("source\ttranslation\nあ\tAh.\n")
        text = "source\ttranslation\n"
        for line in zip(SOURCES, TRANSLATIONS, strict=True):
            text += "\t".join(line) + "\n"
            (data / "b.tsv").write_text(text)
            yield
            assert not {"b.parquet", "_SUCCESS"} & {path.name for path in out.iterdir()}
        assert (out / "a.parquet").exists()
        yield

    result = watching(script())
    assert (result.folder / "_SUCCESS").exists()
    assert result.column("repaired", "b.parquet") == REFERENCES


def test_a_changed_cast_and_a_deleted_file_start_a_round(watching, tmp_path):
    cast, out = tmp_path / "cast.csv", tmp_path / "out"
    cast.write_text("en,pronouns\nKen,he\n")
    for name in "ab":
        write(tmp_path / f"in/{name}.parquet", biography(name))

    def script():
        yield
        cast.write_text("en,pronouns\nHaruko Morita,they\n")
        yield from two_looks()
        assert "They were born in Kyoto." in repaired(out / "b.parquet")
        (tmp_path / "in/b.parquet").unlink()
        yield

    result = watching(script(), "--cast", cast, "--prune")
    assert "(the cast changed)" in result.err
    assert list(result.manifest["shards"]) == ["a.parquet"]


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (biography("0", source=None), "has no column 'source'"),
        (biography("0", notes=[""] * 5), "columns differ"),
        (biography("0", source=["그녀는 교토에서 태어났다. " * 20] * 5), "is in Korean"),
        (biography("0", seq=[4, 3, 2, 1, 0]), "rows are not together"),
    ],
)
def test_a_refused_file_is_a_failure_and_the_others_go_on(
    watching, tmp_path, monkeypatch, bad, words
):
    data, out = tmp_path / "in", tmp_path / "out"
    monkeypatch.setattr(scattered, "MAX_LOCAL_SCATTERED_LINES", 4)
    write(data / "a.parquet", biography("a"))

    def script():
        yield from two_looks()
        assert (out / "_SUCCESS").exists()
        write(data / "0.parquet", bad)
        write(data / "b.parquet", biography("b"))
        yield from two_looks()
        assert not (out / "_SUCCESS").exists()
        assert repaired(out) == REFERENCES * 2
        [failure] = RunFolder(str(out)).stats().failures
        assert (failure.file, words in failure.error) == ("0.parquet", True)
        (data / "0.parquet").unlink()
        yield

    assert (watching(script()).folder / "_SUCCESS").exists()


def test_a_round_that_is_refused_as_a_whole_removes_success(watching, tmp_path):
    cast, out = tmp_path / "cast.csv", tmp_path / "out"
    cast.write_text("en,pronouns\nKen,he\n")
    write(tmp_path / "in/a.parquet", biography())

    def script():
        yield from two_looks()
        assert (out / "_SUCCESS").exists()
        cast.write_text("en,pronouns\nKen,nobody\n")
        yield from two_looks()
        assert not (out / "_SUCCESS").exists()
        cast.write_text("en,pronouns\nKen,he\n")
        yield from two_looks()

    assert (watching(script(), "--cast", cast).folder / "_SUCCESS").exists()


def test_a_round_that_failed_is_tried_again(watching, tmp_path, monkeypatch):
    write(tmp_path / "in/a.parquet", biography())

    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    def script():
        with monkeypatch.context() as patch:
            patch.setattr(RunFolder, "write_part", fill_the_disk)
            yield
        yield from range(12)

    result = watching(script())
    assert result.err.count("No space left") == 1
    assert (result.folder / "_SUCCESS").exists()
