"""Chooses the lines that the decision model is fitted on."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence

from ..engine.gender import OTHER_GENDER
from ..schemas.pack import SourcePronouns
from ..schemas.records import Line
from .calibration import Case, cases_of
from .corpus import Document
from .planting import main_gender, with_wrong_gender, with_wrong_subjects

PLANTED_RATE = 0.1
_HELD_OUT_SHARE, _HELD_OUT_LINES = 0.1, 1000


def hold_out(documents: Sequence[Document], seed: int) -> tuple[list[Document], list[Document]]:
    """Training and dev documents, for a corpus that comes without a dev set."""
    training, dev = random.Random(seed).sample(documents, len(documents)), []
    wanted = min(_HELD_OUT_LINES, _HELD_OUT_SHARE * sum(len(d.references) for d in documents))
    while wanted > 0 and len(training) > 1:
        dev.append(training.pop())
        wanted -= len(dev[-1].references)
    return training, dev


def dev_cases(
    documents: Sequence[Document], context: tuple[int, int], pronouns: SourcePronouns
) -> Iterator[tuple[Document, Case]]:
    """Each case with its document.

    Real translations teach which errors are common, and those of one document by several systems
    share its weight. References with a few planted errors teach restraint with good text. Others
    get the wrong gender throughout, which teaches that a translator can be steadily wrong.
    """
    versions = Counter(tuple(document.references) for document in documents)
    unique = list({tuple(document.references): document for document in documents}.values())
    texts: list[tuple[Document, list[Line], float]] = [
        (document, document.translations, versions[tuple(document.references)] ** -0.5)
        for document in documents
        if document.translations
    ]
    texts += [(d, _planted(d.references), 2) for d in unique if not _nearly_reference(d)]
    about = [[d for d in unique if main_gender(d.references) == person] for person in OTHER_GENDER]
    for pair in zip(*about, strict=False):  # As many men as women.
        texts += [(d, _planted(with_wrong_gender(d.references, pronouns)), 1) for d in pair]
    for document, lines, weight in texts:
        planted = lines is not document.translations or _nearly_reference(document)
        for case in cases_of(lines, document.references, context, weight, planted):
            yield document, case


def _planted(lines: Sequence[Line]) -> list[Line]:
    return with_wrong_subjects(lines, PLANTED_RATE, lines[0].source or "")


def _nearly_reference(document: Document) -> bool:
    """Then its translation is already the reference with errors planted."""
    pairs = zip(document.translations or (), document.references, strict=False)
    return sum(ours == theirs for ours, theirs in pairs) > len(document.references) / 3
