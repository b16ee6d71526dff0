"""The Java side of Beam's Kafka connector, for a stream on the local cluster."""

import json
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ....schemas.errors import InputError
from ...topics import KafkaTopic
from . import members

# How long to try a broker that doesn't answer. A user's own properties come first.
_PATIENCE = dict.fromkeys(["default.api.timeout.ms", "request.timeout.ms", "max.block.ms"], "15000")


def check_topics(source: KafkaTopic, sinks: Sequence[KafkaTopic]) -> bool:
    """Refuses a topic that can't be used. Returns whether `source` has LogAppendTime.

    Flink would only restart the job again and again, perhaps not before the first dead letter.
    """
    topics = [source, *sinks]
    described = [{"name": t.name, "properties": _PATIENCE | t.client_properties} for t in topics]
    done = subprocess.run(
        [*members.java_command(), "Topics"],
        input=json.dumps(described),
        capture_output=True,
        text=True,
        errors="replace",
    )
    said = done.stdout.splitlines() or done.stderr.splitlines()[:1] or ["Java failed"]
    if done.returncode:
        raise InputError(
            f"Can't use {topics[len(said) - 1]}: {said[-1].rstrip('.')}. "
            "Check the address and --kafka-config, and create the topic if there is none."
        )
    return said[0] == "LogAppendTime"


@contextmanager
def expansion_service() -> Iterator[str]:
    """Gives the address of a service that turns Python's Kafka transforms into Java's."""
    [port] = members.free_ports(1)
    with tempfile.TemporaryDirectory(prefix="pronoun-repair-kafka-") as folder:
        # The cluster has the same class path, but with no file named Beam would stage all of it.
        zipfile.ZipFile(empty := Path(folder, "empty.jar"), "w").close()
        arguments = [
            str(port),
            f"--filesToStage={empty}",
            "--defaultEnvironmentType=EMBEDDED",
            # Flink then reads by itself, and its checkpoints hold the offsets.
            "--experiments=use_deprecated_read",
        ]
        process = members.start("ExpansionService", arguments, Path(folder))
        try:
            members.wait_until(lambda: members.listens(port), [("ExpansionService", process)])
            yield f"{members.HOST}:{port}"
        finally:
            members.kill(process)
