import pytest

from pronoun_repair.schemas.decoding import decode
from pronoun_repair.schemas.errors import InputError

JAPANESE, ENGLISH = "京都で生まれた。\r\n", "He’s at the café.\r\n"


@pytest.mark.parametrize(
    ("text", "encoding", "bom"),
    [
        *[(JAPANESE, "utf-8", bom) for bom in ("", "\ufeff")],
        *[(JAPANESE, encoding, "\ufeff") for encoding in ("utf-16-le", "utf-16-be")],
        *[(JAPANESE, encoding, "\ufeff") for encoding in ("utf-32-le", "utf-32-be")],
        ("He is here.", "utf-8", ""),
        (JAPANESE, "cp932", ""),
        (ENGLISH, "cp1252", ""),
        (ENGLISH, "utf-8", ""),
        (ENGLISH, "utf-16-le", ""),
        ("", "utf-8", ""),
    ],
)
def test_one_line_is_enough(text, encoding, bom):
    data = (bom + text).encode(encoding)
    decoded = decode(data, "a.txt")
    assert (decoded.text, decoded.encoding, decoded.spliced([])) == (text, encoding, data)
    assert decoded.spliced([(1, 3, "x"), (0, 0, "y")]) == (
        f"{bom}y{text[:1]}x{text[3:]}".encode(encoding)
    )


@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        ("京都で\\N生まれた～。大阪に住んでいる。", "cp932"),
        ("京都で生まれた。大阪に住んでいる。", "euc-jp"),
        ("京都で生まれた。大阪に住んでいる。", "iso-2022-jp"),
        ("出生在北京，现在住在上海，是一位有名的画家。", "gbk"),
        ("出生在台北，現在住在高雄，是一位有名的畫家。", "big5"),
        ("서울에서 태어났고 지금은 부산에 살고 있다.", "cp949"),
    ],
)
def test_a_legacy_encoding_is_read_and_edited(line, encoding):
    text = f"{line}\n{line}\tHe was born.\n{line}"
    decoded, start = decode(text.encode(encoding), "a.txt"), text.index("He")
    assert decoded.text == text
    edited = decoded.spliced([(start, start + 2, "She")])
    assert edited == text.replace("He", "She").encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_sign_of_the_encoding_may_come_late(encoding):
    text = "He was here.\n" * 90_000 + ENGLISH
    assert decode(text.encode(encoding), "a.txt").text == text


@pytest.mark.parametrize("names", ["Aki,亜紀,she", "Ken,健,he\nYuki,ユキ,she"])
def test_a_few_names_are_enough_where_they_are_expected(names):
    text = f"en,ja,pronouns\n{names}\n"
    assert decode(text.encode("cp932"), "cast.csv", japanese=True).text == text


@pytest.mark.parametrize("lines", [1, 20, 500])
@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        *[(line, "cp932") for line in ("He waited…", "♪ He’s here ♪", "“He left.”", "He―")],
        *[(line, "cp1252") for line in ("He waited…", "He’s here", "“He left.”", "He—")],
    ],
)
def test_english_with_only_punctuation_to_show_its_encoding(line, encoding, lines):
    text = f"{line}\nThat was all that anyone heard of it.\n" * lines
    assert decode(text.encode(encoding), "a.txt").text == text


def test_a_splice_keeps_the_spelling_that_windows_gave_a_character():
    decoded = decode(b"\xfb\xfc He \xfb\xfc", "a.txt", "Shift_JIS")
    assert decoded.text == "髙 He 髙"
    assert decoded.spliced([(2, 4, "She")]) == b"\xfb\xfc She \xfb\xfc"


@pytest.mark.parametrize(
    ("encoding", "message"),
    [(None, "a.txt, line 3: .*--encoding"), ("utf-8", "not utf-8"), ("hex", "no encoding 'hex'")],
)
def test_what_cannot_be_decoded(encoding, message):
    with pytest.raises(InputError, match=message):
        decode(JAPANESE.encode() * 2 + b"\xe4\xba", "a.txt", encoding)
