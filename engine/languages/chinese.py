"""The profile of Chinese, in simplified and traditional characters."""

import re

from .profile import Language

_LETTER = "[一-鿿]"
# Chinese has no spaces between words, so a row's end or a space is a pause.
_PAUSE = re.compile(rf"(?<={_LETTER})\s+(?={_LETTER})")

CHINESE = Language(
    code="zh",
    name="Chinese",
    tags=("zh", "zho", "chi", "chs", "cht", "chinese"),
    letter=_LETTER,
    sound=r".{0,6}(?:[笑哭叫鈴铃步掌][声聲]|[叹嘆歎][气氣息]|咳嗽|音[乐樂])",
    not_a_name=r"(?:[声聲]|音[乐樂])$",
    voice_suffix=r"的(?:心[声聲]|[声聲]音)$",
    as_prose=lambda text: " ".join(_PAUSE.sub("，", text).split()),
    question=r"[吗嗎](?:\s|$)",
    episode="[集话話]",
    honorific="先生|小姐|女士|太太|老[师師]|同[学學]",
)
