"""Finds the later verbs that share a subject: "he sings, dances and doesn't stop"."""

from ...schemas.persons import PERSON_OF
from .declined import Declined
from .inflection import (
    AGREEMENT,
    SAME_IN_PAST,
    Agreement,
    agrees,
    is_base_form,
    is_known_verb,
    is_participle,
)
from .lexicon import (
    BE,
    COORDINATORS,
    DO,
    FINITE_AUXILIARIES,
    HAVE,
    MODALS,
    NEGATIONS,
    WH_WORDS,
    word_set,
)
from .noun_or_verb import is_verb_after_all
from .syntax import AUX_DEPS, NOTHING, REACH, SUBJECT_DEPS, Word

_LINKS = COORDINATORS | word_set(", ; - -- — – ... so (")
_HABITUAL = word_set("often usually rarely seldom sometimes")
_FREQUENCY = _HABITUAL | word_set("never always still also now")
_STATIVE = word_set("want need like love hate hope wish prefer believe intend")
_ORDERS = (
    "thank you", "thank god", "thank goodness", "guess what", "mind you", "trust me", "believe me",
    "feel free", "take care", "let 's", "let me", "do n't forget", "do n't worry", "do n't tell",
    "do n't hesitate", "do n't be", "do n't let", "have a nice day", "see you",
)  # fmt: skip


def shared_verbs(subject: Word, first: Word, agreement: Agreement) -> list[Word]:
    """Finite verbs after `first`, the subject's own, that have no subject but this one."""
    shared: list[Word] = []
    # In a list that runs on out of the subject's reach, its later verbs stand in for the subject.
    distant: set[Word] = set()
    word = last = max(subject, first, key=lambda word: word.index)
    while (word := word.next).sentence == last.sentence and word.index - last.index <= REACH:
        if (
            word.speaker == subject.speaker
            and agrees(word, agreement)
            and _lacks_subject(word)
            and _belongs_to(word, subject, first, distant)
            and _is_finite(word, first)
        ):
            shared.append(last := word)
            if word.index - subject.index > REACH // 2:
                distant.add(word)
    return shared


def _lacks_subject(word: Word) -> bool:
    if word.is_clitic or word.low in ("please", "thanks") or word.opens_compound:
        return False
    if word.prev.low in WH_WORDS or (word.tag == "VB" and not is_known_verb(word)):
        return False
    clause, link = word.clause, _link(word)
    own = clause.subject
    if link and _reads_as_verb(word):
        # The parser sometimes lends it an earlier noun, as the subject of "and likes".
        lent = own.index < link.index and (link.low in COORDINATORS or own.tag == "PRP")
        return not own or lent
    if not word.is_verb or word is not (clause.child(*AUX_DEPS) or clause) or clause.dep != "conj":
        return False
    # A phrase may come between: "and in the evening plays tennis".
    joined = any(w.low in COORDINATORS for w in word.back_to(clause.head))
    return joined and not own and word.prev.low != "to"


def _link(verb: Word) -> Word:
    word = _before(verb)
    while word.text == "-" and word.touches_previous:
        prefixed = verb.is_verb or word.prev.low in ("co", "re")
        if word.next is not verb or not prefixed:
            return NOTHING
        verb = word.prev
        word = _before(verb)
    if word.low in _LINKS:
        return word
    if verb.prev.prev.prev.ahead(3) == "as well as":
        return verb.prev
    follows_clause = verb.prev.low == "then" and not word.is_verb and word.tag != "PRP"
    return verb.prev if follows_clause else NOTHING


def _before(verb: Word) -> Word:
    """The word before the verb, its adverbs and an opening quotation mark."""
    word = verb.prev
    while word.low not in _LINKS and (word.is_adverb or (word.text in '"“' and word.tag == "``")):
        word = word.prev
    return word


def _reads_as_verb(word: Word) -> bool:
    after = word.next
    if word.low in FINITE_AUXILIARIES:
        # Not the auxiliary of a tag or a question.
        after = after.next if after.low in NEGATIONS else after
        asks = after.low in ("you", "it") and (after.next.text == "?" or after.dep in SUBJECT_DEPS)
        return not asks and after.low not in ("i", "he", "she", "we", "they")
    if word.is_verb:
        return word.dep not in ("amod", "compound", "prep", "intj")
    return is_verb_after_all(word)


