"""Chooses the lines that the decision model is fitted on."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from zlib import crc32

import numpy as np

from ..engine.excerpts import whole
from ..engine.gender import OTHER_GENDER
from ..engine.judges.windows import Window, cut_windows
from ..schemas.pack import SourcePronouns
from ..schemas.records import Line
from .calibration import Case
from .corpus import Document
from .labels import exact_support, labelled_support, support
from .planting import main_gender, with_wrong_gender, with_wrong_subjects

PLANTED_RATE = 0.1
_HELD_OUT_SHARE, _HELD_OUT_LINES = 0.1, 1000
_BLOCK_LINES = 40


def hold_out(documents: Sequence[Document], seed: int) -> tuple[list[Document], list[Document]]:
    """Training and dev documents, for a corpus that comes without a dev set."""
    if any(document.labels is not None for document in documents):
        return _share_labels(documents)
    training, dev = random.Random(seed).sample(documents, len(documents)), []
    wanted = min(_HELD_OUT_LINES, _HELD_OUT_SHARE * sum(len(d.references) for d in documents))
    while wanted > 0 and len(training) > 1:
        dev.append(training.pop())
        wanted -= len(dev[-1].references)
    return training, dev


def _share_labels(documents: Sequence[Document]) -> tuple[list[Document], list[Document]]:
    """The same documents twice, each label in one: for training, and a third for calibration.

    Runs of lines go together, and by their source, so that one text by two systems is not split.
    Labels that are too few to share all go to calibration.
    """

    def share(document: Document, for_dev: bool) -> Document:
        lines, labels = document.translations or [], []
        for index, found in enumerate(document.labels or ()):
            first = lines[index - index % _BLOCK_LINES].source or ""
            is_dev = crc32(first.encode(errors="replace")) % 3 == 0
            labels.append(found if is_dev == for_dev else {})
        return replace(document, labels=labels)

    training, dev = ([share(d, for_dev) for d in documents] for for_dev in (False, True))
    if not any(any(document.labels or ()) for document in dev):
        return dev, training
    return training, dev


def dev_cases(
    documents: Sequence[Document], context: tuple[int, int], pronouns: SourcePronouns
) -> Iterator[tuple[Document, Case]]:
    """Each case with its document. Translations of one document by several systems share weight."""
    versions = Counter(map(_sources, documents))
    for document in documents:
        weight = versions[_sources(document)] ** -0.5
        for index, window in cut_windows(whole(document.translations or []), *context).items():
            if found := _support(document, index, window):
                yield document, Case(window, found, weight)
    unlabelled = [document for document in documents if document.labels is None]
    for document, lines, weight in _with_planted_errors(unlabelled, pronouns):
        for index, window in cut_windows(whole(lines), *context).items():
            reference = document.references[index].translation or ""
            yield document, Case(window, exact_support(window.line.translation, reference), weight)


def _sources(document: Document) -> tuple[str | None, ...]:
    return tuple(line.source for line in document.translations or document.references)


def _support(document: Document, index: int, window: Window) -> list[np.ndarray] | None:
    if document.labels is not None:
        labels = document.labels[index]
        return labelled_support(window.line.slots, labels) if labels else None
    reference = document.references[index].translation
    read = exact_support if _nearly_reference(document) else support
    return read(window.line.translation, reference) if reference else None


def _with_planted_errors(
    documents: Sequence[Document], pronouns: SourcePronouns
) -> Iterator[tuple[Document, list[Line], float]]:
    """Each text with its document and its weight.

    References with a few planted errors teach restraint with good text. Others get the wrong
    gender throughout, which teaches that a translator can be steadily wrong.
    """
    unique = list({tuple(document.references): document for document in documents}.values())
    yield from ((d, _planted(d.references), 2) for d in unique if not _nearly_reference(d))
    about = [[d for d in unique if main_gender(d.references) == person] for person in OTHER_GENDER]
    for pair in zip(*about, strict=False):  # As many men as women.
        yield from ((d, _planted(with_wrong_gender(d.references, pronouns)), 1) for d in pair)


def _planted(lines: Sequence[Line]) -> list[Line]:
    return with_wrong_subjects(lines, PLANTED_RATE, lines[0].source or "")


def _nearly_reference(document: Document) -> bool:
    """Then its translation is already the reference with errors planted."""
    pairs = zip(document.translations or (), document.references, strict=False)
    return sum(ours == theirs for ours, theirs in pairs) > len(document.references) / 3
