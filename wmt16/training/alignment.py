"""Aligns words with Thot's implementation of eflomal."""

from collections.abc import Sequence
from typing import Any

from ...schemas.errors import ModelError
from ..syntax import Tokens
from ..task import Link

# A word's first letters stand for it, which pools the inflections of a small corpus.
_PREFIX = 5
# A start for a corpus too small to teach its pronouns. A large one outweighs it.
_DICTIONARY = 3 * [
    ((pair.split(":")[0],), (pair.split(":")[1],))
    for pair in "ich:i wir:we du:you er:he sie:she sie:they es:it ist:is sind:are .:. ,:,".split()
]


def align(pairs: Sequence[tuple[Tokens, Tokens]]) -> list[tuple[Link, ...]]:
    """Aligns German to English and back, and merges the two by grow-diag-final-and."""
    stems = [
        tuple([w[:_PREFIX].lower() for w in side] for side in p) for p in [*pairs, *_DICTIONARY]
    ]
    forward, backward = _matrices(stems), _matrices([pair[::-1] for pair in stems])
    links = []
    for one, other in zip(forward, backward, strict=True):
        other.transpose()
        one.grow_diag_final_and(other)
        rows, columns = one.to_numpy().nonzero()
        links.append(tuple(zip(rows.tolist(), columns.tolist(), strict=True)))
    return links[: len(pairs)]


def _matrices(pairs: Sequence[Sequence[Sequence[str]]]) -> list[Any]:
    try:
        from thot.alignment import EflomalAlignmentModel  # pyright: ignore[reportMissingModuleSource]
    except ImportError as error:
        raise ModelError(
            "Building a task file needs the word aligner sil-thot. Install pronoun-repair with "
            "its wmt16 extra: pip install '.[wmt16]'"
        ) from error
    model = EflomalAlignmentModel()
    model.seed, model.num_samplers, model.deterministic = 1, 1, True
    model.emit_training_alignments = True
    for source, target in pairs:
        model.add_sentence_pair(source, target)
    model.start_training()
    for _ in range(model.scheduled_iterations):
        model.train()
    model.end_training()
    return [model.get_training_alignment(number)[1] for number in range(len(pairs))]
