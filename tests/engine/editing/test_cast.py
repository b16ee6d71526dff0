from functools import partial

import pytest

from pronoun_repair.schemas.cast import as_cast

from support import editing

CAST = as_cast(
    [
        {"en": ["Hikaru Mori", "Hikaru"], "ja": ["森光", "ヒカル"], "pronouns": "they"},
        {"en": "Aki", "ja": "亜紀", "pronouns": "she"},
        {"en": "Aki", "pronouns": "he", "doc_id": 7},
        {"en": "Ken", "ja": "健", "pronouns": "he"},
        {"en": "Rin", "ja": "凛", "pronouns": ""},
        {"en": "Wang", "zh": "王", "pronouns": "she"},
        {"en": "Jisu", "ko": "지수", "pronouns": "she"},
    ]
)
last_line = partial(editing.last_line, cast=CAST)

AKI, HIKARU = "亜紀が来た。|Aki came.", "ヒカルが来た。|Hikaru came."
TIRED = "疲れていた。|He was tired."

PROVEN = [
    ("亜紀さんは鍵をなくした。|He lost his keys.", "She lost her keys."),
    ("亜紀は医者だ。|They are a doctor.", "She is a doctor."),
    ("亜紀は自分の鍵をなくした。|Aki lost his keys.", "Aki lost her keys."),
    ("ヒカルは怪我をした。|Hikaru hurt herself.", "Hikaru hurt themselves."),
    ("亜紀さんは傘を開いた。|Mr. Aki opened his umbrella.", "Ms. Aki opened her umbrella."),
    ("健さんは傘を開いた。|Miss Ken opened her umbrella.", "Mr. Ken opened his umbrella."),
    ("ヒカルさん、どうぞ。|Come in, Mr Hikaru.", "Come in, Mx Hikaru."),
    ("小王丢了自己的钥匙。|Wang lost his keys.", "Wang lost her keys."),
    ("王老师打开了伞。|Mr. Wang opened his umbrella.", "Ms. Wang opened her umbrella."),
    ("지수 씨는 자기 자리에 앉았다.|Mr. Jisu took his seat.", "Ms. Jisu took her seat."),
]


@pytest.mark.parametrize("joint", [False, True])
@pytest.mark.parametrize(("line", "expected"), PROVEN)
def test_what_a_sentence_proves_beats_any_judge_and_the_filter(line, expected, joint):
    result = last_line(line, joint=joint, filtered=True)
    assert result.repaired == expected
    (edit,) = result.edits
    assert (edit.reason, edit.confidence) == ("cast", 1.0)
    assert edit.note in {member.name for member in CAST.members}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([HIKARU, TIRED], "They were tired."),
        ([HIKARU, "彼は医者だ。|He is a doctor."], "They are a doctor."),
        (["亜紀は鍵をなくした。|Aki lost his keys."], "Aki lost her keys."),
        (["亜紀は忙しいと言った。|Aki says he is busy."], "Aki says she is busy."),
        (["亜紀が来た。|Akii came.", TIRED], "She was tired."),
        (["来た。|Ākī came.", TIRED], "She was tired."),
        (["亜紀は京都で生まれた。|Aki was born in Kyoto.", TIRED], "She was tired."),
        ([AKI, *["時が過ぎた。|Time passed."] * 30, TIRED], "She was tired."),
        ([AKI, "健が迎えた。|Ken greeted him."], "Ken greeted her."),
    ],
)
def test_the_only_candidate_beats_a_pack_and_is_left_to_a_language_model(lines, expected):
    result = last_line(*lines, filtered=True)
    assert result.repaired == expected
    assert {(edit.reason, edit.confidence) for edit in result.edits} == {("cast", 1.0)}
    assert last_line(*lines, joint=True).edits == ()


def test_a_guess_is_suggested_with_the_persons_name():
    lines = "太郎が来た。|Taro came.", "亜紀は忙しいと言う。|Aki says he is busy."
    (edit,) = last_line(*lines).edits
    assert (edit.outcome, edit.reason, edit.note) == ("dropped", "cast_guess", "Aki")
    assert (edit.after, edit.confidence) == ("she", 0.5)


@pytest.mark.parametrize(
    "lines",
    [
        [TIRED],
        ["亜紀は太郎に会った。|Aki met Taro.", TIRED],
        ["亜紀は健に会った。|Aki met Ken.", TIRED],
        ["亜紀の父が来た。|Aki's father came.", TIRED],
        ["健が来た。|Ken came.", "亜紀は笑った。|Aki smiled.", TIRED],
        ["健が来た。|Ken came.", "亜紀は手を取った。|Aki took his hand."],
        ["太郎が来た。|Taro came.", "亜紀は彼が好きだと言う。|Aki says he is nice."],
        ["亜紀は会った。|Aki met him."],
        ["亜紀、疲れてるよ。|Aki, he is tired."],
        [AKI, "好きだ。|He likes her."],
        [AKI, "疲れていた。|They were tired."],
        [AKI, "疲れた。|I am tired."],
        ["亜紀は元気？|Are you well?"],
        ["凛が来た。|Rin came.", TIRED],
        ["亜紀です。|This is Aki.|Aki", f"{TIRED}|Aki"],
        ["亜紀が言ったの？|Aki said that?", "いい男だね。|He's a fine man."],
        ["亜紀は君の兄を待った。|Aki waited for your brother.", "来なかった。|But he never came."],
        ["亜紀さんのご主人です。|This is Mr. Aki."],
        ["亜紀さん夫妻です。|This is Mr. and Mrs. Aki."],
        ["王先生来了。|Mr. Wang came."],
    ],
)
def test_a_pronoun_or_a_title_that_may_be_someone_elses_is_left(lines):
    assert last_line(*lines).edits == ()


@pytest.mark.parametrize(("before", "word"), [(AKI, "She was"), (HIKARU, "They were")])
def test_a_pack_cannot_overrule_a_right_pronoun(before, word):
    result = last_line(before, f"疲れていた。|{word} tired.", odds={word.split()[0]: {"he": 1.0}})
    (edit,) = result.edits
    assert (result.repaired, edit.reason) == (f"{word} tired.", "against_cast")
    assert edit.splices, "A reviewer can still accept it"


def test_a_language_model_overrules_all_but_proof():
    odds = {"She": {"he": 0.9}, "herself": {"he": 0.9}}
    free = last_line(AKI, "疲れていた。|She was tired.", odds=odds, joint=True)
    assert free.repaired == "He was tired."
    (edit,) = last_line("亜紀は怪我をした。|Aki hurt herself.", odds=odds, joint=True).edits
    assert (edit.outcome, edit.reason, edit.note) == ("dropped", "against_cast", "Aki")


def test_a_language_model_may_find_that_a_name_is_the_listeners():
    line = "亜紀は元気だ。|He is well."
    assert last_line(line, odds={"He": {"you": 0.9}}, joint=True).repaired == "You are well."


def test_each_document_has_its_own_cast():
    assert last_line("アキが来た。|Aki came.", TIRED, doc_id="7").edits == ()
