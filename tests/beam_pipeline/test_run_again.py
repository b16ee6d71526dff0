"""Failures, and what a second run does and does not repeat."""

import os
import resource
import shutil
import signal
import subprocess
import sys

import psutil
import pyarrow.parquet as pq
import pytest

from pronoun_repair.beam_pipeline.planning import scan_cache as index
from pronoun_repair.corpus import storage
from pronoun_repair.corpus.run_folder.folder import RunFolder
from pronoun_repair.engine import stages
from pronoun_repair.engine.packs import code
from pronoun_repair.engine.stages import Engine

from support import ROOT
from support.corpus import REFERENCES
from support.runs import biography, long_document, run_command, wait_until, write

pytestmark = pytest.mark.slow

MAIN = "import sys; from pronoun_repair.beam_pipeline.cli import main; sys.exit(main())"


@pytest.fixture
def data(tmp_path):
    for name in "ab":
        write(tmp_path / f"in/{name}.parquet", biography(name), compression="none")
    return tmp_path / "in"


@pytest.fixture
def run(capsys, tmp_path, tiny_pack, data):
    def run(*arguments, output="out"):
        return run_command(capsys, tmp_path / output, data, "--model", tiny_pack, *arguments)

    return run


def shards(result):
    return {path.name: path.read_bytes() for path in result.folder.glob("*.parquet")}


