"""Changes that no re-inflection can save: "You love you", "He is friends", "Ken hurt myself"."""

from collections.abc import Iterable, Mapping, Sequence

from ...schemas.persons import PERSON_OF, Person
from ..gender import FEMALE_NOUNS, MALE_NOUNS
from .declined import Declined
from .inflection import AGREEMENT
from .lexicon import FINITE_AUXILIARIES, NEGATIONS, word_set
from .mentions import Mention
from .referents import (
    THIRD_PERSONS,
    are_distinct,
    binder,
    governing_verb,
    is_tied,
    local_subject,
    tied_to_noun,
)
from .subjects import finite_verb, inverted_auxiliary, partners
from .syntax import AUX_DEPS, NOTHING, SUBJECT_DEPS, Word

_SINGULAR = ("I", "he", "she", "it")
_SPEAKERS = ("I", "we")
_QUANTIFIERS = word_set(
    """all both each either neither one two three four five some many most any none several few rest
    those which half"""
)
_UNITS = word_set("dollars euros pounds cents years months days hours minutes meters feet inches")
_GROUPS = word_set(
    """team family group company couple firm business band community organization organisation
    country nation society club party people pair crew school shop store agency generation
    manufacturer provider supplier partner member leader part bit little lot mess success"""
)


def check_grammar(
    group: Sequence[Mention], new: Person, others: Mapping[Mention, Person], trusting: bool = False
) -> None:
    """Raises Declined. `others` gives the person that each other mention has, or may come to.

    `trusting` lets a change through where grammar makes it unlikely, and not impossible.
    """
    members = {mention.word for mention in group}
    has_subject = any(mention.role == "subject" and not is_tied(mention) for mention in group)
    by_word = {other.word: other for other in others}
    for mention in group:
        around = (by_word[word] for word in mention.word.around() if word in by_word)
        near: dict[Mention, Person] = {other: others[other] for other in around}
        if mention.role == "possessive" and new == "it":
            raise Declined("no_such_form")
        if _merges(mention, new, near):
            raise Declined("merges_referents")
        loose = trusting and _is_loosely_tied(mention)
        if not loose and _is_bound_elsewhere(mention, new, members, has_subject, near):
            raise Declined("bound_elsewhere")
        if _clashes_in_number(mention, new):
            raise Declined("number_clash")
        if mention.word.low == "you" and _is_address(mention):
            raise Declined("no_verb")


def check_sense(group: Sequence[Mention], new: Person) -> None:
    """Raises Declined for "She is my father", which is grammatical and almost surely wrong."""
    for mention in group:
        owner, predicates = tied_to_noun(mention), _predicates(mention)
        genders = {_gender(noun) for noun in (owner, _described(mention), *predicates)}
        if new in ("he", "she") and (genders - {None, new} or _has_antecedent(mention, new)):
            raise Declined("gender_clash")
        if mention.person == "it" and new in ("I", "you", "we") and _defines(mention, predicates):
            raise Declined("thing_clash")
        if mention.person == "they" and new in _SINGULAR and _has_plural_owner(mention):
            raise Declined("number_clash")
        if new == "they" and (owner.tag == "NNP" or any(map(_names_one_person, predicates))):
            raise Declined("number_clash")


def _defines(mention: Mention, predicates: Sequence[Word]) -> bool:
    """Clauses like "it is a question" and "it means" seldom speak of whoever talks or listens."""
    explains = mention.role == "subject" and mention.word.head.low in ("mean", "means", "meant")
    return explains or any(_gender(noun) is None for noun in predicates)


def _gender(noun: Word) -> Person | None:
    words = {noun.low, *(word.low for word in noun.all("amod"))}
    if "male" in words or noun.low in MALE_NOUNS:
        return "he"
    return "she" if "female" in words or noun.low in FEMALE_NOUNS else None


