"""Hides a line's pronouns from a classifier, with the agreement that would give them away."""

import re
from functools import lru_cache

from ..markup import blank_markup, strip_markup
from ..slots import find_slots

# Private-use characters: a hidden pronoun, and a hidden auxiliary.
SLOT, VERB = "\ue000", "\ue001"

_TOKEN = re.compile(rf"[{SLOT}{VERB}]|[\w'’]+|[^\w\s]")
_ADVERBS = r"(?:\s+(?:\w+ly|also|just|still|always|never|often|even|already|sometimes|then|all))*"
_AGREES = r"(?:am|is|are|was|were|has|have|do|does)"
_NOT = r"(\s?n['’]t)?"
_CONTRACTED = re.compile(rf"{SLOT}\s?['’]\s?(?:m|s|re|ve)\b", re.I)
_AFTER = re.compile(rf"({SLOT}{_ADVERBS})\s+{_AGREES}{_NOT}\b", re.I)
_BEFORE = re.compile(rf"\b{_AGREES}{_NOT}\s+(?={SLOT})", re.I)
_THIRD_PERSON = re.compile(
    rf"({_ADVERBS}\s+)(?!(?:is|was|has|does|always|sometimes|perhaps|towards)\b)"
    r"([a-z]{2,}[^su\W]|go)s\b"
)


def tidy(text: str) -> str:
    """Plain English as an encoder knows it: no markup, shouting or spaced-out punctuation."""
    text = " ".join(strip_markup(text).split())
    text = re.sub(r" (?=[.,!?;:](?: |$))", "", text)
    if text.isupper() or text.islower():
        text = re.sub(r"(?:^|(?<=[.!?] ))[a-z]|\bi\b", lambda m: m[0].upper(), text.lower())
    return text


@lru_cache(maxsize=4096)
def masked(text: str) -> str:
    """`text` with one SLOT for each of its slots: "He's late" and "I am late" come out alike."""
    slots = find_slots(text)
    text = text.replace(SLOT, " ").replace(VERB, " ")
    for slot in reversed(slots):
        rest = text[slot.end :]
        if slot.role == "subject" and slot.person in ("he", "she", "it"):
            verb = _THIRD_PERSON.match(blank_markup(rest))
            if verb:
                rest = rest[: verb.end(1)] + _stem(verb[2]) + rest[verb.end() :]
        text = text[: slot.start] + SLOT + rest
    text = _CONTRACTED.sub(f"{SLOT} {VERB}", tidy(text))
    text = _AFTER.sub(lambda m: f"{m[1]} {VERB}{' not' if m[2] else ''}", text)
    return _BEFORE.sub(lambda m: f"{VERB}{' not' if m[1] else ''} ", text)


@lru_cache(maxsize=4096)
def english_tokens(translation: str) -> tuple[str, ...]:
    """In lower case, with each slot and its agreement hidden."""
    return tuple(_TOKEN.findall(masked(translation).lower()))


def _stem(without_s: str) -> str:
    if len(without_s) > 3 and without_s.endswith("ie"):
        return without_s[:-2] + "y"
    return re.sub(r"(?<=ch|sh|ss|zz|go)e$|(?<=x)e$", "", without_s)
