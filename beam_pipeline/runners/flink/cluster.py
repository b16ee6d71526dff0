"""Starts, mends and stops the processes of a standalone Flink cluster and Beam's job server."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import IO, Self

from ....schemas.errors import PronounRepairError
from ....schemas.messages import notify
from .jars import ensure_jars, java

_HOST = "127.0.0.1"
_START_SECONDS = 300
_POLL_SECONDS = 0.2
_RESTARTS = 5
_JVM = [
    "-Xmx1g",
    "-XX:MaxDirectMemorySize=512m",
    # Python does the work, so these should start soon and keep out of its way.
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:+ExitOnOutOfMemoryError",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss",
    *(
        f"--add-opens=java.base/java.{package}=ALL-UNNAMED"
        for package in ["io", "lang", "net", "nio", "time", "util", "util.concurrent"]
    ),
]


class Cluster:
    """A context in which Flink runs, with one slot in each of `size` task managers.

    Its files go in `folder`. Its output goes to standard error if `verbose`.
    """

    def __init__(self, size: int, folder: Path, verbose: bool) -> None:
        self._size, self._folder = size, folder
        self._log: IO[bytes] | None = None
        self._verbose = verbose
        self._rpc_port, self._rest_port, self._job_port = _free_ports(3)
        self._members: list[tuple[str, subprocess.Popen[bytes]]] = []
        self._stopping = threading.Event()

    @property
    def dashboard(self) -> str:
        return f"http://{_HOST}:{self._rest_port}"

    @property
    def job_endpoint(self) -> str:
        return f"{_HOST}:{self._job_port}"

    def __enter__(self) -> Self:
        self._java = [java(), *_JVM, f"-Djava.io.tmpdir={self._folder}", "-cp", ensure_jars()]
        (self._folder / "config.yaml").write_text(json.dumps(self._configuration()))
        with ExitStack() as stack:
            if not self._verbose:
                self._log = stack.enter_context((self._folder / "log").open("wb"))
            stack.callback(self._kill_all)
            for role in ["JobManager", "JobServer", *["TaskManager"] * self._size]:
                self._members.append((role, self._start(role)))
            self._wait_until_ready()
            mender = threading.Thread(target=self._mend, daemon=True)
            mender.start()
            stack.callback(mender.join)
            stack.callback(self._stopping.set)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _configuration(self) -> dict[str, str | int]:
        return {
            "jobmanager.rpc.address": _HOST,
            "jobmanager.rpc.port": self._rpc_port,
            "jobmanager.bind-host": _HOST,
            "taskmanager.host": _HOST,
            "taskmanager.bind-host": _HOST,
            "rest.address": _HOST,
            "rest.bind-address": _HOST,
            "rest.port": self._rest_port,
            "web.submit.enable": "false",
            # Scattered documents are grouped in state, which this keeps on disk.
            "state.backend.type": "rocksdb",
            "restart-strategy.type": "fixed-delay",
            "restart-strategy.fixed-delay.attempts": _RESTARTS,
            "restart-strategy.fixed-delay.delay": "4s",
            # After this, which is near the most allowed, no job waits for a new task manager.
            "resourcemanager.standalone.start-up-time": "200d",
            # A dead task manager is noticed when two heartbeats in a row can't be delivered.
            "heartbeat.interval": "1s",
            "heartbeat.timeout": "2min",
            "pekko.ask.timeout": "1min",
            # Flink's shell scripts would work these out.
            "taskmanager.cpu.cores": 1,
            "taskmanager.memory.task.heap.size": "896m",
            "taskmanager.memory.task.off-heap.size": "256m",
            "taskmanager.memory.framework.heap.size": "128m",
            "taskmanager.memory.framework.off-heap.size": "128m",
            "taskmanager.memory.network.min": "128m",
            "taskmanager.memory.network.max": "128m",
            "taskmanager.memory.managed.size": "256m",
            "taskmanager.memory.jvm-metaspace.size": "256m",
            "taskmanager.memory.jvm-overhead.min": "192m",
            "taskmanager.memory.jvm-overhead.max": "192m",
        }

    def _start(self, role: str) -> "subprocess.Popen[bytes]":
        arguments = ["--configDir", self._folder]
        if role == "JobServer":
            arguments = [
                *("--flink-master", f"{_HOST}:{self._rest_port}"),
                *("--artifacts-dir", self._folder / "artifacts"),
                *("--job-host", _HOST, "--job-port", str(self._job_port)),
                *("--artifact-port", "0", "--expansion-port", "0"),
            ]
        return subprocess.Popen(
            [*self._java, "Member", role, *arguments],
            env=os.environ | {"FLINK_CONF_DIR": str(self._folder)},
            stdin=subprocess.PIPE,
            stdout=self._log or sys.__stderr__,
            stderr=subprocess.STDOUT,
            # Ctrl-C is for the launcher, and a task manager's workers can be killed with it.
            start_new_session=True,
        )

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not self._is_ready():
            for role, process in self._members:
                if process.poll() is not None:
                    raise self._not_started(f"its {role} ended with status {process.returncode}")
            if time.monotonic() > deadline:
                raise self._not_started(f"it was not ready after {_START_SECONDS} seconds")
            time.sleep(_POLL_SECONDS)

    def _is_ready(self) -> bool:
        # Unlike urllib, this takes no proxy from the environment.
        rest = HTTPConnection(_HOST, self._rest_port, timeout=10)
        try:
            socket.create_connection((_HOST, self._job_port)).close()
            rest.request("GET", "/overview")
            return json.load(rest.getresponse()).get("slots-total") == self._size
        except OSError:
            return False
        finally:
            rest.close()

    def _not_started(self, cause: str) -> PronounRepairError:
        return PronounRepairError(
            f"Flink did not start: {cause}. It needs Java 17 or later, and {self._java[0]} was "
            "used. --verbose shows its logs."
        )

    def _mend(self) -> None:
        """Replaces dead task managers. Any other death ends the cluster, and with it the job."""
        spares = _RESTARTS * self._size
        while not self._stopping.wait(_POLL_SECONDS):
            for index, (role, process) in enumerate(self._members):
                if process.poll() is None:
                    continue
                if role != "TaskManager" or not spares:
                    notify(f"Flink's {role} ended, so the job can't go on.")
                    self._kill_all()
                    return
                notify("A task manager ended. Starting another.")
                _kill(process)
                self._members[index] = role, self._start(role)
                spares -= 1

    def _kill_all(self) -> None:
        while self._members:
            _kill(self._members.pop()[1])


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server((_HOST, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]
