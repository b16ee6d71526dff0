"""Times Pryzant's inference and each bundled pack, from Parquet to shards, on news and dialogue.

Every contender is a command of its own, with all cores, so the machine should be quiet. A pack's
start-up is the time of the same command on a few lines that need every model, and is taken off its
time for the rate. Memory is the peak of the largest process.

The translators in a file share their sources, but nothing in a repair is cached by source, so no
line is cheaper for that. The baseline is slow and reads only the source, so it gets each source
document once, and of the dialogue only `--baseline-lines`.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import wraps
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent
COMMAND = Path(sys.executable).with_name("pronoun-repair")
EXAMPLE = HERE.parent / "examples/data/biography.parquet"
CORES = len(os.sched_getaffinity(0))
STAGES = ("window", "base", "large", "gate and decision", "edit")
Document = list[dict]


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    gigabytes: float
    output: str


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds ja-en")
    parser.add_argument("--pryzant", help="a pack from --classifier sentence, for its scores")
    parser.add_argument("--sets", nargs="+", default=["wmt21.dev", "chat.dev"])
    parser.add_argument("--models", nargs="+", default=["default", "fast"])
    parser.add_argument("--baseline-lines", type=int, default=550)
    args = parser.parse_args()
    print(f"{CORES} cores. --help: {min(run(COMMAND, '--help').seconds for _ in range(3)):.2f} s")
    with tempfile.TemporaryDirectory() as name:
        scratch, starts = Path(name), {}
        # Enough lines that every worker gets some.
        example = documents(EXAMPLE)[0]
        copies = [[row | {"doc_id": str(n)} for row in example] for n in range(2 * CORES)]
        few = write(copies, scratch / "few.parquet")
        for model in args.models:
            waits = [first_shard(model, scratch / "out") for _ in range(4)][1:]
            starts[model] = repair(few, model, scratch / "out", "--workers", CORES).seconds
            seconds = ", ".join(f"{wait:.1f}" for wait in waits)
            print(f"{model}: three warm starts store {len(example)} lines after {seconds} s")
        for name in args.sets:
            print(f"\n## {name}\n")
            for row in compare(args, args.data / f"ja-en/errors/{name}.parquet", starts, scratch):
                print(f"| {' | '.join(row)} |", flush=True)


def compare(args: argparse.Namespace, path: Path, starts: dict, scratch: Path) -> Iterator[list]:
    header = ["", "Lines", "Lines/s", "Times", "Start-up", "Memory", "Cores busy", "Better / worse"]
    header += ["precision", "net_repaired", "Plain loop, lines/s", *STAGES]
    header += ["Lines/s without the encoders"]
    yield from (header, ["---"] * len(header))

    def cells(found: Run, lines: int, seconds: float, output: Path) -> list[str]:
        return [
            f"{lines:,}",
            f"{lines / seconds:.1f}",
            f"{lines / seconds / baseline:.1f}",
            f"{found.seconds - seconds:.1f} s",
            f"{found.gigabytes:.2f} GB",
            f"{found.cpu_seconds / found.seconds:.2f}",
            *scores(output),
        ]

    docs, output = documents(path), scratch / "baseline.parquet"
    sample = write(each_source_once(docs, args.baseline_lines), scratch / "sample.parquet")
    found = run(sys.executable, HERE / "baseline.py", sample, output, *filter(None, [args.pryzant]))
    lines, seconds = pq.read_metadata(sample).num_rows, float(found.output)
    baseline = lines / seconds
    yield ["Baseline", *cells(found, lines, seconds, output)]
    lines = sum(map(len, docs))
    for model in args.models:
        found = repair(path, model, scratch / path.stem, "--workers", CORES)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            stages = pool.submit(plain_loop, model, docs).result()
        shares = [f"{stages[stage] / stages['all']:.0%}" for stage in STAGES]
        row = cells(found, lines, found.seconds - starts[model], scratch / path.stem)
        rest = stages["all"] - stages["base"] - stages["large"]
        yield [model, *row, f"{lines / stages['all']:.1f}", *shares, f"{lines / rest:.0f}"]


def documents(path: Path) -> list[Document]:
    rows = pq.read_table(path).to_pylist()
    return [list(group) for _, group in groupby(rows, itemgetter("doc_id"))]


def each_source_once(docs: list[Document], most_lines: int) -> list[Document]:
    """The translators take turns. Past the limit, documents are taken at even steps."""
    versions: dict[str, list[Document]] = {}
    for document in docs:
        versions.setdefault(document[0]["doc_id"].split("/", 1)[-1], []).append(document)
    chosen = [found[n % len(found)] for n, found in enumerate(versions.values())]
    return chosen[:: -(-sum(map(len, chosen)) // most_lines)]


def write(docs: list[Document], path: Path) -> Path:
    pq.write_table(pa.Table.from_pylist([row for document in docs for row in document]), path)
    return path


def run(*command: object) -> Run:
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(errors.read())
        gigabytes = usage.ru_maxrss * 1024 / 1e9
        return Run(seconds, usage.ru_utime + usage.ru_stime, gigabytes, output.read())


def repair(path: Path, model: str, output: Path, *flags: object) -> Run:
    flags = ("--model", model, "--device", "cpu", "--force", "--prune", *flags)
    return run(COMMAND, "run", path, "--output", output, *flags)


def first_shard(model: str, output: Path) -> float:
    start = time.time()
    repair(EXAMPLE, model, output)
    return (output / EXAMPLE.name).stat().st_mtime - start


def scores(output: Path) -> list[str]:
    from pronoun_repair.evaluation.evaluate import ScoredLine, evaluate

    columns = pq.read_table(output, columns=["translation", "repaired", "reference", "doc_id"])
    found = evaluate(list(map(ScoredLine, *columns.to_pydict().values())), bleu=False)
    return [
        f"{found.better} / {found.worse}",
        f"{found.precision:.2f}",
        f"{found.net_repaired:.3f}",
    ]


def plain_loop(model: str, docs: list[Document]) -> Counter[str]:
    """The seconds of each stage of a Repairer whose models are loaded."""
    from pronoun_repair.engine import Repairer
    from pronoun_repair.engine.judges.classifiers.predictor import Predictor
    from pronoun_repair.engine.stages import Engine

    seconds: Counter[str] = Counter()

    def clock(owner: type, method: str, stage: Callable[[object], str]) -> None:
        real = getattr(owner, method)

        @wraps(real)
        def timed(self: object, *arguments: object) -> object:
            start = time.perf_counter()
            result = real(self, *arguments)
            seconds[stage(self)] += time.perf_counter() - start
            return result

        setattr(owner, method, timed)

    for method in ("window", "classify", "edit"):
        clock(Engine, method, lambda _, method=method: method)
    clock(Predictor, "score", lambda self: "large" if self.backbone.depth > 12 else "base")
    repairer = Repairer(model, device="cpu")
    for part in (documents(EXAMPLE), docs):
        seconds.clear()
        start = time.perf_counter()
        for rows in part:
            repairer.repair(
                *([r.get(n) for r in rows] for n in ("source", "translation", "speaker"))
            )
        seconds["all"] = time.perf_counter() - start
    seconds["gate and decision"] = seconds["classify"] - seconds["base"] - seconds["large"]
    return seconds


if __name__ == "__main__":
    main()
