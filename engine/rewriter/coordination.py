"""Finds the later verbs that share a subject: "he sings, dances and doesn't stop"."""

from ...schemas.persons import PERSON_OF
from .inflection import (
    AGREEMENT,
    SAME_IN_PAST,
    Agreement,
    agrees,
    is_base_form,
    is_known_verb,
    is_participle,
    is_s_form,
)
from .lexicon import (
    BE,
    COORDINATORS,
    DETERMINERS,
    DO,
    FINITE_AUXILIARIES,
    HAVE,
    MODALS,
    NEGATIONS,
    OBJECT_FORMS,
    word_set,
)
from .syntax import AUX_DEPS, NOTHING, SUBJECT_DEPS, Word

_LINKS = COORDINATORS | word_set(", ; - -- — – ... so (")
_FREQUENCY = word_set("never often usually always rarely seldom sometimes still also")
_STATIVE = word_set("want need like love hate hope wish prefer know think believe plan intend")
_SET_PHRASES = ("thank you", "thank god", "thank goodness", "guess what", "mind you", "trust me")


def shared_verbs(subject: Word, first: Word, agreement: Agreement) -> list[Word]:
    """Finite verbs after `first`, the subject's own, that have no subject but this one."""
    return [
        word
        for word in max(subject, first, key=lambda word: word.index).following()
        if _lacks_subject(word)
        and agrees(word, agreement)
        and _belongs_to(word, subject, first)
        and _is_finite(word, first)
    ]


def _lacks_subject(word: Word) -> bool:
    if word.is_clitic or word.ahead(2) in _SET_PHRASES or word.low in ("please", "thanks"):
        return False
    clause = word.clause
    link = _link(word)
    if link and word.next.low not in ("-", "/") and _reads_as_verb(word):
        # The parser sometimes lends it an earlier noun, as the subject of "and likes".
        own = clause.subject
        if not own or own.index < link.index:
            return link.low in COORDINATORS or not own or own.tag == "PRP"
        return False
    leads = word is (clause.child(*AUX_DEPS) or clause)
    return word.is_verb and leads and clause.dep == "conj" and not clause.subject


def _link(verb: Word) -> Word:
    word = verb.prev
    while word.is_adverb and word.low not in _LINKS:
        word = word.prev
    if word.text == "-" and word.touches_previous:
        return NOTHING
    if word.low in _LINKS:
        return word
    return (
        verb.prev if verb.prev.low == "then" and not word.is_verb and word.tag != "PRP" else NOTHING
    )


def _reads_as_verb(word: Word) -> bool:
    if word.low in FINITE_AUXILIARIES:
        # Not the auxiliary of a tag or a question.
        after = word.next.next if word.next.low in NEGATIONS else word.next
        return after.low not in ("i", "he", "she", "we", "they", "there") and not (
            after.low in ("you", "it") and after.next.text == "?"
        )
    if word.is_verb:
        return word.dep not in ("amod", "compound", "prep", "intj")
    if not is_known_verb(word) or word.low == "like":
        return False
    if word.next.low in OBJECT_FORMS or (
        word.next.low in DETERMINERS and word.next.head.dep not in ("npadvmod", *SUBJECT_DEPS)
    ):
        return word.is_noun
    bare = not word.all("det", "amod", "compound", "poss", "nummod")
    return word.is_noun and bare and word.dep == "conj" and _joins_verb(word)


def _joins_verb(word: Word) -> bool:
    head = word.head
    if head.is_verb:
        return head.low not in BE and head.tag != "VBG"
    return head.is_noun and (
        bool(head.subject) or (head.dep == "conj" and _joins_verb(head) and is_known_verb(head))
    )


