"""Whether "'s" stands for "is", "has" or "does".

The parser calls nearly every "'s" before a participle passive, so the participle itself and the
word after it decide.
"""

from typing import Literal

from .inflection import is_base_form, is_participle
from .lexicon import DETERMINERS, OBJECT_FORMS, WH_WORDS, word_set
from .syntax import Word

# These have no passive, or none with a person as its subject.
_ALWAYS_PERFECT = word_set(
    """been got gotten had become come arrived died fallen risen happened occurred appeared
    disappeared vanished lived stayed remained slept agreed decided seemed learned learnt emerged
    escaped fled succeeded failed tried managed begun started spoken talked responded replied
    apologized apologised struggled suffered travelled traveled graduated returned refused existed
    behaved complained cried laughed lied waited listened sat stood participated starred evolved
    matured pleaded consented depended relied ceased endeavored endeavoured collaborated competed
    contributed insisted hinted embarked fainted dreamed dreamt hoped wondered longed sinned felt
    progressed proceeded objected commented campaigned flourished thrived survived"""
)
# These describe a state, or are passives that keep a complement: "he's called Ken".
_USUALLY_PASSIVE = word_set(
    """supposed allowed expected scheduled born named called nicknamed known considered regarded
    believed rumored rumoured obliged required bound determined prepared pleased delighted excited
    thrilled surprised shocked amazed scared frightened terrified worried concerned convinced
    ashamed embarrassed disappointed satisfied tired bored interested married engaged divorced
    dressed based located situated involved committed dedicated devoted addicted obsessed related
    accused charged meant destined inclined entitled qualified forced set stuck confused annoyed
    accustomed opposed honored honoured blessed armed drunk used relieved impressed intrigued
    flattered tempted upset depressed exhausted mistaken persuaded reminded deemed doomed"""
)
# These are more often active than passive when nothing follows to tell.
_USUALLY_PERFECT = word_set(
    """left changed grown moved worked played won eaten quit resigned improved stopped run flown
    passed gained promised vowed chosen forgotten acted performed served studied taught written
    thought heard looked turned walked fought met continued recovered woken noticed read landed
    stepped slowed branched relocated climbed admitted kept found pitched scored sung danced
    jumped planned earned proved proven shown watched settled switched joined signed voted texted
    posted tweeted messed pulled dealt figured arranged offered threatened attempted pledged
    claimed said wanted missed practiced practised cheated entered dropped bought"""
)
_PERFECT_ADVERBS = word_set("never ever already since recently finally long yet previously")
_PERFECT_MARKERS = word_set("since before lately recently twice yet times years")
_OBJECT_STARTS = (DETERMINERS | OBJECT_FORMS) | word_set(
    "you it her that many several enough everything something nothing anything everyone lots"
)
_FILLERS = word_set(', " “')


def meaning_of_s(clitic: Word, subject: Word) -> Literal["is", "has", "does"]:
    inverted = clitic.index < subject.index
    start = subject if inverted else clitic
    verb = start.past_adverbs()
    while verb.text in _FILLERS or verb.ahead(2) in ("kind of", "sort of", "at least", "like ,"):
        verb = (verb if verb.text in _FILLERS else verb.next).past_adverbs()
    asks = inverted and clitic.prev.low in WH_WORDS
    if asks and verb.is_verb and is_base_form(verb) and not is_participle(verb):
        return "is" if verb.low == "like" else "does"
    if verb.low == "to" and verb.prev.low == "yet":
        return "has"
    if not is_participle(verb) or verb.opens_compound:
        return "is"
    if echoed := _tag_auxiliary(verb):
        return echoed
    if asks and clitic.prev.low == "what" and verb.low not in _USUALLY_PASSIVE:
        return "is" if verb.next.low in ("of", "for", "from") else "has"
    adverbs = {word.low for word in start.following() if word.index < verb.index}
    return "has" if _is_perfect(verb, adverbs) else "is"


