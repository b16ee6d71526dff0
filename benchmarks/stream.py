"""Measures `pronoun-repair stream` on a real Kafka broker and Flink. Exits with 1 if a check fails.

    .ci/install kafka && python benchmarks/stream.py [--model fast] [--rate 200]

Documents of 100 lines arrive at a steady rate, four at a time. Delay is from a line's append time
in the input topic to that in the output. State is the size of Flink's checkpoints, and memory the
RSS of the Python worker and of the task manager. Both are taken over the first documents, and over
as many at the end of ten times that number. Then a backlog arrives at once, for the throughput.
The first documents must take over 20 seconds: state rises until some expire and RocksDB compacts.

The text and the default pack are those of scale.py, so this shows the pipeline's own cost.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np
from scale import line, make_pack

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.broker import broker
from support.launcher import Launcher, launched

DOCUMENT_LINES, AT_A_TIME = 100, 4
MAX_DELAY = IDLE_TIMEOUT = 3
# A line's context is complete 19 lines later. The last 19 of a document wait for MAX_DELAY.
CONTEXT_LINES = 19
MOST_GROWTH = 1.5
SIZES = ("State", "Python worker", "Task manager")

Row = dict[str, Any]


def rows(first_document: int, documents: int) -> Iterator[Row]:
    for group in range(first_document, first_document + documents, AT_A_TIME):
        for seq in range(DOCUMENT_LINES):
            for number in range(group, group + AT_A_TIME):
                source, translation = line(number * DOCUMENT_LINES + seq, seq)
                yield {"doc_id": number, "seq": seq, "source": source, "translation": translation}


@dataclass
class Stream:
    """The two ends of a running stream. Times are the broker's, in seconds, by doc_id and seq."""

    launcher: Launcher
    producer: Any
    new_records: Callable[[], list[Any]]
    documents: int = 0
    sent: dict[tuple[int, int], Any] = field(default_factory=dict)
    received: dict[tuple[int, int], float] = field(default_factory=dict)

    def send(self, documents: int, rate: float | None = None) -> np.ndarray:
        """Gives the largest of each of SIZES meanwhile, in bytes, if there is a `rate`."""
        start, samples = time.monotonic(), [[0] * len(SIZES)]
        for count, row in enumerate(rows(self.documents, documents)):
            if rate:
                time.sleep(max(start + count / rate - time.monotonic(), 0))
                if count >= len(samples) * rate:
                    samples.append(self._sizes())
            message = json.dumps(row).encode()
            self.sent[row["doc_id"], row["seq"]] = self.producer.send("lines", message)
        self.documents += documents
        return np.max(samples, axis=0)

    def times(self) -> np.ndarray:
        """Waits for all that has been sent. Gives each line's seq, time in and time out."""
        self.launcher.wait_for(self._has_all)
        done = [(k[1], f.get().timestamp / 1000, self.received[k]) for k, f in self.sent.items()]
        self.sent.clear()
        return np.array(done)

    def _has_all(self) -> bool:
        while records := self.new_records():
            for record in records:
                row = json.loads(record.value)
                self.received.setdefault((row["doc_id"], row["seq"]), record.timestamp / 1000)
        return self.sent.keys() <= self.received.keys()

    def _sizes(self) -> list[int]:
        [job] = self._flink("/jobs")["jobs"]
        latest = self._flink(f"/jobs/{job['id']}/checkpoints")["latest"]["completed"]
        processes = map(self.launcher.alive, ["flink.worker", "TaskManager"])
        memory = [sum(process.memory_info().rss for process in some) for some in processes]
        return [latest["state_size"] if latest else 0, *memory]

    def _flink(self, path: str) -> Any:
        [address] = re.findall(r"Flink is up .*http://(\S+)", self.launcher.said)
        connection = HTTPConnection(address)
        try:
            connection.request("GET", path)
            return json.load(connection.getresponse())
        finally:
            connection.close()


def measure(stream: Stream, documents: int, rate: float, backlog: int) -> bool:
    """Prints the figures. Returns whether state and memory stayed flat."""
    # The models load, and both runtimes warm up.
    stream.send(documents)
    stream.times()

    first = stream.send(documents, rate)
    stream.send(8 * documents, rate)
    last = stream.send(documents, rate)
    seq, came, went = stream.times().T
    print(f"| Delay at {rate:g} lines a second | Median | 99th percentile |\n|---|---|---|")
    waits = seq >= DOCUMENT_LINES - CONTEXT_LINES
    for name, chosen in ("All lines", seq >= 0), ("With all context", ~waits), ("The last", waits):
        median, high = np.percentile((went - came)[chosen], [50, 99])
        print(f"| {name} | {median:.1f} s | {high:.1f} s |")
    print(f"\n| Peak | {documents} documents | {10 * documents} documents |\n|---|---|---|")
    for name, before, after in zip(SIZES, first / 1e6, last / 1e6, strict=True):
        print(f"| {name} | {before:,.2f} MB | {after:,.2f} MB |")

    stream.send(backlog)
    _, came, went = stream.times().T
    seconds = went.max() - came.min()
    print(f"\nA backlog of {len(came):,} lines: {len(came) / seconds:,.0f} lines a second")
    return bool(all(last < MOST_GROWTH * first))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a pack (default: a linear one, trained here)")
    parser.add_argument("--rate", type=float, default=200, help="lines a second")
    parser.add_argument("--documents", type=int, default=48, help="at first: a multiple of 4")
    parser.add_argument("--backlog", type=int, default=160, help="documents: a multiple of 4")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, broker(folder := Path(scratch)) as kafka:
        for name in "lines", "repaired", "repaired-dead-letters":
            kafka.create(name, append_time=True)
        command = [
            *("stream", kafka.url("lines"), "--output", kafka.url("repaired")),
            *("--state", folder / "state", "--model", args.model or make_pack(folder / "pack")),
            *(f"--max-delay={MAX_DELAY}", f"--idle-timeout={IDLE_TIMEOUT}"),
            "--checkpointing_interval=2000",
        ]
        with (
            launched(folder, *command) as launcher,
            kafka.producer() as producer,
            kafka.reader("repaired") as new_records,
        ):
            stream = Stream(launcher, producer, new_records)
            is_flat = measure(stream, args.documents, args.rate, args.backlog)
    print("State and memory are flat." if is_flat else "FAILED: state or memory has grown.")
    return int(not is_flat)


if __name__ == "__main__":
    sys.exit(main())
