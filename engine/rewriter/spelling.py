"""Writes new words as the line would: its capitals, its apostrophes, its spaces."""

from collections.abc import Mapping

from ...schemas.persons import FORMS, ROLES, Person, Role
from ...schemas.records import Splice
from .lexicon import SPEECH_VERBS
from .plain import Plain
from .syntax import Word

_ENDS_SENTENCE = frozenset(".!?。！？:♪♫")

# Without its apostrophe, each of these contractions would be another word.
_OTHER_WORDS = frozenset(("were", "well", "wed", "hell", "shell", "shed", "ill", "id", "its"))


def pronoun(person: Person, role: Role, plural: bool = False) -> str:
    if person == "you" and role == "reflexive" and plural:
        return "yourselves"
    return FORMS[person][ROLES.index(role)].lower()


def splices_for(changes: Mapping[Word, str], plain: Plain) -> list[Splice]:
    """`changes` holds lower-case words. One that starts with an apostrophe joins the last."""
    spelt = dict(changes)
    for word in changes:
        if word.next.is_clitic and word.next.low[0] != "'":
            spelt.setdefault(word.next, "'" + word.next.low)
    splices = []
    for word, form in spelt.items():
        start = word.start
        if form[0] == "'":
            if not word.is_clitic:
                # "He isn't" becomes "I'm not", unless more than one space lies between.
                if plain.source(word.prev.end - 1, word.start + 1)[1:-1] == " ":
                    start, form = start - 1, _apostrophe(word.next, plain) + form[1:]
                else:
                    form = "am"
            elif word.low[0] == "'":
                form = _apostrophe(word, plain) + form[1:]
            elif spelt.get(word.prev, word.prev.low) + form[1:] not in _OTHER_WORDS:
                form = form[1:]
        splice = plain.splice(start, word.end, _cased(form, word))
        if splice.text != plain.original[splice.start : splice.end]:
            splices.append(splice)
    return sorted(splices, key=lambda splice: splice.start)


def _apostrophe(word: Word, plain: Plain) -> str:
    at = word.start + word.text.find("'")
    return plain.source(at, at + 1) if "'" in word.text else "'"


def _cased(form: str, word: Word) -> str:
    if form == "i":
        return "I"
    if word.shouted or (word.text.isupper() and word.text != "I"):
        # An apostrophe may be an entity, such as "&apos;".
        mark, end, rest = form.rpartition(";")
        return mark + end + rest.upper()
    if word.text == "I":
        capital = _starts_sentence(word) or _is_headline(word)
    else:
        capital = word.text[0].isupper()
    return form.capitalize() if capital else form


def _starts_sentence(word: Word) -> bool:
    marks, before = "", word.prev
    while before and before.is_break:
        marks, before = before.text + marks, before.prev
    if not before or before.text.startswith("@"):
        return True
    if marks.endswith(("...", "…", ",", ";")):
        return False
    if marks[:1] in ("?", "!") and word.prev.tag == "''" and word.next.low in SPEECH_VERBS:
        return False
    if _ENDS_SENTENCE & set(marks) or marks.endswith("]"):
        return True
    if word.voice.quote and not word.prev.voice.quote:
        return len(marks) > 1 or before.low in SPEECH_VERBS or before.tag != "IN"
    if not marks and before.text.endswith("."):
        # An abbreviation's full stop ends "He lives in the U.S.", and not "In the U.S.".
        earlier = list(word.preceding())
        return any(w.is_verb for w in earlier) and earlier[-1].tag not in ("IN", "WRB")
    return word.sentence != word.prev.sentence and not marks.endswith(("-", "—", "–", "("))


def _is_headline(word: Word) -> bool:
    others = [w.text for w in word.around() if w.text.isalpha()]
    long = [text for text in others if len(text) > 3]
    return len(others) > 1 and word.next.text.istitle() and all(text.istitle() for text in long)