def test_a_rerun_does_only_what_is_stale(run, data, tmp_path, monkeypatch):
    first = run()
    with monkeypatch.context() as patch:
        patch.delattr(Engine, "edit")
        again = run("--batch-tokens", 99, "--device", "cpu")
    assert again.succeeded
    assert "Skipping 2 files" in again.err
    assert (again.stats["lines"], again.stats["lines_this_run"]) == (10, 0)

    # The same size and time.
    path, before = data / "b.parquet", (data / "b.parquet").stat()
    path.write_bytes(path.read_bytes().replace(b"Kyoto", b"Tokyo"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "5 lines in b.parquet (changed)" in run().err
    assert "She was born in Tokyo." in first.column("repaired", "b.parquet")

    for flags in (["--min-confidence", 1], ["--force"], ["--doc-scope", "file"], ["--limit", 99]):
        assert "10 lines to repair" in run("--dry-run", *flags).out
    (first.folder / "a.parquet").write_bytes(b"PAR1")
    assert "5 lines to repair" in run("--dry-run").out


def test_an_unchanged_input_is_not_read_again(run, data, monkeypatch):
    monkeypatch.setattr(storage, "_TICK_NANOSECONDS", 0)
    first = shards(run())
    scanned, scan_file = [], index.scan_file
    monkeypatch.setattr(index, "scan_file", lambda f, c: scanned.append(f.name) or scan_file(f, c))

    folder = run("--dry-run").folder
    (folder / "a.parquet").unlink()
    assert shards(run()) == first
    assert not scanned

    path, before = data / "b.parquet", (data / "b.parquet").stat()
    path.write_bytes(path.read_bytes().replace(b"Kyoto", b"Tokyo"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "b.parquet (changed)" in run().err
    assert scanned == ["b.parquet"]

    (folder / "_index").write_bytes(b"damaged")
    assert "Skipping 2 files" in run().err


def test_a_rerun_with_nothing_stale_imports_no_model(run, data, tiny_pack):
    listing = f"import atexit, sys; atexit.register(lambda: print(*sys.modules))\n{MAIN}"
    command = [sys.executable, "-c", listing, "run", data, "--model", tiny_pack]
    again = subprocess.run([*command, "--output", run().folder], capture_output=True, check=True)
    assert b"Skipping 2 files" in again.stderr
    modules = set(again.stdout.split())
    assert b"apache_beam" in modules and not {b"torch", b"spacy"} & modules


@pytest.mark.parametrize(
    ("file", "addition", "is_stale"),
    [
        ("engine/rewriter/agreement.py", "CHANGED = True", True),
        ("engine/editing/people.py", "CHANGED = True", True),
        ("engine/rewriter/agreement.py", "# A comment.\n'A docstring.'", False),
        ("schemas/review.py", "CHANGED = True", False),
    ],
)
def test_only_code_that_decides_results_redoes_all(
    run, tmp_path, monkeypatch, file, addition, is_stale
):
    run()
    for folder in "engine", "schemas":
        ignore = shutil.ignore_patterns("default", "__pycache__")
        shutil.copytree(ROOT / folder, tmp_path / "code" / folder, ignore=ignore)
    with (tmp_path / "code" / file).open("a") as stream:
        stream.write(addition)
    monkeypatch.setattr(code, "_ROOT", tmp_path / "code")
    monkeypatch.setattr(stages, "code_digest", code.code_digest.__wrapped__)
    stale = "10 lines in a.parquet, b.parquet (the engine's code changed)"
    assert (stale if is_stale else "Skipping 2 files") in run("--dry-run").err


def test_a_changed_pack_redoes_all(run, tiny_pack, tmp_path):
    run()
    pack = shutil.copytree(tiny_pack, tmp_path / "pack")
    assert "Skipping 2 files" in run("--dry-run", "--model", pack).err
    (pack / "extra.bin").write_bytes(b"1")
    assert "10 lines to repair" in run("--dry-run", "--model", pack).out


def test_a_cast_redoes_the_files_that_it_touches(run, tmp_path):
    run()
    cast = tmp_path / "cast.csv"
    cast.write_text("en,pronouns,doc_id\nHaruko Morita,they,b\n")
    result = run("--cast", cast)
    assert result.stats["lines_this_run"] == 5
    assert result.column("repaired", "a.parquet") == REFERENCES
    assert "They were born in Kyoto." in result.column("repaired", "b.parquet")


def test_a_new_file_redoes_those_that_share_a_document_with_it(run, data):
    run()
    write(data / "c.parquet", biography("b", seq=range(5, 10)))
    result = run()
    assert (result.stats["lines_this_run"], result.stats["documents"]) == (10, 2)


def test_the_shard_of_a_deleted_input_goes_only_with_prune(run, data):
    run()
    assert run("--limit", 5, "--prune").stats["shards"] == 2
    (data / "b.parquet").unlink()
    kept = run()
    assert "--prune" in kept.err
    assert kept.stats["lines"] == 10
    assert not kept.manifest["shards"]["b.parquet"]["current"]
    assert list(shards(run("--prune"))) == ["a.parquet"]


@pytest.mark.parametrize("step", [1, -1], ids=["together", "scattered"])
def test_a_broken_run_loses_nothing(run, data, monkeypatch, step):
    write(data / "b.parquet", long_document()[::step])
    whole = run(output="whole")
    write_part, written = RunFolder.write_part, []

    def fill_the_disk(folder, name, rows):
        if len(written) == 2:
            raise OSError(28, "No space left on device")
        written.append(len(rows))
        write_part(folder, name, rows)

    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "write_part", fill_the_disk)
        broken = run()
    assert broken.status == 1
    assert "No space left" in broken.err
    assert not {"_SUCCESS", "b.parquet"} & set(os.listdir(broken.folder))

    resumed = run()
    assert resumed.succeeded
    assert resumed.stats["lines_this_run"] == 605 - sum(written)
    assert shards(resumed) == shards(whole)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["kill", "Ctrl-C"])
def test_a_signal_loses_nothing(run, data, tmp_path, tiny_pack, stop):
    write(data / "c.parquet", long_document(20_000))
    whole, out = run("--workers", 1, output="whole"), tmp_path / "out"
    command = [sys.executable, "-c", MAIN, "run", data, "--model", tiny_pack, "--output", out]
    with psutil.Popen(
        [*command, "--workers", "2"],
        stderr=subprocess.PIPE,
        # A shell's background job inherits a SIGINT that is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as launcher:
        wait_until(lambda: any(out.glob("_parts/*/*-256")) or launcher.poll() is not None)
        workers = [p for p in launcher.children() if "spawn_main" in " ".join(p.cmdline())]
        launcher.send_signal(stop)
        # This ends only when the workers have, since they share the pipe.
        errors = launcher.stderr.read()

    assert len(workers) == 2
    assert launcher.returncode == (130 if stop == signal.SIGINT else -stop)
    assert b"Traceback" not in errors
    assert {path.name for path in out.glob("[!_]*")} == {"a.parquet", "b.parquet"}
    assert not (out / "_SUCCESS").exists()
    resumed = run("--workers", 1)
    assert 0 < resumed.stats["lines_this_run"] < 20_000
    assert shards(resumed) == shards(whole)


def test_a_shard_that_finds_no_room_does_not_show(run, data):
    notes = [os.urandom(50_000) for _ in range(5)]
    for name in "ab":
        write(data / f"{name}.parquet", biography(name, notes=notes if name == "b" else [b""] * 5))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
    try:
        broken = run()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert broken.status == 1
    assert "b.parquet: File too large" in broken.err
    assert list(shards(broken)) == ["a.parquet"]
    assert not list(broken.folder.rglob("*.tmp"))
    resumed = run()
    assert resumed.succeeded
    assert resumed.stats["lines_this_run"] == 0


def test_unreadable_files_are_reported_while_the_others_finish(run, data):
    good = (data / "b.parquet").read_bytes()
    assert run().succeeded
    (data / "b.parquet").write_bytes(good[:-40])
    (data / "c.parquet").write_text("source,translation\n")
    (data / "d.parquet").touch()
    write(data / "e.parquet", biography("e"))
    result = run()

    assert result.status == 1
    assert not (result.folder / "_SUCCESS").exists()
    assert [f["file"] for f in result.stats["failures"]] == ["b.parquet", "c.parquet", "d.parquet"]
    assert "b.parquet is not Parquet, or is cut short" in result.err
    assert result.column("repaired", "e.parquet") == REFERENCES


@pytest.mark.parametrize("step", [1, -1], ids=["together", "scattered"])
@pytest.mark.parametrize("column", ["source", "notes"])
def test_a_file_that_is_damaged_inside_fails_alone(run, data, step, column):
    for name in "ab":
        columns = biography(name, notes=["note"] * 5)
        path = write(data / f"{name}.parquet", {k: v[::step] for k, v in columns.items()})
    chunk = pq.read_metadata(path).row_group(0).column(list(columns).index(column))
    with path.open("r+b") as file:
        file.seek(chunk.dictionary_page_offset)
        file.write(b"\xff" * 16)
    result = run()

    assert result.status == 1
    assert "b.parquet is not Parquet, or is cut short or damaged" in result.err
    assert list(shards(result)) == ["a.parquet"]


def test_a_file_that_changes_during_the_run_gets_no_shard(run, data, monkeypatch):
    monkeypatch.setattr(Engine, "prepare", lambda _: write(data / "b.parquet", biography("new")))
    result = run()
    assert "b.parquet changed during the run" in result.err
    assert list(shards(result)) == ["a.parquet"]


def test_a_model_that_cannot_load_fails_the_run(run, tiny_pack, tmp_path):
    pack = shutil.copytree(tiny_pack, tmp_path / "pack")
    for weights in pack.glob("*.safetensors"):
        weights.write_bytes(b"broken")
    result = run("--model", pack)
    assert result.status == 1
    assert str(pack) in result.err
    assert "while running" not in result.err
    assert not {"_SUCCESS", "a.parquet"} & set(os.listdir(result.folder))


def test_ctrl_c_is_not_reported_as_a_failure(run, monkeypatch):
    monkeypatch.setattr(Engine, "edit", lambda *_: signal.default_int_handler(2, None))
    result = run()
    assert result.status == 130
    assert "error" not in result.err


def test_a_worker_that_dies_fails_the_run(run, monkeypatch):
    monkeypatch.setenv("PYTHONHOME", os.devnull)
    result = run("--workers", 2)
    assert result.status == 1
    assert "a worker ended" in result.err


def test_a_busy_folder_is_refused(run):
    folder = run().folder
    with RunFolder(str(folder)).lock():
        assert "Another run" in run().err
    assert (folder / "_SUCCESS").exists()
