"""Whether "'s" stands for "is", "has" or "does"."""

from typing import Literal

from .inflection import is_base_form, is_participle
from .lexicon import DETERMINERS, OBJECT_FORMS, WH_WORDS, word_set
from .syntax import Word

# Participles with no passive, or none that takes a person as its subject.
_ALWAYS_PERFECT = word_set(
    """been got gotten had become come arrived died fallen risen happened occurred appeared
    disappeared vanished lived stayed remained slept agreed decided seemed learned learnt emerged
    escaped fled succeeded failed tried managed wanted begun started said spoken talked responded
    replied apologized apologised struggled suffered travelled traveled graduated returned refused
    existed behaved complained cried laughed lied waited listened sat stood"""
)
# Participles that describe a state, or whose passive keeps a complement.
_USUALLY_PASSIVE = word_set(
    """supposed allowed expected scheduled born named called nicknamed known considered regarded
    believed rumored rumoured obliged required bound determined prepared pleased delighted excited
    thrilled surprised shocked amazed scared frightened terrified worried concerned convinced
    ashamed embarrassed disappointed satisfied tired bored interested married engaged divorced
    dressed based located situated involved committed dedicated devoted addicted obsessed related
    accused charged meant destined inclined entitled qualified forced set stuck confused annoyed
    accustomed opposed honored honoured blessed armed drunk used"""
)
_ACTIVE_WITHOUT_OBJECT = word_set(
    """left changed grown moved worked played won eaten quit resigned improved stopped run flown
    passed gained promised vowed chosen forgotten asked acted performed served studied taught
    written thought heard looked turned walked fought met continued recovered woken given"""
)
_PERFECT_ADVERBS = word_set("never ever already just since recently finally long yet previously")
_PERFECT_MARKERS = word_set("since before lately recently twice yet")


def meaning_of_s(clitic: Word, subject: Word) -> Literal["is", "has", "does"]:
    inverted = clitic.index < subject.index
    start = subject if inverted else clitic
    verb = start.past_adverbs()
    while verb.text in (",", '"', "“") or verb.low in ("kind", "sort", "of", "like", "at", "least"):
        if verb.low in ("kind", "like", "sort") and verb.next.low not in ("of", ","):
            break
        verb = verb.past_adverbs()
    if inverted and clitic.prev.low in WH_WORDS and verb.tag in ("VB", "VBP"):
        if verb.low != "like" and is_base_form(verb) and not is_participle(verb):
            return "does"
    if verb.low == "to" and verb.prev.low == "yet":
        return "has"
    if not is_participle(verb) or (verb.dep in ("amod", "compound") and not _has_object(verb)):
        return "is"
    if echoed := _tag_auxiliary(verb):
        return echoed
    if inverted and clitic.prev.low == "what" and verb.low not in _USUALLY_PASSIVE:
        return "is" if verb.next.low in ("of", "for", "from") else "has"
    return "has" if _is_perfect(start, verb) else "is"


def _is_perfect(start: Word, verb: Word) -> bool:
    after = verb.next
    adverbs = {word.low for word in start.following() if word.index < verb.index}
    if verb.child("agent") or (after.low == "by" and verb.low not in _ALWAYS_PERFECT):
        return False
    if verb.low in ("said", "thought", "wanted") and after.low in ("to", "for", "in"):
        return verb.low == "wanted" and after.low == "to"
    if verb.low in _ALWAYS_PERFECT:
        return True
    if verb.low == "gone":
        return not (after.is_break or after.low in ("now", "for", "forever", "and", "but"))
    if verb.low in _USUALLY_PASSIVE:
        if after.low in OBJECT_FORMS or after.low in ("you", "it", "her"):
            return True
        if verb.low in ("named", "called", "nicknamed", "considered"):
            return after.low in ("my", "his", "our", "their", "your", "twice", "in", "back")
        return after.low in DETERMINERS and _has_object(verb)
    if _has_object(verb) or _has_gap(verb):
        return True
    if verb.tag.startswith("JJ"):
        return False
    if verb.low in ("done", "finished", "lost", "retired"):
        return bool(adverbs & {"never", "just"}) or after.low in ("well", "so", "to", "enough")
    if verb.low in _ACTIVE_WITHOUT_OBJECT or adverbs & _PERFECT_ADVERBS:
        return True
    later = {word.low for word in verb.children if word.index > verb.index}
    return start.dep == "aux" or bool(later & _PERFECT_MARKERS)


def _has_object(verb: Word) -> bool:
    after = verb.next.next if verb.next.tag == "RP" else verb.next
    if after.low in OBJECT_FORMS or (after.low in DETERMINERS and after.head.dep != "npadvmod"):
        return True
    return bool(verb.child("dobj", "dative")) or any(
        clause.index > verb.index and not verb.tag.startswith("JJ") for clause in verb.all("ccomp")
    )


def _has_gap(verb: Word) -> bool:
    """ "The best film he's made": the object went before."""
    return verb.dep == "relcl" and not verb.child("prep") and verb.head.low not in ("way", "time")


def _tag_auxiliary(verb: Word) -> Literal["is", "has"] | None:
    for word in verb.following():
        if word.prev.text == "," and word.low in ("is", "has"):
            subject = word.past_adverbs()
            if subject.tag == "PRP" and subject.next.is_break:
                return "is" if word.low == "is" else "has"
    return None