def _has_antecedent(mention: Mention, new: Person) -> bool:
    """In "my husband said he was hungry", nobody else is there to be "she"."""
    if mention.role == "object":
        return False
    earlier = [word for word in mention.word.preceding() if word.voice == mention.voice]
    if any(_gender(word) == new or PERSON_OF.get(word.low) == new for word in earlier):
        return False
    return any(word.dep in SUBJECT_DEPS and _gender(word) == mention.person for word in earlier)


def _described(mention: Mention) -> Word:
    """The man of "a man in his fifties"."""
    preposition = mention.word.prev
    is_age = mention.role == "determiner" and preposition.low == "in"
    return preposition.prev if is_age and preposition.head is preposition.prev else NOTHING


def _has_plural_owner(mention: Mention) -> bool:
    """As in "men in their fifties" and "Ken and Aki lost their way"."""
    if mention.role != "determiner":
        return False
    subject = local_subject(mention.word)
    joint = subject.is_noun and bool(subject.child("conj"))
    return joint or any(noun.tag in ("NNS", "NNPS") for noun in (_described(mention), subject))


def _merges(mention: Mention, new: Person, others: Mapping[Mention, Person]) -> bool:
    if new in THIRD_PERSONS:
        return False
    same = _SPEAKERS if new in _SPEAKERS else (new,)
    word = mention.word
    for other, person in others.items():
        if person in same and other.voice == mention.voice:
            if are_distinct(word, other.word):
                return True
            if mention.role == "subject" and other.word in partners(
                word, AGREEMENT[mention.person]
            ):
                return True
    return new == "you" and _is_order(governing_verb(word))


def _is_order(verb: Word) -> bool:
    while verb.dep in ("xcomp", "conj") and not verb.subject:
        verb = verb.head
    bare = all(aux.low == "do" for aux in verb.all(*AUX_DEPS))
    return verb.tag == "VB" and bare and not verb.subject and verb.dep in ("ROOT", "ccomp")


def _is_bound_elsewhere(
    mention: Mention, new: Person, group: set[Word], has_subject: bool, others: Iterable[Mention]
) -> bool:
    """`has_subject` says that one in the `group`, which changes with the mention, is a subject."""
    word = mention.word
    if mention.role == "subject" and (joint := partners(word, AGREEMENT[mention.person])):
        # "Ken and I enjoyed ourselves": the plural depends on who is in it.
        rest: list[Person | None] = [PERSON_OF.get(partner.low) for partner in joint]
        if _plural_of([mention.person, *rest]) != _plural_of([new, *rest]):
            return any(is_tied(other) and binder(other) in (word, *joint) for other in others)
    if not is_tied(mention):
        return False
    if noun := tied_to_noun(mention):
        plural = noun.tag in ("NNS", "NNPS") or bool(noun.child("conj"))
        return plural or new not in THIRD_PERSONS
    host = binder(mention)
    if host in group:
        return bool(host.child("conj"))
    if word.dep == "conj" or word.child("conj") or word.prev.low in ("than", "like", "as"):
        return False
    if mention.role == "determiner":
        return mention.person == "you" and not host and _is_order(_verb_above(word))
    return not has_subject


def _is_loosely_tied(mention: Mention) -> bool:
    """As "my own" is, and a reflexive whose verb has no subject: "a chance to promote yourself"."""
    if mention.role != "reflexive":
        return mention.role == "determiner"
    if mention.word.dep in ("appos", "npadvmod") and mention.word.prev.is_noun:
        return mention.word.prev.low == "person"
    verb = _verb_above(mention.word)
    return not verb.subject and verb.dep in ("acl", "relcl", "csubj")


def _plural_of(persons: Sequence[Person | None]) -> Person:
    if any(person in _SPEAKERS for person in persons):
        return "we"
    return "you" if "you" in persons else "they"


def _verb_above(word: Word) -> Word:
    return next((above for above in word.ancestors() if above.is_verb), word)


