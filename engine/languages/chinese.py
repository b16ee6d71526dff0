"""The profile of Chinese, in simplified and traditional characters."""

import re

from ...schemas.pack import SourcePronouns
from .profile import Language

_LETTER = "[一-鿿]"
# Chinese has no spaces between words, so a row's end or a space is a pause.
_PAUSE = re.compile(rf"(?<={_LETTER})\s+(?={_LETTER})")
_TONE = re.compile("[āáǎàēéěèīíǐìōóǒòūúǔùǖǘǚǜ]")


def _is_pinyin(row: str, text: str) -> bool:
    return 2 * len(_TONE.findall(row.lower())) >= len(re.findall(_LETTER, text)) > 0


CHINESE = Language(
    code="zh",
    name="Chinese",
    tags=("zh", "zho", "chi", "chs", "cht", "chinese"),
    letter=_LETTER,
    pronouns=SourcePronouns(
        pronouns={
            "I": re.compile("我(?![们們国國])"),
            "we": re.compile("[我咱][们們]"),
            "you": re.compile("[你妳您]"),
            "he": re.compile("(?<![其吉])他(?![们們人])"),
            "she": re.compile("她(?![们們])"),
            "they": re.compile("[他她它][们們]"),
        }
    ),
    sound=r".{0,6}(?:[笑哭叫鈴铃步掌][声聲]|[叹嘆歎][气氣息]|咳嗽|音[乐樂])",
    not_a_name=r"(?:[声聲]|音[乐樂]|响起?|響起)$",
    heading="[说說问]道?$",
    voice_suffix=r"的(?:心[声聲]|[声聲]音)$",
    as_prose=lambda text: " ".join(_PAUSE.sub("，", text).split()),
    pronounces=_is_pinyin,
    question=r"[吗嗎](?:\s|$)",
    file_tag="zh[st]|[st]c|big5|中文|[简簡繁][体體中]?(?:中文)?",
    episode="[集话話]",
    season=r"第[\d一二三四五六七八九十]+季",
    honorific="先生|小姐|女士|太太|老[师師]|同[学學]",
)
