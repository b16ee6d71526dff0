"""Draws training windows: labelled translations, and references made to resemble those."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..engine.excerpts import narrow, whole
from ..engine.gender import OTHER_GENDER, stated_genders
from ..engine.judges.windows import Text, Window, cut_windows
from ..engine.slots import find_slots
from ..schemas.pack import SourcePronouns
from ..schemas.persons import PERSONS
from ..schemas.settings import Settings
from .corpus import Document
from .options import Options
from .planting import planted, swapped

DROP_RATE = 0.65
CONTEXT_ERROR_RATE = 0.2
# The class of a slot that has no label.
UNKNOWN = -100

Example = tuple[Window, list[int]]
"""A window, and the index in PERSONS that each of its slots should have."""


def examples_in(
    documents: Sequence[Document], pronouns: SourcePronouns, options: Options
) -> Iterator[Example]:
    """Those of one file, in random order. Labels are used in place of a reference."""
    rng, context = random.Random(options.seed), (options.left_context, options.right_context)
    found = [example for document in documents for example in _labelled(document, context)]
    yield from rng.sample(found, len(found))
    for window in draw([d for d in documents if d.labels is None], *context, rng):
        window = augmented(window, pronouns, rng)
        yield window, [PERSONS.index(slot.person) for slot in window.line.slots]


def _labelled(document: Document, context: tuple[int, int]) -> Iterator[Example]:
    if document.labels is None or document.translations is None:
        return
    for index, window in cut_windows(whole(document.translations), *context).items():
        right = [document.labels[index].get(slot.start) for slot in window.line.slots]
        if any(right):
            yield window, [PERSONS.index(persons[0]) if persons else UNKNOWN for persons in right]


def draw(
    documents: Sequence[Document], left: int, right: int, rng: random.Random, balance: float = 0.5
) -> Iterator[Window]:
    """Every line with a slot, in random order. `balance` brings rare persons forward."""
    found = [
        (document.references, index, {slot.person for slot in slots})
        for document in documents
        for index, line in enumerate(document.references)
        if not line.skip_reason and (slots := find_slots(line.translation or ""))
    ]
    margins = Settings().margins
    counts = Counter(person for _, _, persons in found for person in persons)
    found.sort(key=lambda f: rng.expovariate(min(counts[person] for person in f[2]) ** -balance))
    for lines, index, _ in found:
        excerpt = narrow(whole(lines), index, index + 1, margins)
        yield from cut_windows(excerpt, left, right, [len(excerpt.before)]).values()


def augmented(window: Window, pronouns: SourcePronouns, rng: random.Random) -> Window:
    """Drops overt source pronouns, swaps unknowable genders and plants errors in the context."""
    line = window.line
    if rng.random() < DROP_RATE:
        line = replace(line, source=pronouns.dropped(line.source) or line.source)
    alone = not window.before and not window.after
    if alone and _gender_is_unknowable(line, pronouns) and rng.random() < 0.5:
        # So that nothing, a profession least of all, comes to stand for a gender.
        line = replace(line, translation=swapped(line.translation, OTHER_GENDER))
    before, after = (
        tuple(replace(t, translation=planted(t.translation, CONTEXT_ERROR_RATE, rng)) for t in side)
        for side in (window.left, window.right)
    )
    return replace(window, line=line, before=before, after=after)


def _gender_is_unknowable(line: Text, pronouns: SourcePronouns) -> bool:
    return not (
        pronouns.overt(line.source) & {"he", "she"}
        or stated_genders(line.translation)
        or re.search(r"\s[A-Z][a-z]", line.translation)  # It may hold a name,
        or not any(slot.start == 0 for slot in line.slots)  # or start with one.
    )
