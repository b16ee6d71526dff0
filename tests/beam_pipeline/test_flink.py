"""`pronoun-repair flink`, on a real cluster."""

import glob
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from pronoun_repair.cli.main import main
from pronoun_repair.schemas.run_folder import Counts

from support.corpus import documents
from support.runs import Run, biography, write

COMMAND = Path(sys.executable).with_name("pronoun-repair")
PATIENCE = 600

needs_java = pytest.mark.skipif(
    not (shutil.which("javac") and shutil.which("mvn")), reason="needs a JDK and Maven"
)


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


class Launcher:
    """The command in a process of its own, and all the processes that it is seen to start."""

    def __init__(self, inputs, pack, folder):
        self.output, self.scratch, self._log = folder / "out", folder / "t mp", folder / "log"
        self.scratch.mkdir()
        self.started, self.addresses = {}, set()
        # A proxy that refuses everything, and must not be used.
        self.proxy = socket.socket()
        self.proxy.bind(("127.0.0.1", 0))
        proxy = {"grpc_proxy": f"http://127.0.0.1:{self.proxy.getsockname()[1]}", "no_proxy": ""}
        with self._log.open("w") as log:
            self.process = psutil.Popen(
                [COMMAND, "flink", inputs, "--output", self.output, "--model", pack],
                env=os.environ | proxy | {"TMPDIR": str(self.scratch)},
                stdout=log,
                stderr=subprocess.STDOUT,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    @property
    def said(self):
        return self._log.read_text()

    def parts(self):
        return set(glob.glob("*/*-*-*[0-9]", root_dir=self.output / "_parts"))

    def alive(self, word=""):
        found = []
        for process, arguments in self.started.items():
            with suppress(psutil.NoSuchProcess):
                if process.is_running() and process.status() != "zombie" and word in arguments:
                    found.append(process)
        return found

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert self.process.poll() is None or condition(), self.said
            assert time.monotonic() < deadline, self.said
            with suppress(psutil.Error):
                for child in self.process.children(recursive=True):
                    self.started[child] = " ".join(child.cmdline()) or self.started.get(child, "")
                    listening = [c for c in child.net_connections() if c.status == "LISTEN"]
                    self.addresses |= {connection.laddr.ip for connection in listening}
            time.sleep(0.3)

    def wait_for_new_work(self):
        before = self.parts()
        self.wait_for(lambda: self.parts() - before)

    def finish(self):
        self.wait_for(lambda: self.process.poll() is not None)
        return Run(self.process.returncode, self.said, self.said, self.output)


@contextmanager
def launched(*arguments):
    launcher = Launcher(*arguments)
    try:
        yield launcher
    finally:
        for process in [launcher.process, *launcher.alive()]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        launcher.process.wait()
        launcher.proxy.close()


@pytest.fixture(scope="module")
def killed_job(inputs, tiny_pack, tmp_path_factory):
    """One job, in the middle of which a Python worker and then a task manager are killed."""
    with launched(inputs, tiny_pack, tmp_path_factory.mktemp("killed_job")) as launcher:
        launcher.wait_for_new_work()
        launcher.wait_for(lambda: len(launcher.alive("flink.worker")) == 2)
        first = launcher.alive("flink.worker")
        assert {worker.parent() for worker in first} == set(launcher.alive("TaskManager"))
        first[0].kill()
        assert len(list(launcher.output.rglob("*.parquet"))) < 4

        launcher.wait_for(lambda: set(launcher.alive("flink.worker")) - set(first))
        launcher.wait_for_new_work()
        launcher.alive("TaskManager")[0].kill()
        assert not (launcher.output / "_SUCCESS").exists()
        launcher.finish()
        yield launcher


@needs_java
def test_flink_gives_the_shards_and_counts_of_a_local_run_though_workers_die(killed_job, local):
    run = killed_job.finish()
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
    with launched(inputs, tiny_pack, tmp_path) as launcher:
        launcher.wait_for(lambda: len(launcher.alive(" Member ")) == 4)
        launcher.process.send_signal(ending)
        assert launcher.finish().status == (130 if ending == signal.SIGINT else -ending)
        deadline = time.monotonic() + PATIENCE
        while launcher.alive():
            assert time.monotonic() < deadline
            time.sleep(0.2)
    assert not (launcher.output / "_SUCCESS").exists()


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
