"""`pronoun-repair flink`, on a real cluster."""

import glob
import random
import shutil
import signal

import pytest

from pronoun_repair.cli.main import main
from pronoun_repair.schemas.run_folder import Counts

from support.chat_server import ChatServer
from support.corpus import documents
from support.launcher import launched, needs_java
from support.runs import Run, biography, run_command, wait_until, write

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Documents in place, one running on into a second file, and others scattered over two."""
    folder = tmp_path_factory.mktemp("flink") / "in put"
    together, scattered = documents(900, seed=2), documents(120, seed=3)
    random.Random(0).shuffle(scattered)
    write(folder / "a.parquet", together[:2603])
    write(folder / "b.parquet", together[2603:])
    write(folder / "scattered/1.parquet", scattered[:300])
    write(folder / "scattered/2.parquet", scattered[300:])
    return folder


@pytest.fixture(scope="module")
def local(inputs, tiny_pack):
    output = inputs.with_name("local")
    status = main(["run", str(inputs), f"--output={output}", f"--model={tiny_pack}", "--workers=1"])
    return Run(status, "", "", output)


def flink(inputs, folder, *options):
    return launched(folder, "flink", inputs, "--output", folder / "out", *options)


def finish(launcher):
    return Run(launcher.wait(), launcher.said, launcher.said, launcher.folder / "out")


def wait_for_new_work(launcher):
    def parts():
        return set(glob.glob("*/*-*-*[0-9]", root_dir=launcher.folder / "out/_parts"))

    before = parts()
    launcher.wait_for(lambda: parts() - before)


@pytest.fixture(scope="module")
def killed_job(inputs, tiny_pack, tmp_path_factory):
    """One job, in the middle of which a Python worker and then a task manager are killed."""
    folder = tmp_path_factory.mktemp("killed_job")
    with flink(inputs, folder, "--model", tiny_pack) as launcher:
        wait_for_new_work(launcher)
        launcher.wait_for(lambda: len(launcher.alive("flink.worker")) == 2)
        first = launcher.alive("flink.worker")
        assert {worker.parent() for worker in first} == set(launcher.alive("TaskManager"))
        first[0].kill()
        assert len(list(folder.rglob("*.parquet"))) < 4

        launcher.wait_for(lambda: set(launcher.alive("flink.worker")) - set(first))
        wait_for_new_work(launcher)
        launcher.alive("TaskManager")[0].kill()
        assert not (folder / "out/_SUCCESS").exists()
        finish(launcher)
        yield launcher


@needs_java
def test_flink_gives_the_shards_and_counts_of_a_local_run_though_workers_die(killed_job, local):
    run = finish(killed_job)
    assert run.succeeded, run.err
    assert "A task manager ended" in run.err
    assert local.stats["lines_changed"] > 100
    shards = sorted(path.relative_to(local.folder) for path in local.folder.rglob("*.parquet"))
    assert sorted(path.relative_to(run.folder) for path in run.folder.rglob("*.parquet")) == shards
    assert len(shards) == 4
    for name in shards:
        assert run.table(name).equals(local.table(name))
    assert Counts.model_validate(run.stats) == Counts.model_validate(local.stats)


@needs_java
def test_the_cluster_listens_on_loopback_and_leaves_nothing(killed_job):
    assert killed_job.addresses == {"127.0.0.1"}
    assert killed_job.alive() == []
    assert list(killed_job.scratch.glob("pronoun-repair*")) == []


@needs_java
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_cluster_ends_with_the_command(inputs, tiny_pack, tmp_path, ending):
    with flink(inputs, tmp_path, "--model", tiny_pack) as launcher:
        launcher.wait_for(lambda: len(launcher.alive(" Member ")) == 4)
        launcher.process.send_signal(ending)
        assert finish(launcher).status == (130 if ending == signal.SIGINT else -ending)
        wait_until(lambda: not launcher.alive())
    assert not (tmp_path / "out/_SUCCESS").exists()


@needs_java
def test_a_judge_on_flink_gives_the_local_result_and_its_key_is_not_kept(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-only-in-the-environment")
    data = write(tmp_path / "a.parquet", documents(12) + documents(2, seed=1)[::-1])
    with ChatServer() as judge:
        local = run_command(capsys, tmp_path / "local", data, *judge.flags)
        asked = sorted(map(str, judge.requests))
        judge.requests.clear()
        with flink(data, tmp_path, *judge.flags, "--parallelism=1", "--verbose") as launcher:
            run = finish(launcher)
    assert run.succeeded, run.err[-3000:]
    assert run.table("a.parquet").equals(local.table("a.parquet"))
    assert run.stats["lines_changed"] > 0
    assert Counts.model_validate(run.stats) == Counts.model_validate(local.stats)
    assert sorted(map(str, judge.requests)) == asked
    assert set(judge.keys) == {f"Bearer {key}"}
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert key not in repr([files, launcher.started.values()])


@pytest.fixture
def flink_without_java(tiny_pack, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))

    def command(path, output, *options):
        status = main(["flink", str(path), f"--output={output}", f"--model={tiny_pack}", *options])
        return Run(status, *capsys.readouterr(), output)

    return command


def test_no_cluster_is_started_when_all_is_up_to_date(flink_without_java, inputs, local, tmp_path):
    output = shutil.copytree(local.folder, tmp_path / "out")
    assert flink_without_java(inputs, output).succeeded


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "needs a JDK"),
        (["--runner", "FlinkRunner"], "--runner is for a cluster of your own"),
        (["--flink_master=localhost:8081"], "--flink_master is for a cluster of your own"),
        (["--submit-only"], "--submit-only is for a cluster of your own"),
        (["--parallelism=100000"], "twice this machine's cores"),
        (["--paralelism=3"], "Did you mean --parallelism?"),
    ],
)
def test_refusals_name_the_cure(flink_without_java, tmp_path, options, message):
    run = flink_without_java(write(tmp_path / "a.parquet", biography()), tmp_path / "out", *options)
    assert run.status == 1
    assert message in run.err
