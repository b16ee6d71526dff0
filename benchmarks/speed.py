"""Times Pryzant's inference and each bundled pack, from Parquet to shards, on news and chat.

Every contender is a command of its own, with all cores, so the machine should be quiet. A pack's
start-up is the time of the same command on a few lines that need every model, and is taken off its
time for the rate. The baseline is slow, so it gets only every sixth document.
"""

import argparse
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent
COMMAND = Path(sys.executable).with_name("pronoun-repair")
EXAMPLES = HERE.parent / "examples"
CORES = len(os.sched_getaffinity(0))
COLUMNS = ("source", "translation", "speaker")
Document = list[dict]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds ja-en")
    parser.add_argument("--sets", nargs="+", default=["news", "chat"], help="of ja-en/keyed")
    parser.add_argument("--models", nargs="+", default=["default", "fast"])
    parser.add_argument("--copies", type=int, default=2, help="of the text, for a longer run")
    args = parser.parse_args()
    if "OMP_NUM_THREADS" in os.environ:
        parser.error("OMP_NUM_THREADS would hold the baseline back. Unset it.")
    docs = [d for name in args.sets for d in documents(args.data / f"ja-en/keyed/{name}.parquet")]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        print(f"{CORES} cores. First download: {download_gigabytes():.2f} GB")
        start_up(scratch)
        rates(args.models, docs, args.copies, scratch)
        text = write(docs, scratch / "text.parquet")
        one, two = (peak_gigabytes(repair(text, "default", workers)) for workers in (1, 2))
        print(f"\nMemory (PSS): one worker {one:.2f} GB, two {two:.2f} GB, {two / one:.2f} times")


def download_gigabytes() -> float:
    """As it lies on disk."""
    fetched = subprocess.check_output([COMMAND, "fetch"], text=True).splitlines()
    folders = [Path(line.split("  ")[-1].strip()) for line in fetched]
    return sum(f.stat().st_size for folder in folders for f in folder.rglob("*")) / 1e9


def start_up(scratch: Path) -> None:
    """Medians of five warm runs, which take turns."""
    commands = {"import torch": [sys.executable, "-c", "import torch"]}
    for name in ("documentary", "drama"):
        files = (EXAMPLES / f"subtitles/{name}.{code}.srt" for code in ("ja", "en"))
        commands[name] = [COMMAND, "subtitles", *files, "--output", scratch / f"{name}.srt"]
    rounds = [[seconds(command) for command in commands.values()] for _ in range(6)][1:]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, median in zip(commands, medians, strict=True):
        print(f"{name}: {median:.2f} s, {median / medians[0]:.2f} times `import torch`", flush=True)


def rates(models: list[str], docs: list[Document], copies: int, scratch: Path) -> None:
    sample = write(docs[::6], scratch / "sample.parquet")
    command = [sys.executable, HERE / "baseline.py", sample, scratch / "baseline.parquet"]
    baseline = pq.read_metadata(sample).num_rows / float(subprocess.check_output(command))
    print("\n| | Lines a second | Times | Start-up | Encoded | One core, without the encoder |")
    print(f"|---|---|---|---|---|---|\n| Baseline | {baseline:.1f} | 1 | | | |", flush=True)
    text = write(copied(docs, copies), scratch / "long.parquet")
    # Enough lines that every worker gets some.
    few = write(copied(documents(EXAMPLES / "data/biography.parquet"), 2 * CORES), scratch / "few")
    for model in models:
        start = min(seconds(repair(few, model, CORES)) for _ in range(2))
        rate = pq.read_metadata(text).num_rows / (seconds(repair(text, model, CORES)) - start)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            encoded, rest = pool.submit(without_encoder, model, docs).result()
        cells = f"{rate:.0f} | {rate / baseline:.1f} | {start:.1f} s | {encoded:.1%} | {rest:.0f}"
        print(f"| {model} | {cells} |", flush=True)


def without_encoder(model: str, docs: list[Document]) -> tuple[float, float]:
    """The share of lines that the encoder reads, and the lines a second of all the other stages."""
    os.environ["OMP_NUM_THREADS"] = os.environ["RAYON_NUM_THREADS"] = "1"
    from pronoun_repair.beam_pipeline.runners.machine import collect_less
    from pronoun_repair.engine import Repairer
    from pronoun_repair.engine.judges.classifiers.onnx_predictor import OnnxPredictor

    score, calls = OnnxPredictor.score, []

    def timed(self: OnnxPredictor, prompts: list) -> list:
        start = time.perf_counter()
        scores = score(self, prompts)
        calls.append((len(prompts), time.perf_counter() - start))
        return scores

    OnnxPredictor.score = timed
    collect_less()
    repairer = Repairer(model, device="cpu")
    for part in (documents(EXAMPLES / "data/biography.parquet"), docs):
        calls.clear()
        start = time.perf_counter()
        for rows in part:
            repairer.repair(*([row[column] for row in rows] for column in COLUMNS))
    rest = time.perf_counter() - start - sum(taken for _, taken in calls)
    lines = sum(map(len, docs))
    return sum(count for count, _ in calls) / lines, lines / rest


def documents(path: Path) -> list[Document]:
    rows = pq.read_table(path).to_pylist()
    rows = [{name: row.get(name) for name in ("doc_id", "seq", *COLUMNS)} for row in rows]
    return [list(group) for _, group in groupby(rows, itemgetter("doc_id"))]


def copied(docs: list[Document], copies: int) -> list[Document]:
    """Each copy's lines end in more spaces, so that no cache knows them."""
    padded = ("doc_id", "source", "translation")
    return [
        [row | {name: row[name] + " " * copy for name in padded} for row in document]
        for copy in range(copies)
        for document in docs
    ]


def write(docs: list[Document], path: Path) -> Path:
    path = path.with_suffix(".parquet")
    pq.write_table(pa.Table.from_pylist([row for document in docs for row in document]), path)
    return path


def repair(path: Path, model: str, workers: int) -> list:
    flags = ["--model", model, "--device", "cpu", "--force", "--workers", str(workers)]
    return [COMMAND, "run", path, "--output", path.with_suffix(""), *flags]


def seconds(command: list) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start


def peak_gigabytes(command: list) -> float:
    """The proportional set size of the command and all that it starts."""
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        time.sleep(0.5)
    if process.returncode:
        sys.exit(process.returncode)
    return peak / 1e9


if __name__ == "__main__":
    main()
