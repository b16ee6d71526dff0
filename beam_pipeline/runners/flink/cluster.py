"""Starts, mends and stops the processes of a standalone Flink cluster and Beam's job server."""

import json
import math
import threading
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from typing import Self

from ....schemas.messages import notify
from . import members
from .members import HOST

_RESTARTS = 5


class Cluster:
    """A context in which Flink runs, with one slot in each of `size` task managers.

    Its files go in `folder`. A stream's `checkpoints` outlast it.
    """

    def __init__(self, size: int, folder: Path, checkpoints: str | None) -> None:
        self._size, self._folder, self._checkpoints = size, folder, checkpoints
        self._rpc_port, self._rest_port, self._job_port = members.free_ports(3)
        self._members: list[tuple[str, members.Process]] = []
        self._stopping = threading.Event()

    @property
    def dashboard(self) -> str:
        return f"http://{HOST}:{self._rest_port}"

    @property
    def job_endpoint(self) -> str:
        return f"{HOST}:{self._job_port}"

    def __enter__(self) -> Self:
        (self._folder / "config.yaml").write_text(json.dumps(self._configuration()))
        with ExitStack() as stack:
            stack.callback(self._kill_all)
            for role in ["JobManager", "JobServer", *["TaskManager"] * self._size]:
                self._members.append((role, self._start(role)))
            members.wait_until(self._is_ready, self._members)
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
            "jobmanager.rpc.address": HOST,
            "jobmanager.rpc.port": self._rpc_port,
            "jobmanager.bind-host": HOST,
            "taskmanager.host": HOST,
            "taskmanager.bind-host": HOST,
            "rest.address": HOST,
            "rest.bind-address": HOST,
            "rest.port": self._rest_port,
            "web.submit.enable": "false",
            # Scattered documents and a stream's lines are held in state, which this keeps on disk.
            "state.backend.type": "rocksdb",
            "state.backend.rocksdb.options-factory": "SmallManifest",
            **self._recovery(),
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

    def _recovery(self) -> dict[str, str | int]:
        if self._checkpoints is None:
            return {
                "restart-strategy.type": "fixed-delay",
                "restart-strategy.fixed-delay.attempts": _RESTARTS,
                "restart-strategy.fixed-delay.delay": "4s",
            }
        return {
            "restart-strategy.type": "failure-rate",
            "restart-strategy.failure-rate.max-failures-per-interval": _RESTARTS,
            "restart-strategy.failure-rate.failure-rate-interval": "10min",
            "restart-strategy.failure-rate.delay": "4s",
            "execution.checkpointing.dir": f"file://{self._checkpoints}",
            "execution.checkpointing.externalized-checkpoint-retention": "RETAIN_ON_CANCELLATION",
            # A checkpoint waits for the lines ahead of it, and a slow judge makes that long.
            "execution.checkpointing.timeout": "1d",
            "taskmanager.network.memory.buffer-debloat.enabled": "true",
        }

    def _start(self, role: str) -> members.Process:
        arguments = ["--configDir", self._folder]
        if role == "JobServer":
            arguments = [
                *("--flink-master", f"{HOST}:{self._rest_port}"),
                *("--artifacts-dir", self._folder / "artifacts"),
                *("--job-host", HOST, "--job-port", str(self._job_port)),
                *("--artifact-port", "0", "--expansion-port", "0"),
            ]
        return members.start(role, arguments, self._folder)

    def _is_ready(self) -> bool:
        if not members.listens(self._job_port):
            return False
        # Unlike urllib, this takes no proxy from the environment.
        rest = HTTPConnection(HOST, self._rest_port, timeout=10)
        try:
            rest.request("GET", "/overview")
            return json.load(rest.getresponse()).get("slots-total") == self._size
        except OSError:
            return False
        finally:
            rest.close()

    def _mend(self) -> None:
        """Replaces dead task managers. Any other death ends the cluster, and with it the job."""
        spares = _RESTARTS * self._size if self._checkpoints is None else math.inf
        while not self._stopping.wait(members.POLL_SECONDS):
            for index, (role, process) in enumerate(self._members):
                if process.poll() is None:
                    continue
                if role != "TaskManager" or not spares:
                    notify(f"Flink's {role} ended, so the job can't go on.")
                    self._kill_all()
                    return
                notify("A task manager ended. Starting another.")
                members.kill(process)
                self._members[index] = role, self._start(role)
                spares -= 1

    def _kill_all(self) -> None:
        while self._members:
            members.kill(self._members.pop()[1])
