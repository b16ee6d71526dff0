"""Finds the finite verb that a subject pronoun stands beside.

Word order settles most cases more surely than the parse, which decides the rest.
"""

from .inflection import Agreement, agrees, is_known_verb, is_known_word
from .lexicon import (
    ADVERBS,
    BE,
    COORDINATORS,
    FINITE_AUXILIARIES,
    NEGATIONS,
    RUN_TOGETHER,
    SUBORDINATORS,
    WH_WORDS,
    word_set,
)
from .syntax import AUX_DEPS, NOTHING, SUBJECT_DEPS, Word

_FLOATING = word_set(
    "all both each too alone myself yourself himself herself itself ourselves themselves"
)
_SKIPPED = _FLOATING | word_set('* " “ ... …')
_JOINING = word_set("and or nor &")
_INSERTED = ("of course", "kind of", "sort of", "at least", "in fact", "no longer", "for one")
_BEFORE_INVERSION = COORDINATORS | WH_WORDS | word_set("so neither never only then well oh hey")
_TAKE_BARE_INFINITIVE = word_set(
    """let lets letting make makes made making help helps helped helping have has had having watch
    watches watched watching"""
)
_PERCEPTION = word_set("see sees saw seen seeing hear hears heard hearing feel felt notice noticed")
_NEVER_INFINITIVE = FINITE_AUXILIARIES - {"have", "do", "had"}


def finite_verb(subject: Word, agreement: Agreement) -> Word:
    """The auxiliary or verb that carries the tense of the subject's clause, or nothing."""
    if subject.next.is_clitic:
        return subject.next
    if inverted := inverted_auxiliary(subject, agreement):
        return inverted
    beside = _next_past_modifiers(subject)
    if beside.low in FINITE_AUXILIARIES or beside.low in RUN_TOGETHER:
        return beside
    if "better" in (beside.low, beside.prev.low):
        return beside if beside.low == "better" else beside.prev
    if beside.low == "like" and not beside.is_verb and beside.past_adverbs().is_verb:
        beside = beside.past_adverbs()
    if not is_known_word(beside) and not agrees(beside, agreement) and is_known_verb(beside.next):
        beside = beside.next
    while beside.opens_compound:
        beside = beside.next.next
    if is_known_verb(beside):
        if agrees(beside, agreement):
            return beside
    elif beside.is_verb and beside.tag not in ("VBG", "VBN"):
        return beside
    if subject.dep not in SUBJECT_DEPS:
        return NOTHING
    clause = subject.head
    verb = next((aux for aux in clause.all(*AUX_DEPS) if aux.index > subject.index), clause)
    return verb if verb.is_verb and verb.tag != "VBG" else NOTHING


def inverted_auxiliary(subject: Word, agreement: Agreement) -> Word:
    """The auxiliary before the subject in a question, a tag, "so do I" or "never have I"."""
    aux = subject.prev.prev if subject.prev.low in NEGATIONS else subject.prev
    if aux.low not in FINITE_AUXILIARIES or subject.next.is_clitic:
        return NOTHING
    odd_but_usual = (aux.low == "are" and agreement == "first") or aux.low == "were"
    if not (agrees(aux, agreement) or odd_but_usual):
        return NOTHING
    ambiguous = subject.low in ("you", "it")
    after = subject.past_adverbs()
    if after.low in _NEVER_INFINITIVE or (after.tag == "VBZ" and not ambiguous):
        # "What is it he wants", but "the trouble is he can't".
        return NOTHING
    if subject.dep in SUBJECT_DEPS and subject.head in (aux, aux.clause):
        return aux
    if not ambiguous:
        has_own = aux.subject and aux.subject.index < aux.index and aux.subject.low not in WH_WORDS
        return NOTHING if has_own or (aux.prev.tag == "PRP" and after.is_verb) else aux
    if aux.prev.low in ("who", "what") and aux.low not in BE:
        return aux if after.is_verb else NOTHING
    return aux if aux.prev.is_break or aux.prev.low in _BEFORE_INVERSION else NOTHING


