import bz2
import gzip
import lzma
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pronoun_repair.engine.editing.lm_filter import LmFilter
from pronoun_repair.engine.editing.lm_tokens import tokenise
from pronoun_repair.schemas.errors import ModelError
from pronoun_repair.training.lm.build import build_lm

kenlm = pytest.importorskip("kenlm")

# "he" is thirty times as common as "she", and ten times as common as "we" or "they".
TEXT = [
    *["He is here.", "He's late.", "He lost his key.", "Ask him.", "He doesn't sing."] * 30,
    *["We are here.", "They are here.", "We're late.", "They lost their key."] * 7,
    *["I am here.", "It is late.", "You are late.", "I don't sing."] * 10,
    *["She is late.", "Ask her.", "She sings."] * 2,
]


@pytest.fixture(scope="module")
def arpa(tmp_path_factory):
    path = tmp_path_factory.mktemp("lm") / "lm.arpa"
    build_lm(TEXT, path, order=3)
    return path


def foreign_model(folder, *lines):
    """A bigram model as another tool might write it, which knows the lines' words as they are."""
    padded = [["<s>", *line.split(), "</s>"] for line in lines]
    words = sorted({"<unk>"}.union(*padded))
    pairs = sorted({f"{line[i]} {line[i + 1]}" for line in padded for i in range(len(line) - 1)})
    path = folder / "foreign.arpa"
    path.write_text(
        f"\\data\\\nngram 1={len(words)}\nngram 2={len(pairs)}\n\n\\1-grams:\n"
        + "".join(f"-2\t{word}\t-1\n" for word in words)
        + "\n\\2-grams:\n"
        + "".join(f"-0.5\t{pair}\n" for pair in pairs)
        + "\n\\end\\\n"
    )
    return path


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("He’s here, isn't he?", "he 's here , is n't he ?"),
        ("<i>I'M</i>\\Nlate{\\an8}", "i 'm late"),
        ("“'Sam' can't”", "\" ' sam ' ca n't \""),
        ("a\x00b\u3000c\ud800", "a b c"),
        ("", ""),
    ],
)
def test_tokenise(text, tokens):
    assert tokenise(text) == tokens.split()


def test_plain_rise_is_the_ratio_of_kenlm_perplexities(arpa):
    model = kenlm.Model(str(arpa))
    ratio = model.perplexity("we 're late .") / model.perplexity("he is here .")
    rise = LmFilter(arpa, 0, neutral=False).rise("He is here.", "We’re late.")
    assert rise == pytest.approx(ratio - 1, rel=1e-5)


@pytest.mark.parametrize("after", ["She is here.", "We are here.", "They are here."])
def test_only_the_plain_test_holds_rarity_against_a_pronoun(arpa, after):
    assert LmFilter(arpa, 0.3).accepts("He is here.", after)
    assert not LmFilter(arpa, 0.3, neutral=False).accepts("He is here.", after)


@pytest.mark.parametrize("after", ["We is here.", "I is here.", "She are here.", "Them are here."])
def test_bad_grammar_is_vetoed(arpa, after):
    assert not LmFilter(arpa, 0.3).accepts("He is here.", after)


def test_an_unchanged_line_passes_a_threshold_of_zero(arpa):
    assert LmFilter(arpa, 0).accepts("He is here.", "<b>He</b> is here.")
    assert LmFilter(arpa, 0).accepts("", "")


MIRRORS = [
    ("He", "She"),
    ("he's", "she's"),
    ("him", "her"),
    ("his", "her"),
    ("his", "hers"),
    ("HIMSELF", "HERSELF"),
    *((word, word) for word in ["is", "lost", "key", "Ask", "we", ".", "zebra"]),
]


def test_genders_are_exactly_symmetric_under_any_model(arpa, tmp_path):
    lopsided = foreign_model(tmp_path, "He lost his key", "it's he", "he's HIMSELF", "Ask her")
    filters = [LmFilter(arpa, 0), LmFilter(lopsided, 0)]

    @settings(max_examples=60, derandomize=True, deadline=None)
    @given(st.lists(st.sampled_from(MIRRORS), min_size=1, max_size=10))
    def check(pairs):
        male, female = (" ".join(words) for words in zip(*pairs, strict=True))
        for lm in filters:
            assert lm.rise(male, female) == lm.rise(female, male) == 0
            assert lm.rise("I am here.", male) == lm.rise("I am here.", female)

    check()


@pytest.mark.parametrize("neutral", [True, False])
@pytest.mark.parametrize(
    "lines",
    [
        ("It 's late .", "We 're late .", "I do n't know .", "it is we"),
        ("it's late .", "we're late .", "i don't know ."),
        ("IT'S LATE", "WE'RE LATE", "I DON'T KNOW"),
    ],
    ids=["cased", "whole contractions", "speech"],
)
def test_text_is_written_as_a_foreign_model_expects(tmp_path, lines, neutral):
    lm = LmFilter(foreign_model(tmp_path, *lines), 0.5, neutral=neutral)
    assert lm.accepts("It's late.", "We're late.")
    assert not lm.accepts("It's late.", "We's late.")
    assert not lm.accepts("I don't know.", "I doesn't know.")


@pytest.mark.parametrize(("suffix", "codec"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_models_load_quietly(arpa, tmp_path, capfd, suffix, codec):
    packed = tmp_path / f"モデル.arpa.{suffix}"
    packed.write_bytes(codec.compress(arpa.read_bytes()))
    pair = ("He is here.", "We is here.")
    assert LmFilter(packed, 0).rise(*pair) == LmFilter(arpa, 0).rise(*pair)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("missing.arpa", None),
        ("empty.arpa", lambda data: b""),
        ("prose.arpa", lambda data: b"Dear reader,\n"),
        ("noise.bin", lambda data: b"\xff\xfe\x80 noise\n" * 20),
        ("cut.arpa", lambda data: data[: len(data) // 2]),
        ("cut.arpa.gz", lambda data: gzip.compress(data)[:-30]),
        ("plain.arpa.xz", lambda data: data),
    ],
)
def test_a_bad_file_is_named(arpa, tmp_path, name, damage):
    path = tmp_path / name
    if damage:
        path.write_bytes(damage(arpa.read_bytes()))
    with pytest.raises(ModelError, match=re.escape(str(path))):
        LmFilter(path, 0)
