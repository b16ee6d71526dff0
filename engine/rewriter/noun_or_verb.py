"""Second-guesses the tagger, to which "opens the letter and cries" ends in a noun."""

from .inflection import is_known_verb, lemma
from .lexicon import BE, DETERMINERS, OBJECT_FORMS, word_set
from .syntax import SUBJECT_DEPS, Word

# Verbs when an object or an infinitive follows: "likes tea and loves coffee".
_TRANSITIVE = word_set("want need like love hate hope drink wish promise attempt plan make take")
# Seldom a bare noun after "the letter and".
_ACTIONS = word_set(
    """cry sigh smile nod wave laugh grin frown shrug wink blush gasp groan moan scream shout yell
    whisper sob stare look glance listen wait pause turn return leave exit run walk jump fall swim
    dive sleep rest relax sing dance cook dial fire shoot aim knock pull push throw kick bite lie
    cheat win score pass fail try drive ride fly hide escape reply answer bow kneel stand stop
    start talk travel study practice sip swallow cough sneeze yawn snore shave shower read"""
)
# Verbs before these prepositions: "makes toys and lives in Leeds".
_FRAMES = {
    "live": word_set("in with at alone near on"),
    "work": word_set("at for as in with hard part full"),
    "head": word_set("for to home off out back"),
    "look": word_set("at for like around up"),
    "talk": word_set("about to"),
    "go": word_set("to home out back"),
}
_PLURAL_MODIFIERS = word_set("sports arts sales drinks drugs arms games records awards services")
_TITLES = word_set("song songs story stories letter letters")
_SEEMING = word_set("look act sound feel seem behave talk")


def is_verb_after_all(word: Word) -> bool:
    """For a word that follows "and" or a comma and is not tagged as a verb."""
    after, base = word.next, lemma(word)
    joined = word.prev.text != ","
    if word.low == "like":
        # Not "looks old and like his father", where it compares.
        return (
            joined and word.dep == "conj" and word.head.is_verb and lemma(word.head) not in _SEEMING
        )
    if not is_known_verb(word) or not (word.is_noun or word.tag == "JJ") or word.text.istitle():
        return False
    if after.low in OBJECT_FORMS or after.low in _FRAMES.get(base, ()):
        return True
    if after.low in DETERMINERS and after.head.dep not in ("npadvmod", *SUBJECT_DEPS):
        return word.is_noun
    if base in _TRANSITIVE and after.low == "to" and after.next.tag == "VB":
        return True
    if joined and (after.is_noun or after.tag == "JJ") and after.head.dep != "npadvmod":
        plural = word.tag == "NNS" and after.is_noun and word.low not in _PLURAL_MODIFIERS
        if plural or (base in _TRANSITIVE and after.low not in _TITLES):
            return True
    if not word.is_noun or word.all("det", "amod", "compound", "poss", "nummod"):
        return False
    if joined and word.prev.prev.tag == ("VBZ" if word.tag == "NNS" else "VBP"):
        return True
    one_thing = (word.head.tag in ("NN", "PRP") or word.tag == "NN") and (
        word.head.all("det", "poss") or word.head.tag == "PRP"
    )
    if joined and base in _ACTIONS and word.dep == "conj" and one_thing:
        return after.low != "of"
    return _is_listed_with_verbs(word)


def _is_listed_with_verbs(word: Word) -> bool:
    while word.dep == "conj":
        word = word.head
        if word.is_verb:
            return word.low not in BE and word.tag != "VBG"
        if not word.is_noun or word.subject or not is_known_verb(word):
            return word.is_noun and bool(word.subject)
    # No comma comes between a verb and its object.
    return (
        word.dep == "dobj"
        and word.prev.text == ","
        and not any(w.text == "," for w in word.prev.back_to(word.head))
    )
