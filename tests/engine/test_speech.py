import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pronoun_repair.engine.markup import strip_markup
from pronoun_repair.engine.slots import find_slots
from pronoun_repair.engine.speech import spoken
from pronoun_repair.schemas.records import Line


def seen(source, translation, speaker=None):
    line = spoken(Line(source, translation, speaker))
    return line.source, " ".join(strip_markup(line.translation).split()), line.speaker


@pytest.mark.parametrize(
    ("source", "translation", "speaker"),
    [
        ("（健）京都へ行く", "He goes.", "健"),
        ("（健（けん））京都(きょうと)へ行く", "(Ken) He goes.", "健"),
        ("（健の声）京都へ行く", "Ken: He goes.", "健"),
        ("健：京都へ行く", "KEN: He goes.", "健"),
        ("京都へ行く", "KEN: He goes.", "Ken"),
        ("京都へ行く", "HIS WIFE (V.O.): He goes.", "His Wife"),
        ("京都へ行く", "[door closes] MAN 2: He goes.", "Man 2"),
        ("京都へ行く", "<v.loud Ken Mori>He goes.</v>", "Ken Mori"),
        ("京都へ行く", "<i>Ken:</i> He goes.", "Ken"),
        ("<ruby>京都<rp>(</rp><rt>きょうと</rt><rp>)</rp></ruby>へ行く", "He goes.", None),
        ("{\\an8}｜京都《きょうと》へ行く", "He<br>goes.", None),
        ("京都（きょうと）へ行く（笑）", "He (laughs) goes.", None),
        ("（ドアが閉まる音）京都へ行く", "[he shuts his door] He goes.", None),
        ("（ため息）京都へ行く", "He goes. *she sighs*", None),
        ("京都へ行く", "{\\i1}He goes.\\N(It was her ring.)", None),
    ],
)
def test_only_speech_is_seen(source, translation, speaker):
    assert seen(source, translation) == ("京都へ行く", "He goes.", speaker)


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("森田（もりた、1948年 - ）は画家。", "Morita (1948 - ) is a painter."),
        ("森田（もりた）は、日本の画家。", "Smith (he was 74) died."),
        ("注：彼は来ない。", "Note: he won't come."),
        ("父：藤原為時", "Father: Fujiwara no Tametoki"),
        ("（彼は為時の子である。）", "(He was a son of Tametoki)"),
        ("【速報】米国（アメリカ）へ", "UPDATE: [he] left at 10:30 for the broadcaster (NHK)."),
        ("(1) 行く。", "(1) He goes. See https://example.com."),
    ],
)
def test_prose_is_left_alone(source, translation):
    assert spoken(Line(source, translation)) == Line(source, translation)


def test_a_known_speaker_wins_and_is_recognised_as_a_label():
    assert seen("（健）行く", "He goes.", "A")[2] == "A"
    assert seen("行く", "Ken: He goes.", "Ken") == ("行く", "He goes.", "Ken")


def test_two_labels_leave_a_turn_and_no_speaker():
    assert seen("行く", "KEN: I go.\nAKI: I stay.") == ("行く", "I go. - I stay.", None)


def test_a_caption_alone_is_an_empty_line():
    assert spoken(Line("（ため息）", "<i>[he sighs]</i>")).skip_reason == "empty"


PIECES = ["KEN", ":", "(", ")", "[", "]", "he sighs", "健", "（", "）", "けん", "<rt>", "</rt>"]
PIECES += ["<i>", "\\N", "\n", "- ", ". ", "*", "I"]
TEXT = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=14).map("".join)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(TEXT, TEXT)
def test_the_translation_keeps_its_offsets(source, translation):
    said = spoken(Line(source, translation)).translation
    assert all(new in (old, " ", "-") for old, new in zip(translation, said, strict=True))


@pytest.mark.parametrize(
    ("source", "said", "speaker"),
    [
        ("（２人）行こう", "行こう", "２人"),
        ("<i>(3人の声)行こう</i>", "行こう", "3人"),
        ("ＧＯ(ゴー)だ", "ＧＯだ", None),
        ("<i>Tokyo（とうきょう）の１(ひと)つ</i>", "Tokyoの１つ", None),
        ("<ruby-base>京都</ruby-base><ruby-text>きょうと</ruby-text>だ", "京都だ", None),
        ("<i>大人（２人）で行く</i>", "大人（２人）で行く", None),
    ],
)
def test_labels_and_readings_with_digits_or_latin_letters(source, said, speaker):
    assert seen(source, "Go.") == (said, "Go.", speaker)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"\C[2]He\C[0] left.", "He left."),
        (r"\I[64]\FS[24]He\| left.\^", "He left."),
        ("¥c[#ff0000]He left.", "He left."),
        ("{i}He{/i} {color=#f00}left.{/color}", "He left."),
        ("[i]He[/i] left.", "He left."),
        (r"\V[1] says he left.", r"\V[1] says he left."),
        ("<He left.>", "<He left.>"),
        ("<He's gone>", "<He's gone>"),
        ("<Him?>", "<Him?>"),
        ("<he left>", "<he left>"),
        (r"\{He\} left.", "He left."),
        (r"<and so\Nhe left>", "<and so he left>"),
        ('<v Mr. Mori><font color="red">He</font> met <your name>.', "He met ."),
        ("<I>He</I> left.<br />", "He left. "),
    ],
)
def test_markup_hides_no_pronoun_and_adds_none(text, shown):
    assert strip_markup(text) == shown
    assert [slot.person for slot in find_slots(text)] == ["he"]
