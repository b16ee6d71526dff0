"""The pronouns of a parsed text that refer to someone, and the role of each."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...schemas.persons import FORMS, PERSON_OF, ROLES, Person, Role
from .dummy_it import is_dummy
from .idioms import is_fixed
from .inflection import AGREEMENT
from .lexicon import COORDINATORS, DETERMINERS, FINITE_AUXILIARIES, OBJECT_FORMS, word_set
from .quotes import Voice
from .subjects import is_subject, is_tag
from .syntax import SUBJECT_DEPS, Word

_NEVER_POSSESSED = (
    (DETERMINERS | OBJECT_FORMS | COORDINATORS | FINITE_AUXILIARIES) - {"will", "might", "can"}
) | word_set(
    """to of in on at by for from with about as if that when because i you he she it we they her
    again too so here there how what why where something anything everything nothing"""
)
_TWO_OBJECTS = word_set(
    """give gives gave given giving send sends sent sending bring brings brought offer offers
    offered wish wishes wished owe owes owed lend lends lent teach teaches taught"""
)


@dataclass(frozen=True, eq=False, slots=True)
class Mention:
    word: Word
    person: Person
    role: Role
    voice: Voice


def find_mentions(words: Sequence[Word], voices: Sequence[Voice]) -> list[Mention]:
    found: list[Mention] = []
    for word, voice in zip(words, voices, strict=True):
        person = PERSON_OF.get(word.low)
        if person is None or is_fixed(word):
            continue
        role = _role(word, person)
        if word.low == "it" and (is_dummy(word, role == "subject") or _echoes_dummy(word, found)):
            continue
        found.append(Mention(word, person, role, voice))
    return found


def _echoes_dummy(it: Word, found: Sequence[Mention]) -> bool:
    """A tag with no referring "it" before it: "That's odd, isn't it?"."""
    return is_tag(it, "third") and not any(
        other.person == "it" and other.role == "subject" and other.word.sentence == it.sentence
        for other in found
    )


def _role(word: Word, person: Person) -> Role:
    match word.low:
        case "you" | "it":
            return "subject" if is_subject(word, AGREEMENT[person]) else "object"
        case "her":
            return "determiner" if _her_determines(word) else "object"
        case "his":
            return "determiner" if _his_determines(word) else "possessive"
        case "its":
            # A slip for "it's" has no place among the forms.
            return "possessive" if _starts_no_noun(word.next) else "determiner"
        case "yourselves" | "themself":
            return "reflexive"
    return ROLES[[form.lower() for form in FORMS[person]].index(word.low)]


def _starts_no_noun(word: Word) -> bool:
    if word.is_break:
        return not (
            word.text in "\"“'‘$#£("
            and word.text
            and word.next.start <= word.end + 1
            and not word.next.is_break
            and word.tag != "''"
        )
    hyphenated = word.next.text == "-" and word.next.touches_previous
    return word.low in _NEVER_POSSESSED and not hyphenated


def _his_determines(word: Word) -> bool:
    after = word.next
    if after.low in ("and", "or") and after.next.tag == "PRP$":
        return True
    if _starts_no_noun(after):
        return False
    if after.tag in ("VBZ", "VBD", "VBP", "IN") or (after.is_adverb and after.next.is_break):
        return word.dep == "poss"
    return True


def _her_determines(word: Word) -> bool:
    after = word.next
    if after.low == "own":
        return True
    if _starts_no_noun(after):
        return False
    if word.prev.is_break or (word.prev.tag == "CC" and after.is_noun):
        return True
    if word.prev.low in _TWO_OBJECTS and word.dep == "poss":
        # "Gave her flowers" has no other receiver; "gave her life to it" has.
        thing, verb = word.head, word.prev
        received = verb.child("dative", "prep", "prt", "advmod") or thing.child("prep")
        if (
            thing.dep == "dobj"
            and not received
            and thing.low
            not in (
                "name",
                "life",
                "best",
                "all",
                "consent",
                "word",
                "opinion",
                "regards",
                "permission",
                "approval",
                "answer",
            )
        ):
            return verb.low.startswith(("br", "sen")) and thing.tag != "NNS"
    if word.dep == "poss" or word.tag == "PRP$":
        return word.dep == "poss" or after.is_noun
    return after.is_noun and word.prev.tag == "IN" and after.dep not in ("npadvmod", *SUBJECT_DEPS)
