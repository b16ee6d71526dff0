"""Loads an encoder's tokenizer."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from ....schemas.digests import digest
from ....schemas.errors import ModelError
from ...packs.cache import prepared
from ...packs.pack import file_digest

_FILE, _IDS = "tokenizer.json", "ids.npy"
# Two letters in a row of a script that is neither Latin, nor Japanese, nor Chinese.
_OTHER_SCRIPT = re.compile(r"[\u0370-\u1dff\uac00-\ud7af]{2}")


def load_tokenizer(folder: Path) -> Tokenizer:
    with _reading(folder):
        tokenizer = Tokenizer.from_buffer((folder / _FILE).read_bytes())
    # A user's "<mask>" or "[SEP]" is text.
    tokenizer.encode_special_tokens = True
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


class PrunedTokenizer:
    """Gives the same ids as the whole tokenizer, which for XLM-R takes a second and 300 MB.

    Most of that is for other scripts. A copy without their words is kept in the cache, and the
    whole is loaded only when a text has such a word.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with _reading(folder):
            key = digest(file_digest(folder / _FILE), _OTHER_SCRIPT.pattern)
        self._pruned, self._ids = _load_pruned(prepared("tokenizers", key[:16], self._write))

    def ids(self, text: str) -> list[int]:
        normalizer = self._pruned.normalizer
        if _OTHER_SCRIPT.search(normalizer.normalize_str(text) if normalizer else text):
            return self._whole.encode(text, add_special_tokens=False).ids
        return self._ids[self._pruned.encode(text, add_special_tokens=False).ids].tolist()

    def token_to_id(self, token: str) -> int | None:
        id = self._pruned.token_to_id(token)
        return None if id is None else int(self._ids[id])

    @cached_property
    def _whole(self) -> Tokenizer:
        return load_tokenizer(self._folder)

    def _write(self, output: Path) -> None:
        """The pruned tokenizer, and for each of its ids that of the whole."""
        whole = load_tokenizer(self._folder)
        stored = json.loads(whole.to_str())
        if (model := stored["model"])["type"] == "Unigram":
            unknown = model["vocab"][model["unk_id"]]
            model["vocab"] = [word for word in model["vocab"] if not _OTHER_SCRIPT.search(word[0])]
            model["unk_id"] = model["vocab"].index(unknown)
            places = {word: id for id, (word, _) in enumerate(model["vocab"])}
            for token in stored["added_tokens"]:
                token["id"] = places.setdefault(token["content"], len(places))
        (output / _FILE).write_text(json.dumps(stored), "utf-8")
        ids = load_tokenizer(output).get_vocab()
        words = sorted(ids, key=ids.__getitem__)
        np.save(output / _IDS, np.array([whole.token_to_id(word) for word in words]))


@lru_cache(maxsize=2)
def _load_pruned(folder: Path) -> tuple[Tokenizer, np.ndarray]:
    """Encoders of one family, such as XLM-R base and large, then share a copy."""
    return load_tokenizer(folder), np.load(folder / _IDS)


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # tokenizers raises nothing narrower.
        raise ModelError(f"{folder / _FILE} can't be read ({error}).") from error


def special_ids(tokenizer: Tokenizer | PrunedTokenizer, *tokens: str) -> list[int]:
    ids = [id for token in tokens if (id := tokenizer.token_to_id(token)) is not None]
    if len(ids) < len(tokens):
        raise ModelError(
            f"The encoder's tokenizer lacks one of {' '.join(tokens)}. Give an XLM-R model for "
            "the masked-word classifier, and a BERT model for the sentence classifier."
        )
    return ids
