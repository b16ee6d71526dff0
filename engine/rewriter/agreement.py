"""Re-inflects every verb that agrees with a pronoun."""

from .contractions import meaning_of_s
from .coordination import shared_verbs
from .declined import Declined
from .inflection import (
    AGREEMENT,
    SAME_IN_PAST,
    Agreement,
    agrees,
    inflect,
    is_invariable,
    is_known_verb,
    is_participle,
    is_s_form,
    spelling,
)
from .lexicon import FINITE_AUXILIARIES, RUN_TOGETHER
from .mentions import Mention
from .subjects import finite_verb, partners
from .syntax import SUBJECT_DEPS, Word
from .tense import is_present, is_subjunctive


def verb_changes(mention: Mention, new: Agreement) -> dict[Word, str]:
    """New lower-case spellings. One with a leading space takes the place of a contraction."""
    old = AGREEMENT[mention.person]
    if old == new:
        return {}
    subject = mention.word
    verbs = _own_verbs(subject, old) if mention.role == "subject" else []
    changes: dict[Word, str] = {}
    for verb in (*verbs, *_relative_verbs(subject, old)):
        if verb.low in RUN_TOGETHER:
            changes |= _spelt_out(verb) if new == "third" else {}
        elif _must_agree(verb, subject, verbs, old):
            changes |= _inflected(verb, subject, old, new)
    return changes


def _own_verbs(subject: Word, old: Agreement) -> list[Word]:
    if partners(subject, old):
        # "And" makes a plural whatever it joins. With "or", the verb agrees with the nearer.
        verb = finite_verb(subject, old)
        if subject.prev.low in ("or", "nor") and verb.index > subject.index:
            return [verb] if agrees(verb, old) else []
        return [verb] if verb and verb.index < subject.index and subject.next.low == "or" else []
    first = finite_verb(subject, old)
    if first:
        return [first, *shared_verbs(subject, first, old)]
    if _may_have_verb(subject, old):
        raise Declined("no_verb")
    return []


def _may_have_verb(subject: Word, old: Agreement) -> bool:
    """False for "taller than I", "it is he" and the first half of "I, I think"."""
    after = next((word for word in subject.following() if not word.is_break), None)
    if after and after.low == subject.low:
        return False
    if subject.low == "i" and subject.next.is_noun:
        return True
    if subject.low in ("you", "it") or (
        not subject.next and subject.prev.low not in ("than", "as")
    ):
        return True
    return any(
        word.is_verb
        and agrees(word, old)
        and not is_invariable(word)
        and word.prev.low != "to"
        and word.tag != "VB"
        and word.clause.subject in (subject, word.clause.child())
        for word in subject.following()
    )


def _relative_verbs(pronoun: Word, old: Agreement) -> list[Word]:
    """The verbs of "you who know"."""
    who = pronoun.next.next if pronoun.next.text == "," else pronoun.next
    if who.low != "who" or who.dep not in SUBJECT_DEPS or pronoun.prev.low == "of":
        return []
    if pronoun.dep in ("dobj", "dative", "pobj"):
        return []
    verb = finite_verb(who, old)
    if not verb or not agrees(verb, old):
        return []
    return [verb, *shared_verbs(who, verb, old)]


def _must_agree(verb: Word, subject: Word, siblings: list[Word], old: Agreement) -> bool:
    if verb.low in ("better", "best") or is_subjunctive(verb, subject, old):
        return False
    if verb.low in SAME_IN_PAST:
        return old != "third" and is_present(verb, siblings)
    if is_invariable(verb):
        return False
    if agrees(verb, old) or verb.low in FINITE_AUXILIARIES:
        return True
    # The line itself has no agreement, as in "he say" and "I seen".
    if is_s_form(verb) or is_participle(verb) or old == "third" or verb.tag == "VBD":
        return False
    raise Declined("unclear_agreement")


def _inflected(verb: Word, subject: Word, old: Agreement, new: Agreement) -> dict[Word, str]:
    form = spelling(verb)
    inverted = verb.index < subject.index
    negated = verb.next.low in ("n't", "nt")
    if form == "'s":
        full = inflect(meaning_of_s(verb, subject), new)
        if inverted or verb.prev is not subject:
            return {verb: f" {full}"}
        return {verb: {"am": "'m", "are": "'re", "have": "'ve"}[full]}
    if form == "'ve" and new == "third" and not inverted and not is_participle(verb.past_adverbs()):
        return {verb: " has"}
    if form == "'re" and new == "first" and verb.prev is not subject:
        return {verb: " am"}
    if form not in FINITE_AUXILIARIES and (old == "third") == (new == "third"):
        return {}
    changed = inflect(form, new)
    if changed == "am" and negated:
        # English has no "amn't".
        if inverted:
            return {verb: "are"} if form != "are" else {}
        return {verb: "'m" if verb.prev is subject else "am", verb.next: " not"}
    return {verb: changed} if changed != form else {}


def _spelt_out(verb: Word) -> dict[Word, str]:
    if verb.low == "wanna":
        return {
            verb: "wants a" if verb.next.is_noun and not is_known_verb(verb.next) else "wants to"
        }
    return {verb: "doesn't know"} if verb.low == "dunno" else {}
