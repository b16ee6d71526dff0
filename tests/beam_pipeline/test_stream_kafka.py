"""`pronoun-repair stream`, on a real Kafka broker and a real Flink cluster."""

import json
import random
import signal

import pytest

from pronoun_repair.cli.main import main

from support import broker as kafka
from support.launcher import launched, needs_java
from support.streams import batch_result, episode, in_order

pytestmark = [
    pytest.mark.slow,
    needs_java,
    pytest.mark.skipif(not kafka.JARS.is_dir(), reason="needs `.ci/install kafka`"),
]


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with kafka.broker(tmp_path_factory.mktemp("kafka")) as broker:
        broker.create("lines", partitions=3, append_time=True)
        broker.create("repaired")
        broker.create("repaired-dead-letters")
        yield broker


def latest_checkpoint(state):
    return max((int(path.parent.name[4:]) for path in state.glob("*/*/chk-*/_metadata")), default=0)


def test_no_row_is_lost_or_changed_by_a_killed_worker_and_a_restart(broker, tiny_pack, tmp_path):
    state, sent, received, letters = tmp_path / "state", [], [], []
    arguments = [
        *("stream", broker.url("lines"), "--output", broker.url("repaired"), "--state", state),
        *("--model", tiny_pack, "--max-delay=12", "--checkpointing_interval=500"),
    ]
    with (
        broker.producer() as producer,
        broker.reader("repaired") as new_rows,
        broker.reader("repaired-dead-letters") as new_letters,
    ):

        def send(name):
            """A long document and a short one, in no order and over all the partitions."""
            rows = episode(name, 70, len(sent)) + episode(f"{name}-short", 6, len(sent) + 1)
            sent.extend(rows)
            for index, row in enumerate(random.Random(0).sample(rows, len(rows))):
                producer.send("lines", json.dumps(row).encode(), partition=index % 3)
            producer.flush()

        def documents():
            received.extend(new_rows())
            return {record.key.decode() for record in received}

        def distinct():
            documents()
            return [json.loads(value) for value in {record.value for record in received}]

        def wait_for_lines_in_a_checkpoint(launcher, name):
            """The short document, and the end of the long one, then wait in the state."""
            send(name)
            launcher.wait_for(lambda: name in documents())
            before = latest_checkpoint(state)
            launcher.wait_for(lambda: latest_checkpoint(state) > before + 1)

        with launched(tmp_path, *arguments) as first:
            producer.send("lines", b"He left.").get()
            send("backlog")
            first.wait_for(lambda: "backlog" in documents())
            wait_for_lines_in_a_checkpoint(first, "held")
            [worker] = first.alive("flink.worker")
            send("in flight")
            worker.kill()
            assert len(distinct()) < len(sent)
            first.wait_for(lambda: set(first.alive("flink.worker")) - {worker})
            wait_for_lines_in_a_checkpoint(first, "stopped")
            first.process.send_signal(signal.SIGINT)
            assert first.wait() == 130, first.said
            assert first.alive() == []
            assert first.addresses == {"127.0.0.1"}

        send("meanwhile")
        with launched(tmp_path, *arguments) as second:
            second.wait_for(lambda: len(distinct()) >= len(sent))
            assert "Resuming from" in second.said
        rows = distinct()
        letters += [json.loads(record.value) for record in new_letters()]

    # A row may come twice, but then with the same bytes.
    assert in_order(rows) == batch_result(sent, model=tiny_pack)
    assert any(row["edits"] for row in rows)
    assert sum(record.key == b"backlog" for record in received) == 70
    assert [letter["message"] for letter in letters] == ["He left."]
    # A checkpoint holds RocksDB's options. Without this one, each would be larger than the last.
    stored = [path.read_bytes() for path in state.rglob("*") if path.is_file()]
    assert any(b"max_manifest_file_size=16384\n" in content for content in stored)


def test_a_topic_that_does_not_exist_is_refused(broker, tiny_pack, tmp_path, capsys):
    topics = [broker.url("linez"), "--output", broker.url("repaired")]
    assert main(["stream", *topics, f"--state={tmp_path}", f"--model={tiny_pack}"]) == 1
    assert f"Can't use {broker.url('linez')}" in capsys.readouterr().err
