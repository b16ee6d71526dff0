"""Measures how subtitle cues pair: text that has slipped a cue, and times that differ.

python benchmarks/pairing.py FILE...

Each FILE is Parquet with `source`, and `translation` or `reference`. Its rows, in order, become
episodes of 300 cues. The text is real. The times, and every fault, are simulated.
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow.parquet as pq

from pronoun_repair.engine.languages import language_of
from pronoun_repair.subtitles.cues import Cue
from pronoun_repair.subtitles.slips import slipped
from pronoun_repair.subtitles.timing import align

CUES = 300
SLIPS = (10, 30, 150)

Episode = tuple[list[str], list[str]]
# A translation's cues, each with the indices of the source's cues that it translates.
Timed = list[tuple[float, float, set[int]]]


def episodes(path: Path) -> Iterator[Episode]:
    rows = pq.read_table(path).to_pylist()
    pairs = [(row["source"], row.get("translation") or row["reference"]) for row in rows]
    pairs = [pair for pair in pairs if all(pair)]
    for first in range(0, len(pairs) - CUES + 1, CUES):
        part = pairs[first : first + CUES]
        yield [source for source, _ in part], [text for _, text in part]


def count_slips(episode: Episode, rng: random.Random, counts: Counter[str | int]) -> None:
    sources, texts = episode
    language = language_of(sources)
    false = slipped(sources, texts, language)
    counts.update(episodes=1, alarms=int(bool(false)), left=sum(map(len, false)))
    for length in SLIPS:
        for _ in range(3):
            # Two cues are joined, and a later one is split in two.
            first = rng.randrange(CUES - length - 1)
            last, words = first + length, texts[first + length + 1].split()
            halves = [" ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])]
            joined = f"{texts[first]} {texts[first + 1]}"
            moved = [*texts[:first], joined, *texts[first + 2 : last + 1], *halves]
            found = slipped(sources, [*moved, *texts[last + 2 :]], language)
            counts[length] += sum(first < n <= last for stretch in found for n in stretch)


def scene(sources: list[str], rng: random.Random) -> Timed:
    cues, at = [], 5000.0
    for number, source in enumerate(sources):
        length = min(600 + 110 * len(source), 7000) * rng.uniform(0.75, 1.25)
        cues.append((at, at + length, {number}))
        at += length + rng.choices([80, 500, 1500, 8000], [45, 30, 18, 7])[0] * rng.uniform(
            0.5, 1.5
        )
    return cues


def retimed(cues: Timed, rng: random.Random, wobble: float) -> Timed:
    """As another person or program would time them, with one cue in six joined to the last."""
    result: Timed = []
    for start, end, own in cues:
        if result and start - result[-1][1] < 1500 and rng.random() < 1 / 6:
            start, _, earlier = result.pop()
            own = own | earlier
        else:
            start += rng.gauss(0, wobble)
        result.append((start, max(end + rng.gauss(0, wobble), start + 500), own))
    return result


def loose(cues: Timed, rng: random.Random) -> Timed:
    """In whole seconds, and with short pauses closed."""
    result: Timed = []
    for start, end, own in retimed(cues, rng, 500):
        start = result[-1][1] if result and start - result[-1][1] < 2500 else start // 1000 * 1000
        result.append((start, max(round(end, -3), start + 1000), own))
    return result


def moved(cues: Timed, to: Callable[[float], float]) -> Timed:
    return [
        (to(start), to(start) + (to(start + 1) - to(start)) * (end - start), own)
        for start, end, own in cues
    ]


def faults(cues: Timed, rng: random.Random) -> dict[str, Timed]:
    other, middle = retimed(cues, rng, 200), cues[CUES // 2][0] - 400
    return {
        "another subtitler": other,
        "25 fps and an offset": moved(other, lambda at: at * 24 / 25.025 + 31_000),
        "a cut": moved(other, lambda at: at + 47_300 * (at > middle)),
        "loose times": loose(cues, rng),
        "loose times and a cut": moved(loose(cues, rng), lambda at: at + 47_300 * (at > middle)),
        "another episode": [
            (a, b, set()) for a, b, _ in scene(["x" * rng.randint(5, 40) for _ in cues], rng)
        ],
    }


def as_cues(timed: Timed) -> list[Cue]:
    return [Cue(round(start), round(end), 0, "") for start, end, _ in timed]


def count_links(episode: Episode, rng: random.Random, counts: dict[str, Counter[str]]) -> None:
    source = scene(episode[0], rng)
    for fault, timed in faults(source, rng).items():
        timed.sort(key=lambda cue: cue[0])
        links = align(as_cues(source), as_cues(timed), None).links
        counts.setdefault(fault, Counter()).update(
            "unpaired" if not found else "right" if own & set(found) else "wrong"
            for (_, _, own), found in zip(timed, links, strict=True)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    rng, links = random.Random(0), {}
    for path in parser.parse_args().files:
        counts: Counter[str | int] = Counter()
        for episode in episodes(path):
            count_slips(episode, rng, counts)
            count_links(episode, rng, links)
        total = counts["episodes"]
        found = ", ".join(f"{counts[n] / (3 * n * total):.0%} of {n}" for n in SLIPS)
        print(
            f"{path.name}: false alarms in {counts['alarms']} of {total} episodes "
            f"({counts['left']} cues); slipped cues found: {found}"
        )
    for fault, shares in links.items():
        kinds = ("right", "wrong", "unpaired")
        print(f"{fault}: " + ", ".join(f"{shares[k] / shares.total():.1%} {k}" for k in kinds))


if __name__ == "__main__":
    main()
