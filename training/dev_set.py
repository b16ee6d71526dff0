"""Chooses the lines that the decision model is fitted on."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence

from .calibration import Case, cases_of
from .corpus import Document
from .planting import with_wrong_subjects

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
    documents: Sequence[Document], context: tuple[int, int]
) -> Iterator[tuple[Document, bool, Case]]:
    """Each case with its document, and whether its errors are planted.

    Real translations teach which errors are common, and references with a few planted errors teach
    restraint with good text. Translations of one document by several systems share its weight.
    """
    versions = Counter(tuple(document.references) for document in documents)
    planted = set()
    for document in documents:
        references = document.references
        if document.translations:
            weight = versions[tuple(references)] ** -0.5
            for case in cases_of(document.translations, references, context, weight):
                yield document, False, case
        if tuple(references) not in planted and not _nearly_reference(document):
            planted.add(tuple(references))
            wrong = with_wrong_subjects(references, PLANTED_RATE, references[0].source or "")
            for case in cases_of(wrong, references, context):
                yield document, True, case


def _nearly_reference(document: Document) -> bool:
    """Then its translation is already the reference with errors planted."""
    pairs = zip(document.translations or (), document.references, strict=False)
    return sum(ours == theirs for ours, theirs in pairs) > len(document.references) / 3
