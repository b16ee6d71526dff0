"""Which lines reach which classifier, with real decision models and scripted scores."""

from dataclasses import dataclass, field

import numpy as np
import pytest

from pronoun_repair.engine.judges.cascade.cascade import Cascade
from pronoun_repair.engine.judges.classifiers.linear import LinearClassifier
from pronoun_repair.engine.judges.windows import Text, Window
from pronoun_repair.engine.packs.pack import Pack
from pronoun_repair.schemas.pack import Encoder, Gate, Manifest, SecondOpinion
from pronoun_repair.schemas.persons import PERSONS
from pronoun_repair.schemas.settings import Settings

# The gate trusts "we" and doubts "I".
GATE = Gate(threshold=0.05, decision={"keep_we": 9, "keep_I": 1})
SECOND = SecondOpinion(
    encoder=Encoder(name="large"),
    left_context=1,
    right_context=2,
    threshold=0.3,
    decision={"second": 1},
)


@dataclass
class Says:
    """Gives 0.9 to the person that it knows for a line. Any other line is too long for it."""

    persons: dict
    asked: list = field(default_factory=list)

    def score(self, windows):
        self.asked += windows
        persons = (self.persons.get(window.line.translation) for window in windows)
        return [p and np.log([[0.9 if q == p else 0.1 / 6 for q in PERSONS]]) for p in persons]


@pytest.fixture
def judge(tiny_pack):
    manifest = Pack.open(Settings(model=str(tiny_pack))).manifest

    def make(first, second=None, **fields):
        changed = manifest.model_copy(update={"decision": {"classifier": 1}, **fields})
        return Cascade(changed, first, LinearClassifier(tiny_pack, "ja"), second)

    return make


def test_each_step_reads_only_what_the_last_left_in_doubt(judge):
    lines = ["We left.", "I left.", "I came.", "I ran.", "I sang."]
    first = Says({"I left.": "I", "I came.": "you", "I ran.": "you"})
    second = Says({"I came.": "they"})
    found = judge(first, second, gate=GATE, second_opinion=SECOND).judge(
        [Window(Text("行ったよ。", line)) for line in lines]
    )
    assert [w.line.translation for w in first.asked] == lines[1:]
    assert [(w.line.translation, w.left_context, w.right_context) for w in second.asked] == [
        ("I came.", 1, 2),
        ("I ran.", 1, 2),
    ]
    likeliest = [v and max(PERSONS, key=v[0].probabilities.get) for v in found]
    assert likeliest == ["we", "I", "they", "you", None]


@pytest.mark.parametrize("fine_tuned", [False, True])
def test_prose_gets_a_second_opinion_only_from_a_fine_tuned_encoder(judge, fine_tuned):
    text, second = Text("町を去った。", "I left."), Says({"I left.": "they"})
    opinion = SECOND.model_copy(update={"fine_tuned": fine_tuned})
    judge(Says({"I left.": "you"}), second, second_opinion=opinion).judge([Window(text)])
    assert bool(second.asked) == fine_tuned


def test_caution_favours_the_translator_in_speech_alone(judge):
    told, said = (Text(source, "I left.") for source in ("町を去った。", "行きますね"))
    windows = [Window(text, before=(text,)) for text in (told, said)]
    found = judge(Says({"I left.": "you"}), speech_caution=np.log(3)).judge(windows)
    odds = [v.probabilities["you"] / v.probabilities["I"] for [v] in found]
    assert odds == pytest.approx([54, 18])


@pytest.mark.parametrize(
    ("opening", "likeliest"),
    [
        ("Mori was a potter.", "he"),
        ("He was a daughter of a merchant.", "she"),
        ("He was the eldest son. She was his wife, and she was a nun.", "she"),
    ],
)
def test_a_gender_flips_only_where_the_text_allows_it(judge, opening, likeliest):
    window = Window(Text("去った。", "He left."), opening=(Text("陶芸家。", opening),))
    [[verdict]] = judge(Says({"He left.": "she"})).judge([window])
    assert max(PERSONS, key=verdict.probabilities.get) == likeliest


def test_a_cascade_needs_an_encoder(tiny_pack):
    fields = Pack.open(Settings(model=str(tiny_pack))).manifest.model_dump()
    with pytest.raises(ValueError, match="need masked-word"):
        Manifest(**fields | {"gate": GATE})
