import pytest

from pronoun_repair.schemas.decoding import decode
from pronoun_repair.schemas.errors import InputError

JAPANESE, ENGLISH = "京都で生まれた。\r\n", "He’s at the café.\r\n"


@pytest.mark.parametrize(
    ("text", "encoding", "bom"),
    [
        *[(JAPANESE, "utf-8", bom) for bom in ("", "\ufeff")],
        *[(JAPANESE, encoding, "\ufeff") for encoding in ("utf-16-le", "utf-16-be")],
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
        decode(JAPANESE.encode() * 2 + b"\x81\n", "a.txt", encoding, japanese=True)