def _belongs_to(verb: Word, subject: Word, first: Word, distant: set[Word]) -> bool:
    """Whether this is the nearest subject above the verb that it could agree with."""
    own = first.clause
    coordinated = _link(verb).low in COORDINATORS or verb.clause.dep == "conj"
    if not coordinated and own.dep in ("relcl", "advcl", "parataxis", "csubj"):
        return False
    for above in verb.clause.ancestors():
        if above is own or above.subject is subject or above in distant:
            return not _suits_outer_clause(verb, first)
        if above.speaker != verb.speaker:
            continue
        if above.subject and above.index < verb.index and _could_govern(above, verb):
            return False
        if above.index > verb.index and verb.clause.dep != "conj":
            break
        if _is_imperative(above) and is_base_form(verb):
            return False
    for word in verb.preceding():
        if word is subject or word in distant:
            return coordinated or not is_base_form(verb) or verb.tag == "VBP"
        rival = word.dep in SUBJECT_DEPS and word.speaker == verb.speaker
        level = word.head is not verb.clause and word.head.dep not in ("relcl", "advcl")
        if rival and level and _could_govern(word.head, verb):
            return False
    return False


def _suits_outer_clause(verb: Word, first: Word) -> bool:
    """In "Ken keeps the pen she gave him and uses it", the tense tells whose verb it is."""
    if first.clause.dep not in ("relcl", "advcl", "ccomp"):
        return False
    outer = next((above for above in first.clause.ancestors() if above.is_verb), NOTHING)
    if not outer or outer.index > first.index:
        return False
    if _is_imperative(outer):
        return verb.tag == "VB"
    tense = (outer.child(*AUX_DEPS) or outer).tag
    same_tense = first.tag == "VBD" and tense == verb.tag and tense in ("VBZ", "VBP")
    return same_tense and bool(outer.subject) and _could_govern(outer, verb)


def _is_imperative(verb: Word) -> bool:
    return verb.dep == "ROOT" and verb.tag == "VB" and not verb.subject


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
    if agrees(own, "third") != agrees(own, "plural"):
        return agrees(verb, "third" if agrees(own, "third") else "plural")
    plural = subject.tag in ("NNS", "NNPS") or bool(subject.child("conj"))
    return agrees(verb, "plural" if plural else "third")


def _is_finite(verb: Word, first: Word) -> bool:
    """A bare form may instead share an auxiliary or "to", or give an order."""
    if verb.low in BE or not is_base_form(verb):
        return True
    if _is_order(verb):
        return False
    if verb.low in DO and (verb.next.low in NEGATIONS or verb.dep in AUX_DEPS):
        return True
    if verb.low in HAVE and (verb.next.low in NEGATIONS or verb.dep in AUX_DEPS):
        return first.low not in MODALS or verb.tag == "VBP"

    if first.low in MODALS | DO and first.next.tag == "PRP" and first.dep in AUX_DEPS:
        return False
    sibling = _sibling(verb) or first.clause
    auxiliaries = {aux.low for aux in sibling.all(*AUX_DEPS)}
    link = _link(verb).low
    contrast = link in ("but", "yet", "so")
    surely = verb.tag == "VBP" or verb.low in _STATIVE
    if "to" in auxiliaries or (
        sibling.tag == "VB" and sibling is not first.clause and not auxiliaries
    ):
        return contrast or surely or verb.prev.low in _HABITUAL
    if auxiliaries & (MODALS | DO) or first.low in MODALS or first.low in ("better", "best"):
        if first.index < first.clause.subject.index or link in ("or", "nor"):
            return False
        if auxiliaries & DO:
            return contrast or surely or verb.prev.low in _FREQUENCY
        return verb.tag == "VBP" or (contrast and verb.low in _STATIVE | HAVE)
    if sibling.tag == "VBN" and (verb.low in SAME_IN_PAST or is_participle(verb)):
        return verb.tag == "VBP" and verb.low not in SAME_IN_PAST
    simple = sibling.tag in ("VBP", "VB") or verb.low in SAME_IN_PAST or verb.low in HAVE
    if verb.tag == "VB" and not (simple or surely or contrast or verb.prev.low in _FREQUENCY):
        if any(word.low == "to" and word.next.tag == "VB" for word in verb.back_to(sibling)):
            return False
        if verb.next.is_noun or sibling.tag != "VBD":
            # "I have sent my resume and cover letter."
            raise Declined("unclear_agreement")
    return True


def _sibling(verb: Word) -> Word:
    """The first verb of the list that this one is in."""
    if verb.clause.dep != "conj":
        return NOTHING
    for above in verb.clause.ancestors():
        heads_list = above.dep != "conj" or above.subject or above.child(*AUX_DEPS)
        if above.is_verb and above.dep not in ("acomp", "amod", "pcomp", "acl") and heads_list:
            return above
    return NOTHING


def _is_order(verb: Word) -> bool:
    if f"{verb.ahead(4)} ".startswith(tuple(f"{order} " for order in _ORDERS)):
        return True
    if any(child.low == "please" for child in verb.clause.children):
        return True
    link = _link(verb)
    if not link or link.low in COORDINATORS:
        return False
    if link.low not in (",", "so", "then"):
        return True
    # After a comma alone, a bare form is surely finite only as one of a list.
    listed = any(word.is_verb and _link(word).low in COORDINATORS for word in verb.following())
    return verb.tag != "VBP" and not (link.text == "," and listed) and verb.prev.low != "then"
