"""`stream --judge` between Pub/Sub topics, on Google's emulator, and as a job for Dataflow."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from google.cloud import pubsub

from pronoun_repair.beam_pipeline.runners.flink.members import free_ports, listens
from pronoun_repair.cli.main import main

from support.chat_server import ChatServer
from support.runs import wait_until
from support.streams import batch_result, episode, in_order

SDK = Path(shutil.which("gcloud") or "bin/gcloud").resolve().parents[1]
JARS = list(SDK.glob("platform/pubsub-emulator/lib/*.jar"))
TOPIC, SUBSCRIPTION = "projects/my-project/topics/{}", "projects/my-project/subscriptions/{}"
ARGUMENTS = ["stream", SUBSCRIPTION.format("lines"), "--output", TOPIC.format("repaired")]


@pytest.fixture
def emulator(monkeypatch):
    if not JARS:
        pytest.skip("needs the Google Cloud CLI's pubsub-emulator")
    [port] = free_ports(1)
    monkeypatch.setenv("PUBSUB_EMULATOR_HOST", f"127.0.0.1:{port}")
    java = ["java", "-XX:TieredStopAtLevel=1", "-jar", JARS[0]]
    with subprocess.Popen([*java, "--host=127.0.0.1", f"--port={port}"]) as server:
        try:
            wait_until(lambda: listens(port) or server.poll() is not None)
            yield
        finally:
            server.kill()


def test_rows_and_dead_letters_reach_their_topics(emulator):
    publisher, subscriber = pubsub.PublisherClient(), pubsub.SubscriberClient()
    for name in "lines", "repaired", "repaired-dead-letters":
        publisher.create_topic(name=TOPIC.format(name))
        subscriber.create_subscription(name=SUBSCRIPTION.format(name), topic=TOPIC.format(name))
    rows, repaired, dead = episode("a", 8), [], []
    pulls = [
        subscriber.subscribe(
            SUBSCRIPTION.format(name),
            lambda message, kept=kept: (kept.append(json.loads(message.data)), message.ack()),
        )
        for name, kept in (("repaired", repaired), ("repaired-dead-letters", dead))
    ]
    for message in [*(json.dumps(row).encode() for row in rows[::-1]), b"He left."]:
        publisher.publish(TOPIC.format("lines"), message).result()

    script = "import sys; from pronoun_repair.cli.main import main; sys.exit(main())"
    with (
        ChatServer() as judge,
        subprocess.Popen(
            [sys.executable, "-c", script, *ARGUMENTS, "--max-delay=2", *judge.flags],
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as stream,
    ):
        try:
            expected = batch_result(rows, **judge.settings)
            wait_until(lambda: (dead and len(repaired) >= len(rows)) or stream.poll() is not None)
            for pull in pulls:
                pull.cancel()
            stream.send_signal(signal.SIGINT)
            # Beam ends when its pull returns, which takes 30 s on an empty topic.
            publisher.publish(TOPIC.format("lines"), b"{}").result()
            assert stream.wait(120) == 130
        finally:
            stream.kill()
            for pull in pulls:
                pull.cancel()
    assert in_order(repaired) == expected
    assert [letter["message"] for letter in dead] == ["He left."]


def test_dataflow_gets_a_streaming_job(tmp_path, capsys):
    flags = [
        *("--judge=m", "--judge-url=http://127.0.0.1:1/v1", "--runner=DataflowRunner", "--no_auth"),
        *("--project=my-project", "--region=us-central1", "--temp_location=gs://my-bucket/temp"),
        *("--sdk_location=container", "--sdk_container_image=my-registry/pronoun-repair:cpu"),
        *("--dataflow_endpoint=http://localhost:1", f"--template_location={tmp_path / 'job'}"),
    ]
    assert main([*ARGUMENTS, *flags]) == 0, capsys.readouterr().err
    assert json.loads((tmp_path / "job").read_text())["type"] == "JOB_TYPE_STREAMING"
