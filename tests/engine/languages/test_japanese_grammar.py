import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pronoun_repair.engine.languages.japanese_grammar import analyse


def main_clause(source):
    return analyse(source)[-1].clauses[-1]


@pytest.mark.parametrize(
    ("source", "cue", "possible", "impossible"),
    [
        ("犬を飼いたがっている。", "shown_feeling", "he", "I"),
        ("来月引っ越すそうだ。", "hearsay", "she", "I"),
        ("財布をなくしたんだって。", "hearsay", "he", "I"),
        ("眠そうだね。", "appearance", "you", "I"),
        ("海が見たい。", "wish", "I", "he"),
        ("海が見たい？", "wish", "you", "I"),
        ("窓を開けてください。", "request", "you", "I"),
        ("ちょっと待って。", "request", "you", "I"),
        ("そろそろ帰ろう。", "volitional", "we", "he"),
        ("傘を貸してくれた。", "gives_to_speaker", "she", "I"),
        ("明日いらっしゃいます。", "honorific", "you", "I"),
        ("何時に出発されますか？", "honorific", "you", "I"),
        ("駅までお送りします。", "humble", "I", "you"),
        ("三時に伺います。", "humble", "we", "he"),
    ],
)
def test_a_construction_tells_the_subject(source, cue, possible, impossible):
    clause = main_clause(source)
    assert cue in clause.cues
    assert possible not in clause.excludes
    assert impossible in clause.excludes


@pytest.mark.parametrize(
    "source",
    [
        "そうですね。",
        "母を尊敬している。",
        "駅まで歩いた。",
        "渋滞につかまっちゃって。",
        "急用があってさ。",
    ],
)
def test_a_look_alike_excludes_nobody(source):
    assert not main_clause(source).excludes


def test_each_sentence_of_a_line_is_read_alone():
    first, second = analyse("私は先に帰るよ 君はどうする？")
    assert [s.clauses[-1].subject.referent for s in (first, second)] == ["I", "you"]
    assert (first.asks, second.asks) == (False, True)


@pytest.mark.parametrize(
    ("source", "referent"),
    [
        ("姉は先に出た。", "she"),
        ("お父さんが怒った。", "he"),
        ("田中さんは来ない。", "someone"),
        ("子供たちは寝た。", "they"),
        ("電車が遅れた。", "it"),
    ],
)
def test_whom_a_subject_means(source, referent):
    assert main_clause(source).subject.referent == referent


@pytest.mark.parametrize(
    ("source", "gender"),
    [("商家の長女。", "she"), ("女王に仕えた画家。", None), ("日本の女流歌人である。", "she")],
)
def test_only_a_predicate_states_a_gender(source, gender):
    assert main_clause(source).states == gender


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text("私は母がそうだってくれるお帰りに「」（）。？ 、a1\n\0\ud800", max_size=20))
def test_any_text_is_read(source):
    assert all(clause.words for sentence in analyse(source) for clause in sentence.clauses)
