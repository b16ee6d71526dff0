"""Decides which cues of the source each cue translates: by their times, checked by their text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from .cues import Cue
from .resemblance import Resemblance
from .sync import weights
from .timing import EXACT_AGREEMENT, Alignment, align
from .track import Track

Links = Sequence[tuple[int, ...]]

# Of a longer source, only the start is compared.
_MOST_CUES = 8


@dataclass(frozen=True)
class Pairing:
    """`links` has, for each of the translation's spoken cues, the indices of its source's.

    `share` is how much of the translation has a source. `slips` are the stretches whose times fit
    and whose text belongs elsewhere. `is_doubtful` if neither shows the files to be in step.
    """

    links: Links
    share: float
    slips: list[list[Cue]]
    is_doubtful: bool
    alignment: Alignment


def link(source: Track, translation: Track, offset: int | None) -> Pairing:
    """`offset` is in milliseconds, or None to find it."""
    cues = translation.spoken_cues
    alignment = align(source.spoken_cues, cues, offset)
    timed = alignment.links
    if source.file is translation.file:
        # The rows of one cue belong together, whatever else is on screen.
        own = {cue: (index,) for index, cue in enumerate(source.spoken_cues)}
        timed = [own.get(cue, indices) for cue, indices in zip(cues, timed, strict=True)]
    links = [sure or guess for sure, guess in zip(timed, alignment.guesses, strict=True)]
    # Consecutive cues with the same source are compared as one.
    paired = (index for index, indices in enumerate(links) if indices)
    blocks = [list(run) for _, run in groupby(paired, links.__getitem__)]
    texts = Resemblance(
        [_text(source, links[block[0]][:_MOST_CUES]) for block in blocks],
        [_text(translation, block) for block in blocks],
        source.language,
    )

    def within(stretch: Iterable[int]) -> list[int]:
        return [index for place in stretch for index in blocks[place]]

    unlinked: set[int] = set()
    for is_timed, run in groupby(range(len(blocks)), lambda place: bool(timed[blocks[place][0]])):
        if not is_timed and not texts.confirms(places := list(run)):
            unlinked.update(index for index in within(places) if not timed[index])
    slipped = texts.slipped
    if alignment.agreement >= EXACT_AGREEMENT:
        # The times are the source's own, so the text has slipped further than was looked.
        slipped = sorted([*slipped, *texts.unrelated], key=lambda stretch: stretch.start)
    elif offset is None:
        unlinked.update(*map(within, texts.unrelated))
    links = [() if index in unlinked else indices for index, indices in enumerate(links)]
    slips = [[cues[index] for index in within(stretch) if links[index]] for stretch in slipped]
    share = float(np.average(list(map(bool, links)), weights=weights(cues))) if cues else 0.0
    is_doubtful = alignment.is_doubtful and not texts.confirms(range(len(blocks)))
    return Pairing(links, share, list(filter(None, slips)), is_doubtful, alignment)


def _text(track: Track, indices: Iterable[int]) -> str:
    return " ".join(track.speech[index].text for index in indices)