def _belongs_to(verb: Word, subject: Word, first: Word) -> bool:
    """Whether this is the nearest subject above the verb that it could agree with."""
    for above in verb.clause.ancestors():
        if above is first.clause or above.subject is subject:
            return True
        if above.subject and above.index < verb.index and _could_govern(above, verb):
            return False
        if above.index > verb.index and verb.clause.dep != "conj":
            break
        if above.dep == "ROOT" and above.tag == "VB" and not above.subject and is_base_form(verb):
            return False
    for word in verb.preceding():
        if word is subject:
            return _link(verb).low in COORDINATORS or not is_base_form(verb) or verb.tag == "VBP"
        if word.dep in SUBJECT_DEPS and word.head is not verb.clause:
            if word.head.dep not in ("relcl", "advcl") and _could_govern(word.head, verb):
                return False
    return False


def _could_govern(clause: Word, verb: Word) -> bool:
    subject = clause.subject
    if clause.tag == "VB" and is_base_form(verb) and verb.tag != "VBP":
        return True
    aux = clause.child(*AUX_DEPS)
    if aux.low == "to" or (not aux and clause.tag not in ("VBP", "VBZ", "VBD", "MD")):
        return False
    if subject.low in ("who", "which", "that") and clause.dep == "relcl":
        subject = clause.head
    if subject.low in PERSON_OF and not subject.child("conj"):
        return agrees(verb, AGREEMENT[PERSON_OF[subject.low]])
    own = aux or clause
    kinds: tuple[Agreement, ...] = ("third", "plural")
    if agrees(own, "third") != agrees(own, "plural"):
        return any(agrees(own, kind) and agrees(verb, kind) for kind in kinds)
    plural = subject.tag in ("NNS", "NNPS") or bool(subject.child("conj"))
    return agrees(verb, "plural" if plural else "third")


def _is_finite(verb: Word, first: Word) -> bool:
    """A bare form may instead share an auxiliary or "to", or give an order."""
    if is_s_form(verb) or verb.low in BE or not is_base_form(verb):
        return True
    if verb.low in DO and verb.next.low in NEGATIONS:
        return not _is_order(verb)
    if verb.low in HAVE and (verb.next.low in NEGATIONS or verb.dep in AUX_DEPS):
        return first.low not in MODALS or verb.tag == "VBP"
    if _is_order(verb):
        return False
    sibling = verb.clause.head if verb.clause.dep == "conj" else first.clause
    while sibling.dep == "conj" and not sibling.subject and not sibling.child(*AUX_DEPS):
        sibling = sibling.head
    if not sibling.is_verb:
        sibling = next((word for word in sibling.ancestors() if word.is_verb), first.clause)
    auxiliaries = {aux.low for aux in sibling.all(*AUX_DEPS)}
    contrast = _link(verb).low in ("but", "yet", "so")
    fresh = contrast or (verb.prev.low in _FREQUENCY and not auxiliaries & {"to"})
    if "to" in auxiliaries or (
        sibling is not first.clause and sibling.tag == "VB" and not auxiliaries
    ):
        return contrast or verb.tag == "VBP" or verb.low in _STATIVE - {"think", "know", "plan"}
    if auxiliaries & (MODALS | DO) or first.low in MODALS or first.low in ("better", "best"):
        if first.index < sibling.subject.index or _link(verb).low in ("or", "nor"):
            return False
        if auxiliaries & MODALS:
            return verb.tag == "VBP" or (contrast and verb.low in _STATIVE | HAVE)
        return fresh or verb.tag == "VBP" or verb.low in _STATIVE
    if sibling.tag == "VBN" and (verb.low in SAME_IN_PAST or is_participle(verb)):
        return verb.tag == "VBP" and verb.low not in SAME_IN_PAST
    return True


def _is_order(verb: Word) -> bool:
    link = _link(verb)
    if any(child.low == "please" for child in verb.clause.children) or verb.low == "let":
        return verb.low != "let" or verb.next.low in ("'s", "me", "us")
    if link.low in COORDINATORS or not link or verb.tag == "VBP":
        return False
    # After a comma alone, only as one of a list.
    return link.text != "," or not any(
        word.is_verb and _link(word).low in COORDINATORS for word in verb.following()
    )
