"""What the English of a line shows about its slots, without a parse."""

import re

from ....schemas.persons import Person
from ....schemas.records import Slot
from ..windows import Text

_SPOUSE = re.compile(
    r" (?:[a-z-]+ )?(?:wife|wives|concubines?|mistress|fiancée|bride|(?P<husband>husband))\b"
)
SENTENCE_END = re.compile(r"[.!?][\"”']?\s")
# A quotation may open on an earlier line, or close on a later one.
_SOURCE_QUOTE = re.compile(r"[「“«][^」”»]*[」”»]?|^[^「“«]*[」”»]")
_QUOTE_MARK = re.compile(r"[\"“”]")


def unsure_of_quotes(line: Text) -> bool:
    """Translators lose quotation marks, and then any slot may be inside them."""
    said = sum(map(len, _SOURCE_QUOTE.findall(line.source))) / len(line.source)
    marks = len(_QUOTE_MARK.findall(line.translation))
    return said > 0.85 or (said > 0.3 and (marks == 0 or marks % 2 == 1))


def sentence_before(line: Text, slot: Slot) -> str:
    return SENTENCE_END.split(line.translation[: slot.start])[-1]


def in_one_sentence(line: Text, slot: Slot, other: Slot) -> bool:
    start, end = sorted((slot.start, other.start))
    return slot.quoted == other.quoted and not SENTENCE_END.search(line.translation, start, end)


def same_referent(line: Text, slot: Slot) -> list[int]:
    """The indices of the slots that likely mean the same person. Each "it" tends to be its own."""
    return [
        index
        for index, other in enumerate(line.slots)
        if other is slot
        or (slot.person == other.person != "it" and in_one_sentence(line, slot, other))
    ]


def spouse_of(line: Text, slot: Slot) -> list[Person]:
    """The gender that a possessive most often has before its noun, as in "his wife"."""
    found = slot.role == "determiner" and _SPOUSE.match(line.translation, slot.end)
    return ["she" if found["husband"] else "he"] if found else []
