import random

import pytest

from pronoun_repair.engine.judges.classifiers.tokens import PrunedTokenizer, load_tokenizer
from pronoun_repair.engine.packs.encoders import ensure_encoder
from pronoun_repair.engine.packs.pack import Pack
from pronoun_repair.schemas.errors import ModelError
from pronoun_repair.schemas.settings import Settings

from support.corpus import SOURCES, TRANSLATIONS

ODD = [
    "Привет",
    "한국어",
    "(´Д`)",
    "ﾊﾟﾝ",
    "café",
    "😀",
    "<mask>",
    "Ω",
    "ΩΩ",
    "\U00020000",
    " ",
    "\n",
]


@pytest.mark.slow
def test_the_pruned_tokenizer_gives_the_ids_of_the_whole():
    encoder = ensure_encoder(Pack.open(Settings()).encoder)
    pruned, whole, rng = PrunedTokenizer(encoder), load_tokenizer(encoder), random.Random(0)
    for _ in range(500):
        parts = rng.choices([*SOURCES, *TRANSLATIONS, *ODD], k=3)
        text = "".join(part[rng.randrange(len(part)) :] for part in parts)
        assert pruned.ids(text) == whole.encode(text, add_special_tokens=False).ids
    assert pruned.token_to_id("<mask>") == whole.token_to_id("<mask>")


def test_a_damaged_tokenizer_is_named(tmp_path):
    (tmp_path / "tokenizer.json").write_text("{")
    with pytest.raises(ModelError, match=r"tokenizer\.json can't be read"):
        PrunedTokenizer(tmp_path)
