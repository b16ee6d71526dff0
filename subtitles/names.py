"""What a subtitle file's name says: its title, language, season and episode."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..engine.languages import LANGUAGES, in_any_language

_SPELLINGS = {code: "|".join([*own.tags, own.file_tag]) for code, own in LANGUAGES.items()}
_SPELLINGS["en"] = "en|eng|english|英[文语語]?"

_LANGUAGE = f"(?:{'|'.join(_SPELLINGS.values())})"
_REGION = r"(?:[-_](?:[a-z]{2}|han[st]|orig|auto))*"
_FLAG = (
    r"(?:[._ -]*[(\[]|[._-])"
    r"(?:cc|sdh|hi|forced|foreign|default|full|signs|simplified|traditional)[)\]]?"
)
_TOOL = (
    r"\.\[?(?:whisper[a-z]*|subgen|deepl|google|gemini|gpt|chatgpt|claude|opensubtitles|netflix"
    r"|amazon|crunchyroll|synced|auto|ai|mt|tiny|base|small|medium|large|turbo)(?:-[\w-]+)?\]?"
)
_TOOLS = re.compile(rf"(?:{_TOOL}|\.translated)+$")
# Plex, Jellyfin and Bazarr put flags on either side of the language. A bilingual file has two.
# "Ko" and "Chi" are words of a title.
_TAGS = re.compile(
    rf"(?:{_FLAG})*(?:[._ -]+[(\[]?|[(\[])(?!(?-i:Ko|Chi)\b){_LANGUAGE}{_REGION}"
    rf"(?:(?:[._&+-]|(?=英|[st]c)){_LANGUAGE}{_REGION})?[)\]]?(?:{_FLAG}|{_TOOL}|\.\d)*$",
    re.I,
)
# A word of the tags, in which two languages may have run together.
_WORD = re.compile(r"jp(?=[st]c)|[a-z\d]+|英\w*|[^\W_a-z英]+")

_DIGITS = "〇一二三四五六七八九"
_NUMERAL = rf"\d+|[{_DIGITS}十]+"
_SEASON = re.compile(
    r"(?<![a-z\d])(?:(?:s|season ?)\d{1,2}(?!\d)|\d{1,2}(?:st|nd|rd|th) season)"
    rf"|(?<!\d)\d{{1,2}}x\d{{2,3}}(?!\d)|{in_any_language('season')}"
)
# The ways to write an episode's number, from the surest. Its title, which may have any, follows it.
_EPISODES = (
    re.compile(r"s\d{1,2}[ ._-]?e(\d+)|(?<!\d)\d{1,2}x(\d{2,3})(?!\d)"),
    re.compile(
        rf"第({_NUMERAL}) ?{in_any_language('episode')}"
        rf"|(\d+) ?{in_any_language('episode')}(?![^\W_])"
        r"|(?:(?<![a-z])(?:e|ep|episode)[ ._-]?|#)(\d+)"
        r"|[ _]-[ _]((?!19\d\d|20\d\d)\d{1,4}(?:\.5)?)(?=v\d|[\W_]|$)(?![ _][a-z]{3})"
    ),
)
# A lone digit between words belongs to a title.
_BARE_NUMBER = re.compile(
    r"(?<![a-z\d])(?!(?<=[a-z][ ._])\d[ ._][a-z])(\d{1,3}(?:\.5)?)(?=v\d|[^a-z\d]|$)"
)
_NO_EPISODE = re.compile(
    r"(?<![\d.])[257]\.[01](?!\d)|\bh\.26\d|\d+[ -]bits?\b|\d+(?:\.\d+)? ?fps"
    # Extras have numbers of their own.
    r"|(?<![a-z])(?:ova|oad|movie|special|sp|ncop|nced|pv|vol|disc)[ ._#-]*\d{1,2}(?![a-z\d])"
)
# These mostly hold a group, a resolution or a checksum.
_BRACKETS = re.compile(r"\[[^\]]*\]|\((?!\d{1,3}\)|[^()]*\bs\d+e\d)[^()]*\)")


@dataclass(frozen=True)
class Name:
    """`title` is in lower case, less tags and tools. `languages` are codes such as "en"."""

    title: str
    languages: tuple[str, ...]
    flags: frozenset[str]
    season: int | None
    episode: float | None


def document_id(path: Path) -> str:
    """The name without its language, flags and suffix: "ep01" for ep01.en.sdh.srt."""
    return _TAGS.sub("", path.stem)


def read_names(paths: Sequence[Path]) -> list[Name]:
    """Together, since a number that all of them have belongs to the series' title."""
    titles = [_TOOLS.sub("", _folded(document_id(path))) for path in paths]
    numbers = {title: _numbers(title) for title in titles}
    firsts = {found[0] for found in numbers.values() if found}
    skipped = len(firsts) == 1 and len({tuple(found) for found in numbers.values() if found}) > 1
    names = []
    for path, title in zip(paths, titles, strict=True):
        words = _WORD.findall(path.stem[len(document_id(path)) :].lower())
        languages = tuple(dict.fromkeys(filter(None, map(_code, words))))
        found = numbers[title][skipped:]
        # Of one file with several numbers, any might be the episode.
        episode = found[0] if len(found) == 1 or (found and len(numbers) > 1) else None
        flags = frozenset(word for word in words if not _code(word))
        names.append(Name(title, languages, flags, _season(path), episode))
    return names


def _code(word: str) -> str | None:
    return next((code for code, tags in _SPELLINGS.items() if re.fullmatch(tags, word)), None)


def _numbers(title: str) -> list[float]:
    """Those that may be the episode's."""
    title = _NO_EPISODE.sub(" ", title)
    for text in _BRACKETS.sub(" ", title), title:
        for pattern in _EPISODES:
            if marked := pattern.search(text):
                return [_value(marked[marked.lastindex or 0])]
        if numbers := _BARE_NUMBER.findall(text):
            padded = [number for number in numbers if number.startswith("0")]
            return [float(number) for number in (padded if len(padded) == 1 else numbers)]
    return []


def _value(number: str) -> float:
    if number[0].isdecimal():
        return float(number)
    tens, has_ten, units = number.translate(str.maketrans(_DIGITS, "0123456789")).rpartition("十")
    return (int(tens.replace("十", "") or 1) * 10 if has_ten else 0) + int(units or 0)


def _season(path: Path) -> int | None:
    found = _SEASON.search(_folded(str(path)))
    return int(_value(re.findall(_NUMERAL, found[0])[0])) if found else None


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).lower()
