"""Which verb forms go with which persons."""

from functools import lru_cache
from typing import Literal

from lemminflect import getAllInflections, getAllLemmas, getInflection, getLemma

from ...schemas.persons import Person
from .lexicon import MODALS, word_set
from .syntax import Word

# English verbs tell apart three kinds of subject.
Agreement = Literal["first", "third", "plural"]
_KINDS: tuple[Agreement, ...] = ("first", "third", "plural")
AGREEMENT: dict[Person, Agreement] = {
    "I": "first",
    "you": "plural",
    "he": "third",
    "she": "third",
    "it": "third",
    "we": "plural",
    "they": "plural",
}

# One form for each of _KINDS. "'s" is "is" here; contractions.py tells when it is "has".
_IRREGULAR = (
    ("am", "is", "are"),
    ("was", "was", "were"),
    ("have", "has", "have"),
    ("do", "does", "do"),
    ("'m", "'s", "'re"),
    ("'ve", "'s", "'ve"),
)

# The past tense of these is spelt as the present.
SAME_IN_PAST = word_set(
    """beat bet bid broadcast burst cast cost cut fit forecast hit hurt let misread offset
    proofread put quit read reread reset rid set shed shut slit split spread thrust upset"""
)
# Past tenses that are also the present of a rarer verb.
_MOSTLY_PAST = word_set("saw found fell felt bit rose smelt spat slew dove bound wound bore")


def spelling(verb: Word) -> str:
    """In lower case, and with the apostrophe that "hes" and "Im" leave out."""
    return "'" + verb.low.lstrip("'") if verb.is_clitic else verb.low


def agrees(verb: Word, agreement: Agreement) -> bool:
    """Whether the word could be a finite verb with such a subject."""
    form = spelling(verb)
    if rows := [row for row in _IRREGULAR if form in row]:
        return any(row[_KINDS.index(agreement)] == form for row in rows)
    if is_invariable(verb):
        return True
    return is_s_form(verb) if agreement == "third" else is_base_form(verb)


def is_invariable(verb: Word) -> bool:
    """A modal, "ain't", or a past tense other than "was" and "were"."""
    form = spelling(verb)
    if any(form in row for row in _IRREGULAR):
        return False
    if form in MODALS or form in _MOSTLY_PAST or form in SAME_IN_PAST or form == "ai":
        return True
    if verb.ahead(2) == "use to" and verb.next.next.tag == "VB" and verb.dep != "relcl":
        return True  # For "used to".
    if form in ("need", "dare") and verb.next.low in ("n't", "nt", "not"):
        return True
    if "VB" in _tags(form):
        return form in ("lay", "ground") and verb.tag != "VBP"
    return "VBD" in _tags(form) or form.endswith("ed")


def is_s_form(verb: Word) -> bool:
    if tags := _tags(verb.low):
        return "VBZ" in tags
    return verb.is_verb and verb.low.endswith("s") and not verb.low.endswith("ss")


def is_base_form(verb: Word) -> bool:
    if tags := _tags(verb.low):
        return "VB" in tags and verb.low != "be"
    return verb.tag in ("VB", "VBP") and verb.low.isalpha() and not is_s_form(verb)


def is_participle(verb: Word) -> bool:
    tags = _tags(verb.low)
    return "VBN" in tags or verb.low in ("got", "been") or (not tags and verb.low.endswith("ed"))


def is_known_verb(word: Word) -> bool:
    return bool(_tags(word.low))


def is_known_word(word: Word) -> bool:
    return bool(getAllLemmas(word.low))


def lemma(verb: Word) -> str:
    return _lemma(verb.low)


def inflect(form: str, agreement: Agreement) -> str:
    """The form of a present-tense verb, or of "was" or "were", for another kind of subject."""
    for row in _IRREGULAR:
        if form in row:
            return row[_KINDS.index(agreement)]
    if agreement != "third":
        return _lemma(form)
    return next(iter(getInflection(form, "VBZ")), f"{form}s")


@lru_cache(maxsize=8192)
def _lemma(form: str) -> str:
    if lemmas := getAllLemmas(form, "VERB").get("VERB"):
        return lemmas[0]
    if lemmas := getAllLemmas(form, "NOUN").get("NOUN"):
        return lemmas[0]
    return next(iter(getLemma(form, "VERB")), form) if form.isascii() and form.isalpha() else form


@lru_cache(maxsize=8192)
def _tags(form: str) -> frozenset[str]:
    """The Penn tags that the dictionary allows this spelling as a verb."""
    tags: set[str] = set()
    for base in getAllLemmas(form, "VERB").get("VERB", ()):
        table = getAllInflections(base, "VERB")
        # The dictionary lists a participle only where it differs from the past.
        table.setdefault("VBN", table.get("VBD", ()))
        tags.update(tag for tag, forms in table.items() if form in forms)
    return frozenset(tags)