def _clashes_in_number(mention: Mention, new: Person) -> bool:
    old, word = mention.person, mention.word
    if word.low in ("we", "us", "you") and new not in ("we", "you") and _has_noun_attached(word):
        return True
    if old not in _SINGULAR and new in _SINGULAR:
        return _needs_plural(mention, new)
    if old == "it" and new != "they" and new != "we":
        return any(_is_plural(noun) for noun in _predicates(mention))
    if old != "they" and new == "we":
        return any(_names_one_person(noun) for noun in _predicates(mention))
    return False


def _has_noun_attached(word: Word) -> bool:
    """As in "you guys", "we Japanese" and "you two"."""
    after = word.next
    if not (after.is_noun or after.tag == "CD"):
        return False
    return after.head is word or word.head is after or after.low in ("guys", "folks", "people")


def _needs_plural(mention: Mention, new: Person) -> bool:
    word = mention.word
    if mention.role == "determiner":
        return word.next.low in ("respective", "mutual")
    part = word.prev.prev
    if word.prev.low == "of" and (part.low in _QUANTIFIERS or part.tag == "CD"):
        return mention.role == "object"
    if word.prev.low in ("between", "among", "amongst") and word.next.low != "and":
        return True
    if _is_floating(word.next, new):
        return True
    if mention.role != "subject" or partners(word, AGREEMENT[mention.person]):
        return False
    verb = finite_verb(word, AGREEMENT[mention.person])
    if verb.low in FINITE_AUXILIARIES and _is_floating(
        verb.next.next if verb.next.low in NEGATIONS else verb.next, new
    ):
        return True
    for later in word.following():
        if later.ahead(2) in ("each other", "one another") and local_subject(later) is word:
            return True
    return any(_is_plural(noun) for noun in _predicates(mention))


def _is_floating(word: Word, new: Person) -> bool:
    """The "all" of "we all know", and not of "all right", "all the time" or "it is all gone"."""
    if (word.low, new) == ("all", "it"):
        return False
    if (
        word.low not in ("all", "both", "each")
        or word.dep in ("predet", "preconj")
        or word.tag == "CC"
    ):
        return False
    if word.dep == "det" and word.head.dep != "attr" and word.head.is_noun:
        return False
    return word.next.low not in ("right", "set", "over", "alone", "about")


def _is_plural(noun: Word) -> bool:
    """Not "ten dollars" or "friends with Ken", which one can be, nor "Japanese"."""
    if (noun.child("nummod") and noun.low in _UNITS) or noun.ahead(2) == "friends with":
        return False
    return noun.tag in ("NNS", "NNPS") and noun.low.endswith(("s", "people", "men", "children"))


def _names_one_person(noun: Word) -> bool:
    if noun.low in _GROUPS or noun.tag not in ("NN", "NNP"):
        return False
    return noun.child("det").low in ("a", "an") or noun.low in MALE_NOUNS | FEMALE_NOUNS


def _predicates(mention: Mention) -> list[Word]:
    """The nouns that the subject is said to be."""
    word = mention.word
    if mention.role != "subject" or word.dep not in SUBJECT_DEPS or word.child("conj"):
        return []
    verbs = [word.head]
    for verb in verbs:
        if not verb.child("dobj"):
            verbs.extend(verb.all("xcomp"))
        verbs.extend(other for other in verb.all("conj") if not other.subject)
    return [
        noun
        for verb in verbs
        for noun in verb.all("attr", "oprd")
        if noun.is_noun and not verb.child("dobj")
    ]


def _is_address(mention: Mention) -> bool:
    """As in "hey, you!" and "don't you dare"."""
    word = mention.word
    if mention.role == "object":
        return word.prev.is_break or word.prev.tag == "UH"
    aux = inverted_auxiliary(word, "plural")
    asks = any(later.text == "?" for later in word.following())
    return (
        aux.ahead(2) == "do n't"
        and not aux.prev
        and not asks
        and word.next.low in ("dare", "worry", "ever", "forget")
    )
