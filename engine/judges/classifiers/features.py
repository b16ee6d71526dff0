"""Hashed features for the linear models. Character n-grams need no word segmenter."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

import numpy as np

from ....schemas.persons import PERSON_OF
from ....schemas.records import Slot
from ...gender import stated_genders
from ...markup import strip_markup
from ..masking import SLOT, english_tokens
from ..windows import Text, Window

Features = tuple[np.ndarray, np.ndarray]
"""Buckets and their values."""

BUCKETS = 1 << 18


def feature_group(names: Iterable[str], weight: float = 1.0) -> Features:
    """Of constant length, so that a long line says no more than a short one."""
    buckets = np.array(sorted({crc32(n.encode(errors="replace")) % BUCKETS for n in names}), int)
    return buckets, np.full(len(buckets), weight / max(len(buckets), 1) ** 0.5, np.float32)


def joined_features(*groups: Features) -> Features:
    return np.concatenate([g[0] for g in groups]), np.concatenate([g[1] for g in groups])


def _ngrams(prefix: str, text: str, longest: int = 3) -> list[str]:
    sizes = range(1, longest + 1)
    return [prefix + text[at : at + n] for n in sizes for at in range(len(text) - n + 1)]


def slot_features(window: Window) -> list[Features]:
    """For each slot: the source, the words around the hidden pronoun and the context's persons."""
    source = strip_markup(window.line.source).strip()
    tokens = english_tokens(window.line.translation)
    shared = joined_features(
        feature_group(_ngrams("s", source), 2),
        feature_group(f"e{source[-n:]}" for n in range(1, 8)),
        feature_group(f"w{token}" for token in ("^", *tokens, "$")),
        feature_group(
            f"c{distance}{line.speaker == window.line.speaker}{slot.quoted}{slot.person}"
            for distance, line in enumerate(reversed(window.left))
            for slot in line.slots
        ),
    )
    places = [at for at, token in enumerate(tokens) if token == SLOT]
    features = []
    for at, slot in zip(places, window.line.slots, strict=True):
        features.append(joined_features(shared, feature_group(near_words(tokens, at, slot), 2)))
    return features


def near_words(tokens: Sequence[str], at: int, slot: Slot) -> list[str]:
    """The words around the slot at `tokens[at]`, and the mark that ends its sentence."""
    tokens, at = ["^", "^", *tokens, "$", "$", "$"], at + 2
    spans = [(-1, 0), (-2, 0), (1, 2), (1, 3), (1, 4), (2, 3), (3, 4), (-1, 2), (-1, 3)]
    near = [f"n{a}{b}{' '.join(tokens[at + a : at + b])}" for a, b in spans]
    ending = next(token for token in tokens[at:] if token in ".?!$")
    return [*near, f"q{slot.quoted}", f"p{ending}", f"p{ending}{tokens[at - 1]}"]


@lru_cache(maxsize=256)
def opening_features(opening: Sequence[Text]) -> Features:
    """What a document's first lines say, less the translator's pronouns."""
    groups = []
    for name, lines in (("lead", opening[:2]), ("open", opening)):
        source = " ".join(strip_markup(line.source)[:200] for line in lines)
        english = " ".join(strip_markup(line.translation)[:400] for line in lines).lower()
        words = [word for word in re.findall(r"[a-z]+", english) if word not in PERSON_OF]
        pairs = [f"{a} {b}" for a, b in pairwise(words)]
        stated = stated_genders(english)
        groups += [
            feature_group(_ngrams(name, source)),
            feature_group(f"{name} {word}" for word in words + pairs),
            feature_group([f"{name} first {stated[:1]}", f"{name} all {sorted(set(stated))}"], 0.4),
        ]
    return joined_features(*groups)
