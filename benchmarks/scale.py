"""Checks that `pronoun-repair run` scales and loses nothing. Exits with 1 if a check fails.

    python benchmarks/scale.py [PART...] [--scale 0.1]

It measures the pipeline, not the repair, so corpus and pack are as cheap as they can be while every
stage still has work. The pack is the linear classifier, trained here in seconds on the tests'
invented corpus. The corpus is invented biographies of 400 lines whose rows lie together. No two
lines are alike, one in 20 has a pronoun, and one in 200 a wrong one. Real text has many times more
of both, so these rates say nothing of a real corpus.

Each run is the command itself with its default workers. Times are by the clock and include
start-up, so the machine should be quiet. Memory is the largest sum of all its processes' RSS.
"""

import argparse
import json
import os
import random
import runpy
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from pronoun_repair.training.build import build_pack
from pronoun_repair.training.lm.build import build_lm
from pronoun_repair.training.options import options_for

DOCUMENT_LINES = 400
MOST_IDLE_SECONDS = 10
COMMAND = """
import atexit, sys
atexit.register(lambda: print("imported:", *sys.modules, file=sys.stderr))
from pronoun_repair.beam_pipeline.cli import main
sys.exit(main())
"""
# Whatever loads a model imports one of these first.
MODEL_MODULES = {"torch", "spacy"}
TIMES = {"started", "seconds", "lines_this_run", "lines_per_second"}

Check = tuple[bool, str]


def make_pack(folder: Path) -> Path:
    corpus = runpy.run_path(str(Path(__file__).parents[1] / "tests/support/corpus.py"))
    folder.mkdir()
    lm = folder / "english.arpa"
    build_lm([row["reference"] for row in corpus["documents"](90)], lm, order=3)
    train, dev = (corpus["write_documents"](folder / f"{n}.parquet", 90, n) for n in (0, 1))
    options = options_for("linear", source_language="ja", lm=lm, min_confidence=0.6)
    build_pack([train], [dev], folder / "pack", folder / "work", options)
    return folder / "pack"


def line(number: int, seq: int) -> tuple[str, str]:
    if seq == 0:
        return (
            f"森田{number}は日本の女性画家である。",
            f"Morita {number} is a Japanese woman painter.",
        )
    if seq % 20 == 1:
        pronoun = "He" if seq % 200 == 1 else "She"
        return f"京都の{number}番地に住んでいる。", f"{pronoun} lives in Kyoto, at number {number}."
    return f"{number}番の絵は高く評価された。", f"Painting number {number} was highly praised."


