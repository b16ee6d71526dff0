"""The pronouns of a parsed text that refer to someone, and the role of each."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...schemas.persons import FORMS, PERSON_OF, ROLES, Person, Role
from .dummy_it import is_dummy, is_surely_dummy
from .idioms import is_fixed
from .inflection import AGREEMENT, is_base_form, is_known_verb, lemma
from .lexicon import (
    BE,
    COORDINATORS,
    DETERMINERS,
    FINITE_AUXILIARIES,
    MODALS,
    OBJECT_FORMS,
    word_set,
)
from .subjects import is_subject, is_tag
from .syntax import SUBJECT_DEPS, Voice, Word

_NEVER_POSSESSED = (
    (DETERMINERS | OBJECT_FORMS | COORDINATORS | FINITE_AUXILIARIES) - {"will", "might", "can"}
) | word_set(
    """to of in on at by for from with about as if that when because i you he she it we they her
    again too so here there how what why where something anything everything nothing"""
)
_OPENING_QUOTES = ('"', "“", "'", "‘")
_GIVING = word_set("give offer wish owe lend")
_ONES_OWN = word_set(
    """name life best all consent word opinion regards permission approval answer blessing support
    help hand address number speech condolences resignation"""
)
_BENEFITING = word_set("buy get make bring send cook give offer show tell teach")
_PERCEIVED = word_set("cry laugh scream sing run leave go come fall walk dance talk speak play")
_MOSTLY_NOUNS = word_set(
    """mother father husband friend team people baby dog cat hair hand head heart name way day bed
    point mark debut living home case choice wish fortune face voice body career"""
)
_RANKINGS = word_set("first second third fourth fifth last best worst favorite favourite")
_ESCORTING = word_set("take bring drive walk send carry escort follow welcome get")
_HURTING = word_set("hurt turn break injure scratch rub strain arch straighten pat stroke wash")


@dataclass(frozen=True, eq=False, slots=True)
class Mention:
    word: Word
    person: Person
    role: Role

    @property
    def voice(self) -> Voice:
        return self.word.voice


def find_mentions(words: Sequence[Word]) -> list[Mention]:
    found: list[Mention] = []
    for word in words:
        person = PERSON_OF.get(word.low)
        if person is None or is_fixed(word) or _is_misspelt(word):
            continue
        role = _role(word, person)
        if word.low == "it" and (is_dummy(word, role == "subject") or _echoes_dummy(word, found)):
            continue
        found.append(Mention(word, person, role))
    return found


def claimed_mention(word: Word) -> Mention | None:
    """For an "it" that `find_mentions` took for a dummy, and that a judge says is someone."""
    if word.low != "it" or is_fixed(word) or is_surely_dummy(word):
        return None
    return Mention(word, "it", _role(word, "it"))


def _is_misspelt(word: Word) -> bool:
    """Writers put "its", "your" and "their" for "it's", "you're" and "there"."""
    if word.low not in ("its", "your", "their") or word.next.low in COORDINATORS:
        return False
    if _starts_no_noun(word.next) and not word.next.is_break:
        return True
    return word.low == "its" and not (word.dep == "poss" and word.head.is_noun and word.head.head)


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
        case "yourselves" | "themself":
            return "reflexive"
    return ROLES[[form.lower() for form in FORMS[person]].index(word.low)]


def _starts_no_noun(word: Word) -> bool:
    if word.is_break:
        opens = word.text in ("$", "#", "£") or (
            word.text in _OPENING_QUOTES and word.next.voice.quote > word.prev.voice.quote
        )
        return not opens
    return word.low in _NEVER_POSSESSED and not word.opens_compound


def _his_determines(word: Word) -> bool:
    after = word.next
    if after.low in ("and", "or") and after.next.tag == "PRP$":
        return True
    if _starts_no_noun(after):
        return False
    if after.low in MODALS and after.past_adverbs().tag == "VB":
        return False
    if after.tag in ("VBD", "VBN") and after.next.is_break and word.prev.low == "of":
        return False
    if after.tag in ("VBZ", "VBD", "VBP", "IN") or (after.is_adverb and after.next.is_break):
        return word.dep == "poss"
    return True


def _her_determines(word: Word) -> bool:
    before, after = word.prev, word.next
    if after.low == "own":
        return True
    if _starts_no_noun(after):
        return False
    if before.is_break or (before.tag == "CC" and after.is_noun):
        return True
    verb = lemma(before)
    if after.low == "home" and verb in _ESCORTING and not after.next.is_noun:
        return False
    if after.low == "back" and (before.tag == "IN" or verb in _HURTING):
        return True
    if after.low in ("best", "utmost", "hardest") and verb in ("do", "try", "at", "give"):
        return True
    if before.low in BE and after.low in _RANKINGS:
        return True
    if word.dep != "poss":
        lone_noun = after.is_noun and after.dep not in ("npadvmod", *SUBJECT_DEPS)
        return lone_noun and (word.tag == "PRP$" or before.tag == "IN")
    thing = word.head
    if before.is_verb and _completes_object(verb, word, thing):
        return False
    if verb in _GIVING and thing.dep == "dobj" and thing.low not in _ONES_OWN:
        # "Gave her flowers" has no other receiver; "gave her life to it" has.
        return bool(before.child("dative", "prep", "prt", "advmod") or thing.child("prep"))
    return True


def _completes_object(verb: str, her: Word, thing: Word) -> bool:
    """The parser's "her move" or "her president" may be what she does or becomes."""
    if her.tag == "PRP" and (
        verb in _BENEFITING or (her.next.is_adverb and thing is her.next.next)
    ):
        return True
    if thing is not her.next or thing.child("ccomp") or thing.dep in SUBJECT_DEPS:
        return False
    if verb in ("let", "help", "make") or thing.dep == "ccomp":
        return is_base_form(thing) and thing.low not in _MOSTLY_NOUNS
    if verb in ("see", "hear", "watch"):
        return (thing.low.endswith("ing") and is_known_verb(thing)) or thing.low in _PERCEIVED
    if verb == "ask":
        return thing.low == "questions"
    return verb in ("elect", "appoint", "crown") and thing.tag != "NNS"
