"""Measures how subtitle cues pair where their times differ, or their text has slipped a cue.

python benchmarks/pairing.py FILE...

Each FILE is Parquet with `source`, and `translation` or `reference`. Its rows, in order, become
episodes of 300 cues. The text is real. The times, and every fault, are simulated.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

from pronoun_repair.schemas.decoding import decode
from pronoun_repair.subtitles.linking import link
from pronoun_repair.subtitles.track import Track

CUES = 300
SLIPS = (10, 30, 150)


class Timed(NamedTuple):
    """A cue, with the places of the source's cues that it translates. Times are in ms."""

    start: float
    end: float
    text: str
    own: frozenset[int]


def episodes(path: Path) -> Iterator[list[tuple[str, str]]]:
    rows = pq.read_table(path).to_pylist()
    pairs = [(row["source"], row.get("translation") or row["reference"]) for row in rows]
    pairs = [pair for pair in pairs if all(pair)]
    for first in range(0, len(pairs) - CUES + 1, CUES):
        yield pairs[first : first + CUES]


def scene(pairs: Sequence[tuple[str, str]], rng: random.Random) -> list[Timed]:
    """The translation, at times that suit the length of its source."""
    cues, at = [], 5000.0
    for number, (source, text) in enumerate(pairs):
        length = min(600 + 110 * len(source), 7000) * rng.uniform(0.75, 1.25)
        cues.append(Timed(at, at + length, text, frozenset([number])))
        [pause] = rng.choices([80, 500, 1500, 8000], [45, 30, 18, 7])
        at += length + pause * rng.uniform(0.5, 1.5)
    return cues


def retimed(cues: Sequence[Timed], rng: random.Random, wobble: float) -> list[Timed]:
    """As another person or program would time them, with one cue in six joined to the last."""
    result: list[Timed] = []
    for start, end, text, own in cues:
        if result and start - result[-1].end < 1500 and rng.random() < 1 / 6:
            last = result.pop()
            start, text, own = last.start, f"{last.text} {text}", last.own | own
        else:
            start += rng.gauss(0, wobble)
        result.append(Timed(start, max(end + rng.gauss(0, wobble), start + 500), text, own))
    return result


def loose(cues: Sequence[Timed], rng: random.Random) -> list[Timed]:
    """In whole seconds, and with short pauses closed."""
    result: list[Timed] = []
    for start, end, text, own in retimed(cues, rng, 500):
        start = result[-1].end if result and start - result[-1].end < 2500 else start // 1000 * 1000
        result.append(Timed(start, max(round(end, -3), start + 1000), text, own))
    return result


def moved(cues: Sequence[Timed], to: Callable[[float], float], rate: float = 1) -> list[Timed]:
    return [
        Timed(to(start) * rate, (to(start) + end - start) * rate, text, own)
        for start, end, text, own in cues
    ]


def slipped(cues: Sequence[Timed], first: int, length: int) -> list[Timed]:
    """Two texts are joined, and one `length` cues later is split in two."""
    last = first + length + 1
    one, two, words = cues[first], cues[first + 1], cues[last].text.split()
    joined = one._replace(text=f"{one.text} {two.text}", own=one.own | two.own)
    halves = words[: len(words) // 2], words[len(words) // 2 :]
    split = [cues[last]._replace(text=" ".join(half)) for half in halves]
    texts = [*cues[:first], joined, *cues[first + 2 : last], *split, *cues[last + 1 :]]
    return [Timed(*cue[:2], *text[2:]) for cue, text in zip(cues, texts, strict=True)]


def faults(
    cues: Sequence[Timed], another: Sequence[Timed], rng: random.Random
) -> Iterator[tuple[str, Sequence[Timed]]]:
    def cut(at: float) -> float:
        return at + 47_300 * (at > cues[CUES // 2].start - 400)

    yield "the source's own times", cues
    yield "another subtitler's times", (other := retimed(cues, rng, 200))
    yield "25 fps and an offset", moved(other, lambda at: at + 31_000, 24 / 25.025)
    yield "a cut", moved(other, cut)
    yield "loose times", loose(cues, rng)
    yield "loose times and a cut", moved(loose(cues, rng), cut)
    yield "another episode", [cue._replace(own=frozenset()) for cue in another]
    for length in SLIPS:
        yield f"{length} cues slipped", slipped(cues, rng.randrange(CUES - length - 1), length)


def track(cues: Sequence[Timed]) -> Track:
    def stamp(at: float) -> str:
        minutes, rest = divmod(max(round(at), 0), 60_000)
        return f"{minutes // 60}:{minutes % 60:02}:{rest / 1000:06.3f}"

    text = "\n\n".join(
        f"{stamp(cue.start)} --> {stamp(cue.end)}\n{' '.join(cue.text.split())}" for cue in cues
    )
    return Track(decode(text.encode(), "cues", "utf-8"), "cues")


def outcomes(source: Track, cues: Sequence[Timed]) -> Iterator[str]:
    """For each cue, whether it gets a source that it translates, another, or none."""
    translation = track(cues)
    pairing = link(source, translation, None)
    unsure = {cue for stretch in pairing.slips for cue in stretch}
    places = {cue: place for place, cue in enumerate(source.cues)}
    owns = {cue: timed.own for cue, timed in zip(translation.cues, cues, strict=True)}
    for cue, indices in zip(translation.spoken_cues, pairing.links, strict=True):
        found = {places[source.speech[index].cue] for index in indices}
        yield "left" if not found or cue in unsure else "right" if owns[cue] & found else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    found = [episode for path in parser.parse_args().files for episode in episodes(path)]
    rng = random.Random(0)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for number, pairs in enumerate(found):
        cues = scene(pairs, rng)
        source = track([cue._replace(text=pair[0]) for cue, pair in zip(cues, pairs, strict=True)])
        for fault, timed in faults(cues, scene(found[number - 1], rng), rng):
            counts[fault].update(outcomes(source, timed))
    print(f"{len(found)} episodes")
    for fault, count in counts.items():
        shares = (f"{count[k] / count.total():.1%} {k}" for k in ("right", "wrong", "left"))
        print(f"{fault}: {', '.join(shares)}")


if __name__ == "__main__":
    main()
