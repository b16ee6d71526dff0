"""Finds the pronouns of a line without parsing it."""

import re
from functools import lru_cache

from ..schemas.persons import FORMS, PERSON_OF, ROLES, Role
from ..schemas.records import Slot
from .markup import blank_markup

_PRONOUN = re.compile(
    rf"(?<![\w/@#&])(?<!\w[-'’])(?a:{'|'.join(PERSON_OF)})"
    r"(?![\w/@]|&(?!#?\w+;)|-\w|\.[a-z]\.)",
    re.IGNORECASE,
)
_QUOTE = re.compile(r"[\"“”「」『』]|(?<!\w)['‘](?=\w)|(?<=[.,!?])['’]|(?<=[^s\W])['’](?!\w)")
_LAST_WORD = re.compile(r"([\w'’]+|[^\w\s])\s*$")
_NEXT_WORD = re.compile(r"\s*([\w'’]+|[^\w\s])")
_NUMBERED = re.compile(r"\b(war|part|chapter|volume|act|type|phase|class|level|stage)\s+$", re.I)
_NAME = re.compile(r"\w [A-Z]\w+ $")
_NOT_AFTER_I = re.compile(r"\.?$|['’]s\b| (is|has)\b")
_THANKS = re.compile(r"\b(thank|bless)\s+$", re.I)
_SOMEONE_THANKS = re.compile(r"\b(I|we|they|to|can|should|must|will|['’]ll) thank\s+$", re.I)

_FINITE = re.compile(
    r"['’]\w+|(am|is|are|was|were|has|have|had|do|does|did|can|could|will|would|shall|should|may"
    r"|might|must|wo|ca)(n['’]t|not)?"
)
_OPENS_CLAUSE = re.compile(
    r"\W?|and|but|or|so|that|if|when|while|because|since|as|although|though|unless|until|once|then"
    r"|what|which|who|where|why|how|whether|now|maybe|think|thought|hope|guess|said|sure|wish"
)
_OPENS_NO_NOUN = re.compile(
    r"\W?|a|an|the|this|that|to|in|on|at|by|for|from|with|as|of|into|about|and|or|but|if|when|up"
    r"|out|off|again|so|too|is|was|how|what|because|my|your|his|her|our|their"
)


@lru_cache(maxsize=4096)
def find_slots(text: str) -> tuple[Slot, ...]:
    """Every word that may be a referring pronoun. The rewriter has the last word on which are."""
    plain = blank_markup(text)
    found = [match for match in _PRONOUN.finditer(plain) if _may_refer(plain, match)]
    if not found:
        return ()
    quotes = _quotations(plain)
    return tuple(
        Slot(
            match.start(),
            match.end(),
            PERSON_OF[match[0].lower()],
            _role(plain, match),
            any(start <= match.start() < end for start, end in quotes),
        )
        for match in found
    )


def _may_refer(text: str, match: re.Match[str]) -> bool:
    word, before = match[0], text[max(0, match.start() - 24) : match.start()]
    if word == "I":
        regnal = _NAME.search(before) and _NOT_AFTER_I.match(text, match.end())
        return not (regnal or _NUMBERED.search(before))
    if word.isupper():
        return text.isupper()
    return (
        word.lower() != "you" or not _THANKS.search(before) or bool(_SOMEONE_THANKS.search(before))
    )


def _quotations(text: str) -> list[tuple[int, int]]:
    """Quoted spans. One that is left open, or never opened, runs to the line's edge."""
    spans: list[tuple[int, int]] = []
    opened: int | None = None
    for mark in _QUOTE.finditer(text):
        single = mark[0] in "'‘’"
        if opened is not None:
            if single == (text[opened] in "'‘"):
                spans.append((opened, mark.end()))
                opened = None
        elif mark[0] in "“「『" or _opens(text, mark):
            opened = mark.start()
        elif not spans and not single:
            spans.append((0, mark.end()))
    return spans if opened is None else [*spans, (opened, len(text))]


def _opens(text: str, mark: re.Match[str]) -> bool:
    """A closing mark clings to the word before it, and to none after it."""
    return not text[: mark.start()][-1:].strip() or bool(re.match(r"\S*\w", text[mark.end() :]))


def _role(text: str, match: re.Match[str]) -> Role:
    word = match[0].lower()
    forms = [form.lower() for form in FORMS[PERSON_OF[word]]]
    if word not in forms:
        return "reflexive"
    if forms.count(word) == 1:
        return ROLES[forms.index(word)]
    following = _NEXT_WORD.match(text, match.end())
    after = following[1].lower() if following else ""
    if word in ("her", "his", "its"):
        alone: Role = "object" if word == "her" else "possessive"
        return alone if _OPENS_NO_NOUN.fullmatch(after) else "determiner"
    preceding = _LAST_WORD.search(text, max(0, match.start() - 30), match.start())
    before = preceding[1].lower() if preceding else ""
    if _FINITE.fullmatch(after) or _OPENS_CLAUSE.fullmatch(before) or _FINITE.fullmatch(before):
        return "subject"
    return "object" if _OPENS_NO_NOUN.fullmatch(after) or not after.endswith("s") else "subject"
