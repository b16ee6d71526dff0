"""Starts and stops the Java processes that `Member.java` can be."""

import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from ....schemas.errors import PronounRepairError
from .jars import ensure_jars, java

HOST = "127.0.0.1"
POLL_SECONDS = 0.2
_START_SECONDS = 300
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

Process = subprocess.Popen[bytes]


def java_command() -> list[str]:
    return [java(), *_JVM, "-cp", ensure_jars()]


def start(role: str, arguments: Sequence[str | Path], folder: Path) -> Process:
    """Its files go in `folder`. Its output goes to standard error if Beam's logs are shown."""
    verbose = logging.getLogger().isEnabledFor(logging.INFO)
    # gRPC would send even loopback through a proxy that the environment names.
    os.environ["no_grpc_proxy"] = "127.0.0.1,localhost"  # noqa: SIM112
    return subprocess.Popen(
        [*java_command(), f"-Djava.io.tmpdir={folder}", "Member", role, *arguments],
        env=os.environ | {"FLINK_CONF_DIR": str(folder)},
        stdin=subprocess.PIPE,
        stdout=sys.__stderr__ if verbose else subprocess.DEVNULL,
        stderr=subprocess.STDOUT,
        # Ctrl-C is for the launcher, and a task manager's workers can be killed with it.
        start_new_session=True,
    )


def kill(process: Process) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def wait_until(is_ready: Callable[[], bool], members: Sequence[tuple[str, Process]]) -> None:
    """`members` are roles with their processes, none of which may end meanwhile."""
    deadline = time.monotonic() + _START_SECONDS
    while not is_ready():
        for role, process in members:
            if process.poll() is not None:
                raise _not_started(f"its {role} ended with status {process.returncode}")
        if time.monotonic() > deadline:
            raise _not_started(f"it was not ready after {_START_SECONDS} seconds")
        time.sleep(POLL_SECONDS)


def listens(port: int) -> bool:
    with suppress(OSError), socket.create_connection((HOST, port)):
        return True
    return False


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


def _not_started(cause: str) -> PronounRepairError:
    return PronounRepairError(
        f"Flink did not start: {cause}. It needs Java 17 or later, and {java()} was used. "
        "--verbose shows its logs."
    )