def _is_perfect(verb: Word, adverbs: set[str]) -> bool:
    if verb.low in _ALWAYS_PERFECT:
        return True
    after = verb.next
    if after.low == "by" or (verb.child("agent") and not _has_object(verb)):
        return False
    if verb.low in ("said", "thought", "reported") and after.low == "to" and after.next.is_verb:
        return False
    if verb.ahead(2) in ("wanted for", "wanted in", "wanted on", "left with", "left behind"):
        return after.next.low in DETERMINERS and after.low == "behind"
    if verb.low == "told":
        return (
            after.low != "that"
            and after.dep != "nsubj"
            and after.low != "to"
            and (after.is_noun or after.low in _OBJECT_STARTS)
        )
    marked = bool(adverbs & _PERFECT_ADVERBS) or any(
        word.low in _PERFECT_MARKERS for word in verb.following() if word.index < verb.index + 7
    )
    if verb.low == "gone":
        return not (after.is_break or after.low in ("now", "for", "forever", "and", "but"))
    if verb.low in ("done", "finished"):
        finishing = verb.low == "finished" and after.tag == "VBG"
        manner = after.low in ("well", "so", "very", "really", "pretty", "great", "good")
        return finishing or manner or _has_object(verb) or _has_gap(verb) or "just" in adverbs
    if verb.low in _USUALLY_PASSIVE:
        return _overrides_passive(verb, marked)
    if _has_object(verb) or _has_gap(verb):
        return True
    if verb.tag.startswith("JJ") or (verb.low in ("lost", "retired") and "just" not in adverbs):
        return False
    return marked or verb.low in _USUALLY_PERFECT or ("just" in adverbs and after.is_break)


def _overrides_passive(verb: Word, marked: bool) -> bool:
    after = verb.next
    if verb.low == "known":
        return after.low == "about" or _has_object(verb) or (marked and after.low != "for")
    if after.low in OBJECT_FORMS or (after.low in ("you", "it", "her") and after.dep != "nsubj"):
        return True
    if verb.low in ("named", "called", "nicknamed", "considered", "deemed"):
        return after.low in ("my", "his", "our", "their", "your", "twice", "in", "back")
    feeling = verb.child("ccomp") or after.low == "that"
    return not feeling and after.low != "all" and _has_object(verb)


def _has_object(verb: Word) -> bool:
    after = verb.next.next if verb.next.tag == "RP" else verb.next
    if after.low in ("every", "each", "last", "next", "today", "tonight", "tomorrow", "right"):
        return False
    if after.low in ("this", "these") and after.head.dep == "npadvmod":
        return False
    if after.low in DETERMINERS and after.head.dep == "nsubj" and verb.dep == "advcl":
        return False
    if after.low in _OBJECT_STARTS or after.ahead(2) in ("so much", "so many", "too much"):
        return True
    if (
        after.is_noun
        or after.tag in ("CD", "WP", "$")
        or (after.tag == "JJ" and after.next.is_noun)
    ):
        return True
    has_clause = any(clause.index > verb.index for clause in verb.all("ccomp"))
    return bool(verb.child("dobj", "dative")) or (has_clause and not verb.tag.startswith("JJ"))


def _has_gap(verb: Word) -> bool:
    """The object went before, as in "the best film he's made" and "all that he's said"."""
    if any(word.low in ("what", "whatever") for word in verb.children):
        return True
    stranded = verb.next.tag == "IN" and verb.next.next.is_break
    return verb.dep == "relcl" and not stranded and verb.head.low not in ("way", "time", "reason")


def _tag_auxiliary(verb: Word) -> Literal["is", "has"] | None:
    for word in verb.following():
        if word.prev.text == "," and word.low in ("is", "has"):
            subject = word.past_adverbs()
            if subject.tag == "PRP" and subject.next.is_break:
                return "is" if word.low == "is" else "has"
    return None
