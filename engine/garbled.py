"""Recognises a source that some earlier step has garbled, and that no judge can read."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from ..schemas.errors import InputError
from .languages import SOURCE_LETTER

# As JSON, Python, HTML, URLs, mail and R write them, and ISO-2022-JP taken for ASCII.
_ESCAPES = re.compile(
    r"(?:\\+u[3-9a-dfA-DF][\da-fA-F]{3}|&(?:amp;)?#(?:\d{5}|[xX][\da-fA-F]{4});|%u[\da-fA-F]{4}"
    r"|<?U\+[\da-fA-F]{4}>?|(?:\\+x|%|=)[89a-fA-F][\da-fA-F]|\\[23][0-7]{2}){2,}"
    r"|\x1b?\$B[!-~]{2,}?\x1b?\([BJ]"
)
# Among those with two bytes a letter: the encoding that a text was read in, and the one it had.
_MIX_UPS = [("cp932", "utf-8"), ("gbk", "utf-8"), ("gbk", "cp932"), ("cp932", "euc_jp")]
_HIRAGANA = re.compile("[ぁ-ゖ]")
_ENOUGH_CHARS = 12
_USUAL_PUNCTUATION = "«»—–…“”’¿¡"

_CAUSES = {
    "escapes": "is written in escape codes, such as {!r}. Decode them",
    "lost": "is mostly question marks or replacement characters, such as {!r}, since it was saved "
    "or read in an encoding that has no such letters. Save the original again as UTF-8",
    "mojibake": "is mojibake, such as {!r}, since it was once read in the wrong encoding. Save "
    "the original again as UTF-8, or if this is the original, name its encoding with --encoding",
}


def check_legible(texts: Iterable[str | None], name: str) -> None:
    """Refuses a sample of the source called `name` if half of its lines are garbled."""
    damages = {text: damage(text) for text in texts if text and not text.isspace()}
    counts = Counter(filter(None, damages.values()))
    size = sum(len(text) for text, found in damages.items() if found)
    if size >= _ENOUGH_CHARS and 2 * counts.total() >= len(damages):
        cause = counts.most_common(1)[0][0]
        example = next(text for text, found in damages.items() if found == cause)
        raise InputError(f"{name} {_CAUSES[cause].format(example[:24])}.")


def damage(text: str) -> str | None:
    """A key of _CAUSES, or None for a line that looks sound."""
    if 5 * len(_HIRAGANA.findall(text)) > len(text):
        return None
    if 2 * sum(map(len, _ESCAPES.findall(text))) > len(text):
        return "escapes"
    others = [char for char in text if not char.isascii() and char != "\ufffd"]
    has_letters = SOURCE_LETTER.search(text)
    if _is_mixed_up(text, others) if has_letters else _is_jumble(text, others):
        return "mojibake"
    # A line may be just "???", and a sound one may have lost a character or two.
    lost = text.count("\ufffd") + (0 if has_letters else text.count("?"))
    return "lost" if lost > 3 and 2 * lost >= len(text) else None


def _is_jumble(text: str, others: list[str]) -> bool:
    """Read a byte to a letter, Japanese becomes Western letters and symbols in no order."""
    letters = sum(char.isupper() or char.islower() for char in others)
    symbols = sum(
        unicodedata.category(char)[0] not in "LM" and char not in _USUAL_PUNCTUATION
        for char in others
    )
    return 5 * len(others) >= 2 * len(text) and min(letters, symbols) >= max(2, len(others) / 10)


def _is_mixed_up(text: str, others: list[str]) -> bool:
    """Whether undoing a mix-up gives kana. Nearly any bytes give kanji, so those show nothing."""
    restored = (text.encode(wrong, "ignore").decode(right, "ignore") for wrong, right in _MIX_UPS)
    return any(len(_HIRAGANA.findall(line)) >= max(3, len(others) / 6) for line in restored)
