"""The lines that a cast is drafted from, and the names in their speaker labels."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from ...schemas.records import Line
from ..editing.names import without_title
from ..gender import FEMALE_NOUNS, MALE_NOUNS, PEOPLE_NOUNS
from ..languages import SOURCE_LETTER, in_any_language
from ..languages.people import in_any_people_words
from ..markup import strip_markup
from ..speech import spoken

# English words that stand for a speaker or call to one, and are nobody's name.
ROLE_WORDS = (
    MALE_NOUNS
    | FEMALE_NOUNS
    | PEOPLE_NOUNS
    | set(
        """narrator narration speaker voice announcer reporter host interviewer operator agent user
        assistant system all both everyone crowd men women kids children default unknown none null
        staff guard police sis bro papa mama granny auntie sensei senpai god miss dr""".split()
    )
)

_ROLE = re.compile(f"[おご]?{in_any_people_words('role')}")
_NO_NAME = re.compile(in_any_language("not_a_name"))
_SEVERAL = re.compile(r"\s*(?:[|;,、&/+]| and )\s*")
_NAME = re.compile(r"[^\W\d_](?:[^\W\d_]|[ .'’・=-]){0,39}")
# Game scripts put the speaker first, as 【健】「…」 and [Ken] "…".
_SOURCE_PREFIX = re.compile(r"\s*(?:[【\[]([^【】\[\]]{1,20})[】\]]|([^\W\d]{1,8})(?=「.*」$))")
_ENGLISH_PREFIX = re.compile(r"\s*(?:[【\[(]([^【】\[\]()]{1,40})[】\])]|([A-Z][\w .'-]{0,39}):)")


class LabelledLine(NamedTuple):
    """Its texts are only what is said. `speakers` are one speaker's names, in either language."""

    source: str
    translation: str
    speakers: tuple[str, ...]
    doc_id: str | None


def labelled(line: Line, doc_id: str | None, other_label: str | None = None) -> LabelledLine:
    """`other_label` is the translation's, where `line.speaker` may be the source's."""
    if line.skip_reason == "too_long":
        return LabelledLine("", "", (), doc_id)
    whole = Line(line.source or "-", line.translation or "-", line.speaker)
    said = spoken(whole)
    source, translation = _plain(said.source), _plain(said.translation)
    labels = [said.speaker, other_label]
    theirs, ours = _SOURCE_PREFIX.match(source), _ENGLISH_PREFIX.match(_plain(whole.translation))
    # On one side alone, it may be a heading or a sound.
    if ours and (theirs or (said.speaker and said.source != whole.source)):
        labels.append(ours[1] or ours[2])
        translation = translation.removeprefix(ours[0]).lstrip()
        if theirs:
            labels.append(theirs[1] or theirs[2])
            source = source[theirs.end() :]
    names = [names[0] for label in labels if label and len(names := _names_in(label)) == 1]
    return LabelledLine(source, translation, tuple(dict.fromkeys(names)), doc_id)


def is_role(name: str) -> bool:
    """Whether it is a word such as "waiter" or 店員, which only tells what someone is."""
    if SOURCE_LETTER.search(name):
        return bool(_ROLE.fullmatch(name.lower()) or _NO_NAME.search(name) or "の" in name[1:-1])
    words = [word for word in re.findall(r"[^\W\d_]+", name.lower()) if len(word) > 1]
    return not words or words[-1] in ROLE_WORDS


def _plain(text: str | None) -> str:
    text = strip_markup(text or "").encode(errors="replace").decode()
    return " ".join(unicodedata.normalize("NFKC", text).replace("\0", " ").split())


@lru_cache(maxsize=4096)
def _names_in(label: str) -> list[str]:
    names = (without_title(part).strip() for part in _SEVERAL.split(_plain(label)))
    return [
        name.title() if name.isupper() or name.islower() else name
        for name in names
        if _NAME.fullmatch(name) and not is_role(name)
    ]
