"""Tells Japanese, Chinese and Korean apart by their scripts."""

import re
from collections.abc import Iterable

from .chinese import CHINESE
from .japanese import JAPANESE
from .korean import KOREAN
from .profile import Language

# Without the middle dot and the length mark, which Chinese borrows.
_KANA = re.compile("[ぁ-ゖァ-ヺｦ-ﾝ]")
_HAN, _HANGUL = re.compile(CHINESE.letter), re.compile(KOREAN.letter)
# Common Chinese words that Japanese does not write: particles, pronouns and simplified forms.
_ONLY_CHINESE = re.compile(
    "[们們这這哪么麼吗嗎呢吧啊她你您它说說个为于从对时还过让给东见门问很]|[他我][是的在不也有要想]"
)
# Japanese prose is more than half kana, and its headlines a tenth.
_LEAST_KANA = 0.05
# A Japanese name or heading may have no kana, but seldom this many characters.
_LONGEST_NAME = 40


def language_of(texts: Iterable[str | None]) -> Language | None:
    """The language that the texts are mostly in, or None if they don't show one of ours."""
    text = "\n".join(filter(None, texts))
    kana, han, hangul = (len(script.findall(text)) for script in (_KANA, _HAN, _HANGUL))
    if hangul > kana + han:
        return KOREAN
    if kana > _LEAST_KANA * (kana + han):
        return JAPANESE
    return CHINESE if han > _LONGEST_NAME or _ONLY_CHINESE.search(text) else None
