"""Verbs whose spelling hides their tense or mood: "put", "if I were", "that he go"."""

from collections.abc import Sequence

from .inflection import SAME_IN_PAST, Agreement, is_base_form, is_invariable, lemma
from .lexicon import BE, FINITE_AUXILIARIES, MODALS, NEGATIONS, word_set
from .syntax import AUX_DEPS, Word

_HABITUAL = word_set(
    """usually often always sometimes normally generally regularly rarely seldom typically
    frequently occasionally daily weekly nowadays everyday now"""
)
_PERIODS = word_set("day days morning evening night week weekend month year time summer winter")
_PAST_TIMES = word_set("yesterday ago last once earlier")
_CONDITIONS = word_set("if when whenever unless until before after once while as")
_RESULTS = word_set("love like want think know need agree hope feel have understand believe")
_DEMANDS = word_set(
    "demand recommend request require propose urge ask advise insist suggest order stipulate"
)
_NECESSITIES = word_set("essential vital imperative crucial necessary important mandatory")
_UNREAL = word_set("would could might 'd")


def is_present(verb: Word, siblings: Sequence[Word]) -> bool:
    """Whether the line shows that "put" or its like is not past. `siblings` share its subject."""
    sentence = [*verb.preceding(), *verb.following()]
    others = [other for other in siblings if other is not verb and other.low not in SAME_IN_PAST]
    if any(_is_past(other) for other in others):
        return False
    if verb.low == "bet" and (verb.child("ccomp") or verb.next.is_break):
        return not any(word.low in _PAST_TIMES for word in sentence)
    if any(word.low in _PAST_TIMES and verb in word.ancestors() for word in sentence):
        return False
    for other in others:
        simple = other.dep not in AUX_DEPS and other.low not in BE | MODALS
        if simple and (other.index < verb.index or other.low not in _RESULTS):
            return True
    if any(word.low == "do" and word.prev.text == "," for word in verb.following()):
        return True
    if _is_conditional(verb) and verb.head.is_verb:
        return not _is_past(_tensed(verb.head)) and _tensed(verb.head).low not in _UNREAL
    narrated = verb.dep == "conj" and verb.head.tag in ("VBZ", "VBP") and verb.head.low not in BE
    if narrated and lemma(verb.head) not in _RESULTS:
        return True
    for clause in verb.all("advcl"):
        if _is_conditional(clause) and _tensed(clause).tag in ("VBP", "VBZ"):
            return True
    habitual = any(
        word.low in _HABITUAL
        or (word.low in ("every", "each", "these") and word.head.low in _PERIODS)
        or (word.prev.low == "on" and word.low.endswith(("days", "weekends")))
        for word in sentence
    )
    return habitual and not any(_is_past(word) for word in sentence)


def is_subjunctive(verb: Word, subject: Word, agreement: Agreement) -> bool:
    if verb.low == "were":
        return agreement != "plural" or _is_unreal(verb, subject)
    if verb.low == "be" or subject.prev.low == "lest":
        return True
    return is_base_form(verb) and _is_demanded(verb, subject)


def _is_unreal(verb: Word, subject: Word) -> bool:
    before = subject.prev.prev if subject.prev.low in ("that", "only") else subject.prev
    if lemma(before) in ("wish", "suppose") or before.prev.ahead(2) in ("as if", "as though"):
        return before.prev.tag != "PRP" or lemma(before) != "suppose"
    if subject.prev.prev.ahead(2) == "if only":
        return True
    sentence = [*verb.preceding(), *verb.following()]
    inverted = verb.index < subject.index and all(word.text != "?" for word in sentence)
    if not (before.low in ("if", "unless") or (inverted and verb.prev.is_break)):
        return False
    if verb.clause.dep == "ccomp" and lemma(verb.clause.head) in ("ask", "wonder", "know", "see"):
        return False
    return (
        verb.next.low == "to"
        or before.prev.low == "what"
        or any(word.low in _UNREAL for word in sentence)
    )


def _is_demanded(verb: Word, subject: Word) -> bool:
    if verb.next.low in NEGATIONS or (verb.dep in AUX_DEPS and verb.low in FINITE_AUXILIARIES):
        return False
    if verb.prev.low == "not":
        return True
    has_that = subject.prev.low == "that"
    trigger = subject.prev.prev if has_that else subject.prev
    if trigger.low in _NECESSITIES:
        return has_that and (trigger.low != "important" or verb.low not in _RESULTS)
    if not trigger.is_verb or lemma(trigger) not in _DEMANDS:
        return False
    if lemma(trigger) in ("insist", "suggest"):
        # Both also report facts: "the tests suggest that they have flu".
        advises = lemma(trigger) == "suggest" and trigger.subject.low in ("i", "we")
        return advises or (verb.low not in _RESULTS and trigger.subject.tag not in ("NNS", "DT"))
    return has_that or lemma(trigger) not in ("ask", "order", "advise", "urge", "require")


def _is_conditional(verb: Word) -> bool:
    return verb.dep == "advcl" and any(
        word.low in _CONDITIONS for word in verb.all("mark", "advmod")
    )


def _tensed(verb: Word) -> Word:
    return verb.child(*AUX_DEPS) or verb


def _is_past(verb: Word) -> bool:
    if verb.low in ("was", "were"):
        return True
    return verb.tag == "VBD" and is_invariable(verb) and verb.low not in SAME_IN_PAST
