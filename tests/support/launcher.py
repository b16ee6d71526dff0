"""Runs a command that starts a Flink cluster, and keeps track of its processes."""

import os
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

COMMAND = Path(sys.executable).with_name("pronoun-repair")
_PATIENCE = 600

needs_java = pytest.mark.skipif(
    not (shutil.which("javac") and shutil.which("mvn")), reason="needs a JDK and Maven"
)


class Launcher:
    """The command in a process of its own, and all the processes that it is seen to start."""

    def __init__(self, folder, arguments):
        self.folder, self.scratch, self._log = folder, folder / "t mp", folder / "log"
        self.scratch.mkdir(exist_ok=True)
        self.started, self.addresses = {}, set()
        # A proxy that refuses everything, and must not be used.
        self.proxy = socket.socket()
        self.proxy.bind(("127.0.0.1", 0))
        proxy = {"grpc_proxy": f"http://127.0.0.1:{self.proxy.getsockname()[1]}", "no_proxy": ""}
        with self._log.open("w") as log:
            self.process = psutil.Popen(
                [COMMAND, *arguments],
                env=os.environ | proxy | {"TMPDIR": str(self.scratch)},
                stdout=log,
                stderr=subprocess.STDOUT,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    @property
    def said(self):
        return self._log.read_text()

    def alive(self, word=""):
        found = []
        for process, arguments in self.started.items():
            with suppress(psutil.NoSuchProcess):
                if process.is_running() and process.status() != "zombie" and word in arguments:
                    found.append(process)
        return found

    def look(self):
        with suppress(psutil.Error):
            for child in self.process.children(recursive=True):
                self.started[child] = " ".join(child.cmdline()) or self.started.get(child, "")
        # One listing for all of them costs far less than one for each.
        pids = {process.pid for process in self.alive()}
        listening = [c for c in psutil.net_connections("tcp") if c.status == "LISTEN"]
        self.addresses |= {c.laddr.ip for c in listening if c.pid in pids}

    def wait_for(self, condition):
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            assert self.process.poll() is None or condition(), self.said[-5000:]
            assert time.monotonic() < deadline, self.said[-5000:]
            self.look()
            time.sleep(0.3)

    def wait(self):
        """Returns the exit status."""
        self.wait_for(lambda: self.process.poll() is not None)
        return self.process.returncode


@contextmanager
def launched(folder, *arguments):
    launcher = Launcher(folder, arguments)
    try:
        yield launcher
    finally:
        for process in [launcher.process, *launcher.alive()]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        launcher.process.wait()
        launcher.proxy.close()