def is_tag(subject: Word, agreement: Agreement) -> bool:
    aux = inverted_auxiliary(subject, agreement)
    after = subject.next.next if subject.next.low == "not" else subject.next
    return bool(aux) and after.is_break and aux.prev.text in (",", "-", "--", "—", "–", "...")


def is_subject(word: Word, agreement: Agreement) -> bool:
    """For "you" and "it", whose form does not tell: whether "he" would stand here, not "him"."""
    if word.next.is_clitic or inverted_auxiliary(word, agreement):
        return True
    first = word
    while first.dep == "conj" and not first.head.is_verb:
        first = first.head
    verb = finite_verb(word, agreement)
    if first.dep not in SUBJECT_DEPS:
        opens = word.prev.is_break or word.prev.low in SUBORDINATORS or word.prev.low == "but"
        return bool(verb) and opens and agrees(verb, agreement) and word.dep != "appos"
    clause = first.head
    aux = clause.child(*AUX_DEPS)
    if aux.low == "to" or first.prev.low == "for":
        return False
    if first is not word or word.child("conj"):
        return bool(aux) or clause.tag in ("VBP", "VBZ", "VBD")
    if not verb or not (agrees(verb, agreement) or verb.low == "were"):
        excepted = word.prev.low == "but" and verb.tag == "VBZ"
        return not excepted and (
            word.prev.is_break or word.prev.low in SUBORDINATORS | COORDINATORS
        )
    if verb.low in _NEVER_INFINITIVE or verb.tag == "VBZ":
        return True
    if word.prev.low in _TAKE_BARE_INFINITIVE:
        return False
    if word.prev.low in _PERCEPTION:
        stative = verb.low in ("have", "like", "want", "need", "know", "love", "live", "work")
        return stative or verb.tag == "VBD" or verb.dep in AUX_DEPS
    return verb.tag != "VBN" or not word.prev.is_verb


def partners(subject: Word, agreement: Agreement) -> list[Word]:
    """The others in a joint subject such as "Ken and I"."""
    if subject.next.is_clitic:
        return []
    second = subject.child("conj")
    if subject.next.low in _JOINING and (second or not inverted_auxiliary(subject, agreement)):
        return [second or subject.next.next]
    if subject.dep in SUBJECT_DEPS and subject.next.text == ",":
        return [word for word in subject.all("conj") if word.child("cc")]
    if subject.prev.low not in _JOINING:
        return []
    other, verb = subject.prev.prev, _next_past_modifiers(subject)
    if subject.prev.low in ("and", "&") and verb.is_verb:
        if not agrees(verb, "plural"):
            return []
        if not agrees(verb, agreement):
            return [other]
    first = subject
    while first.dep == "conj" and not first.head.is_verb:
        first = first.head
    if first is not subject and (first.dep in (*SUBJECT_DEPS, "ROOT") or not verb.is_verb):
        return [first]
    # "Ken and I like it", where the parser took the first noun for a clause of its own.
    alone = not any(word.is_verb or word.low in ("a", "an") for word in subject.preceding())
    return [other] if alone and (other.is_noun or other.tag == "PRP") else []


def _next_past_modifiers(subject: Word) -> Word:
    word = subject.next
    while True:
        if word.ahead(2) in _INSERTED:
            word = word.next.next
        elif word.low in _SKIPPED or _is_surely_adverb(word):
            word = word.next
        elif word.text == "," and (closing := _end_of_aside(word)):
            word = closing.next
        else:
            return word


def _is_surely_adverb(word: Word) -> bool:
    """The word "long" is one in "I long ago left", and not in "I long for home"."""
    if word.low in RUN_TOGETHER or not word.is_adverb:
        return False
    return word.low in ADVERBS or not is_known_verb(word) or word.past_adverbs().is_verb


def _end_of_aside(comma: Word) -> Word:
    """The second comma of "he, too, likes" and "I, for my part, like"."""
    for word in comma.following():
        if word.text == ",":
            return word if word.next.is_verb or word.next.is_adverb else NOTHING
        if word.is_verb or word.is_break or word.low in COORDINATORS:
            break
    return NOTHING