def write_corpus(folder: Path, lines: int, files: int, document_lines: int) -> Path:
    folder.mkdir()
    for file, (start, stop) in enumerate(pairwise(lines * n // files for n in range(files + 1))):
        numbers = range(start, stop)
        source, translation = zip(*(line(n, n % document_lines) for n in numbers), strict=True)
        columns = {
            "doc_id": [f"document-{n // document_lines}" for n in numbers],
            "seq": [n % document_lines for n in numbers],
            "source": source,
            "translation": translation,
        }
        pq.write_table(pa.table(columns), folder / f"{file:05}.parquet")
    return folder


@dataclass
class Run:
    status: int
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    log: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU s, {self.peak_bytes / 1e6:.0f} MB"


class Bench:
    def __init__(self, work: Path, options: argparse.Namespace) -> None:
        self.work, self.options = work, options
        self.pack = options.model or make_pack(work / "training")
        self.rng = random.Random(options.seed)

    def sized(self, number: int) -> int:
        return max(round(number * self.options.scale), 1)

    def run(self, data: Path, output: Path, kill_after: float | None = None) -> Run:
        command = [sys.executable, "-c", COMMAND, "run", data]
        command += ["--output", output, "--model", self.pack]
        before, start, peak = os.times(), time.monotonic(), 0
        with tempfile.TemporaryFile("w+") as log:
            launcher = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
            family = [launcher]
            while launcher.poll() is None:
                with suppress(psutil.Error):
                    family = [launcher, *launcher.children(recursive=True)]
                    peak = max(peak, sum(process.memory_info().rss for process in family))
                    if kill_after is not None and time.monotonic() - start > kill_after:
                        # The machine dies, or the kernel picks one process.
                        for victim in self.rng.choice([family, [self.rng.choice(family)]]):
                            victim.send_signal(signal.SIGKILL)
                        kill_after = None
                time.sleep(0.05)
            seconds, after = time.monotonic() - start, os.times()
            cpu = sum(after[2:4]) - sum(before[2:4])
            log.seek(0)
            return Run(launcher.returncode, seconds, cpu, peak, log.read())

    def whole(self, name: str, lines: int, files: int, document_lines: int) -> tuple[Run, Check]:
        data = write_corpus(self.work / name, lines, files, document_lines)
        run = self.run(data, self.output(name))
        if run.status:
            sys.exit(run.log.partition("imported:")[0])
        stats = counts(self.output(name))
        good = (
            same_rows(data, self.output(name))
            and stats["lines"] == lines
            and stats["documents"] == -(-lines // document_lines)
            and stats["lines_changed"] > 0
        )
        what = f"{lines:,} lines, {stats['documents']:,} document(s), {files:,} file(s)"
        return run, (good, f"{what}, {stats['lines_changed']:,} changed: {run}")

    def output(self, name: str) -> Path:
        return self.work / f"{name}-out"

    def idle(self, name: str) -> Check:
        run = self.run(self.work / name, self.output(name))
        imported = set(run.log.rpartition("imported:")[2].split())
        stats = json.loads((self.output(name) / "_stats.json").read_text())
        is_idle = not run.status and not stats["lines_this_run"] and not imported & MODEL_MODULES
        return (
            is_idle and run.seconds <= MOST_IDLE_SECONDS,
            f"again, with nothing stale and {'no' if is_idle else 'a'} model loaded: {run}",
        )

    def growth(self) -> Iterator[Check]:
        small, check = self.whole("small", self.sized(200_000), 1, DOCUMENT_LINES)
        yield check
        large, check = self.whole("large", 10 * self.sized(200_000), 1, DOCUMENT_LINES)
        yield check
        times, memory = large.seconds / small.seconds, large.peak_bytes / small.peak_bytes
        yield times <= 11, f"time grows {times:.2f} times (at most 11)"
        yield memory <= 1.3, f"peak memory grows {memory:.2f} times (at most 1.3)"
        yield self.idle("large")

    def document(self) -> Iterator[Check]:
        lines = self.sized(500_000)
        yield self.whole("document", lines, 1, lines)[1]

    def files(self) -> Iterator[Check]:
        files = self.sized(5_000)
        yield self.whole("files", 3 * files, files, 3)[1]
        yield self.idle("files")

    def kills(self) -> Iterator[Check]:
        """Each folder is killed and resumed until it is finished, and then another is begun."""
        unbroken, check = self.whole("kills", self.sized(100_000), 20, DOCUMENT_LINES + 1)
        yield check
        wanted, expected = self.options.kills, shards(self.output("kills"))
        kills = in_work = folders = 0
        sound = True
        while kills < wanted:
            folders += 1
            output = self.work / f"killed-{folders}"
            while True:
                moment = self.rng.uniform(0, unbroken.seconds) if kills < wanted else None
                run = self.run(self.work / "kills", output, moment)
                found = shards(output)
                sound &= found.items() <= expected.items()
                if (output / "_SUCCESS").exists() or not run.status:
                    sound &= found == expected and counts(output) == counts(self.output("kills"))
                if not run.status:
                    break
                if run.status != -signal.SIGKILL and "a worker ended" not in run.log:
                    yield False, f"a run failed by itself: {run.log[-300:]}"
                    return
                kills += 1
                in_work += any(output.glob("_parts/*/together-*"))
        yield (
            sound,
            f"{kills} kills in {folders} folders, {in_work} with work half done: only whole shards "
            "ever showed, and all ended with the unbroken run's bytes and counts",
        )


def counts(output: Path) -> dict[str, int]:
    stats = json.loads((output / "_stats.json").read_text())
    return {name: value for name, value in stats.items() if name not in TIMES}


def shards(output: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in output.glob("[!_]*")}


def same_rows(data: Path, output: Path) -> bool:
    for path in data.iterdir():
        given = pq.ParquetFile(path).read()
        if not pq.ParquetFile(output / path.name).read(given.column_names).equals(given):
            return False
    return (output / "_SUCCESS").exists()


def main() -> None:
    parts = ["growth", "document", "files", "kills"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every corpus's size")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", help="another pack than the benchmark's own")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)}")

    failed = False
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(Path(work), options)
        for part in options.parts or parts:
            for good, text in getattr(bench, part)():
                print(f"{'ok  ' if good else 'FAIL'}  {part:8}  {text}", flush=True)
                failed |= not good
    sys.exit(failed)


if __name__ == "__main__":
    main()
