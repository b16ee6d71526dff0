"""Which mentions in a passage stand for the same person."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from ...schemas.persons import PERSON_OF
from .inflection import AGREEMENT, lemma
from .lexicon import BE, SPEECH_VERBS, word_set
from .mentions import Mention
from .subjects import is_tag
from .syntax import NOTHING, SUBJECT_DEPS, Word

THIRD_PERSONS = ("he", "she", "it", "they")

# "He looked behind him" and "he took it with him" speak of one man. "He spoke to him" does not.
_PLACES = word_set("behind around beside before above below beneath near under within inside")
_CARRYING = word_set("take bring carry have keep")
_OCCASIONS = word_set(
    """dinner lunch breakfast drink drinks coffee tea talk chat conversation meeting fight argument
    problem problems trouble fun date appointment relationship affair child children walk picture
    photo sex time word"""
)


def referent(
    anchor: Mention, mentions: Sequence[Mention], follows: Callable[[Mention], bool]
) -> list[Mention]:
    """The mentions that change with `anchor`. `follows` is asked about those that grammar frees."""
    peers = [mention for mention in mentions if mention.person == anchor.person]
    by_word = {mention.word: mention for mention in peers}
    binders = {
        mention: by_word.get(host)
        if (host := binder(mention)).speaker == mention.word.speaker
        else None
        for mention in peers
    }

    dependants: dict[Mention | None, list[Mention]] = defaultdict(list)
    for mention, head in binders.items():
        dependants[head].append(mention)
    group: dict[Word, Mention] = {}
    has_teller = False

    def add(head: Mention) -> None:
        """With all that lean on it."""
        nonlocal has_teller
        waiting = [head]
        for member in waiting:
            if member.word not in group:
                group[member.word], tells = member, _tells(member)
                has_teller |= tells
                waiting += [m for m in dependants[member] if _same_voice(member, m, tells)]

    add((is_tied(anchor) and binders[anchor]) or anchor)
    group[anchor.word] = anchor
    for mention in peers:
        word = mention.word
        if word in group or binders[mention] or tied_to_noun(mention):
            continue
        if not _same_voice(anchor, mention, has_teller):
            continue
        if anchor.person in THIRD_PERSONS and any(
            other in group and are_distinct(word, other) for other in word.around()
        ):
            continue
        if is_tied(mention) or follows(mention):
            add(mention)
    return sorted(group.values(), key=lambda mention: mention.word.index)


def is_tied(mention: Mention) -> bool:
    """A reflexive, a tag or "his own", which can't differ from its subject."""
    word = mention.word
    if mention.role == "subject":
        return is_tag(word, AGREEMENT[mention.person])
    return mention.role == "reflexive" or (mention.role == "determiner" and word.next.low == "own")


def binder(mention: Mention) -> Word:
    """The subject that a tied mention or a possessive leans on, of whatever person."""
    word = mention.word
    if mention.role == "subject":
        return _tag_host(word) if is_tied(mention) else NOTHING
    if mention.role == "reflexive":
        if PERSON_OF.get(word.prev.low) == mention.person:
            return word.prev
        if word.dep == "appos" and word.head.is_noun and word.head.dep in SUBJECT_DEPS:
            return word.head
    if mention.role == "object":
        return local_subject(word) if _is_snug(word) else NOTHING
    return local_subject(word)


def tied_to_noun(mention: Mention) -> Word:
    """The noun that owns a third-person mention outright, as in "Ken hurt himself"."""
    if mention.person not in THIRD_PERSONS or not is_tied(mention):
        return NOTHING
    host = binder(mention)
    if not host or host.low in PERSON_OF:
        return NOTHING
    if host.low in ("who", "that", "which") and host.head.dep == "relcl":
        # "He is a man who knows himself" is about him still.
        noun = host.head.head
        return NOTHING if noun.dep == "attr" or noun.low in PERSON_OF else noun
    plural = host.tag in ("NNS", "NNPS")
    return NOTHING if plural and mention.person != "they" else host


def local_subject(word: Word) -> Word:
    """The subject of the word's clause, be it spoken or understood."""
    below = word
    for above in word.ancestors():
        if above.subject and above.subject is not below:
            if below.dep == "xcomp" and (controller := _controller(above, below)):
                return controller
            return above.subject
        if above.subject and below is not word:
            return NOTHING
        if below.dep in ("xcomp", "advcl") and (controller := _controller(above, below)):
            return controller
        below = above
    return NOTHING


def are_distinct(one: Word, other: Word) -> bool:
    """Whether one person in both places would have needed a reflexive."""
    for first, second in ((one, other), (other, one)):
        if second.dep == "conj" and second.head is first:
            return True
        verb = governing_verb(second)
        if verb and _understood_subject(verb) is first:
            return True
        if verb and verb is governing_verb(first) and first.dep != "conj":
            return True
    return False


def governing_verb(word: Word) -> Word:
    """The verb of which a plain pronoun is an object, directly or through a preposition."""
    if word.low not in ("me", "you", "him", "her", "it", "us", "them") or word.dep == "poss":
        return NOTHING
    for above in word.ancestors():
        if word.dep != "conj" or above.is_verb:
            break
        word = above
    if word.dep in ("dobj", "dative", "attr"):
        return word.head
    if word.dep in SUBJECT_DEPS:
        # "Wants him to go", "saw him leave".
        clause = word.head
        finite = clause.tag in ("VBZ", "VBP", "VBD") or any(
            aux.low != "to" for aux in clause.all("aux", "auxpass")
        )
        exceptional = word.low not in ("you", "it") or not finite
        return clause.head if exceptional and clause.dep == "ccomp" else NOTHING
    if word.dep != "pobj" or _is_snug(word):
        return NOTHING
    host = word.head.head
    if host.dep in ("acomp", "prep", "advmod", "prt"):
        host = host.head
    return host if host.is_verb else NOTHING


def _is_snug(word: Word) -> bool:
    preposition = word.prev
    if preposition.low in _PLACES or preposition.prev.ahead(2) in ("front of", "ahead of"):
        return True
    verb = preposition.head if preposition.head.is_verb else preposition.head.head
    if lemma(verb) == "have" and preposition.low in ("in", "to") and verb.child("dobj"):
        return True
    carries = preposition.low in ("with", "on", "about") and lemma(verb) in _CARRYING
    return carries and verb.child("dobj").low not in _OCCASIONS


def _understood_subject(verb: Word) -> Word:
    while not verb.subject:
        if verb.dep == "pcomp":
            verb = verb.head.head
            verb = verb.head if verb.dep == "acomp" else verb
            if verb.child("dobj"):
                return NOTHING
        elif verb.dep == "advcl" and verb.tag == "VB" and not verb.child("aux"):
            return NOTHING  # An order, as in "ask him, he knows".
        elif verb.dep in ("xcomp", "advcl", "conj"):
            if verb.dep != "conj" and (controller := _controller(verb.head, verb)):
                return controller
            verb = verb.head.head if verb.head.dep == "acomp" else verb.head
        else:
            return NOTHING
    return verb.subject


def _controller(verb: Word, infinitive: Word) -> Word:
    """The object that does the infinitive in "told Ken to go"."""
    target = verb.child("dobj")
    if not target or target.index > infinitive.index or verb.low.startswith("promis"):
        return NOTHING
    if infinitive.dep == "advcl" and not verb.low.startswith(("ask", "tell", "told", "beg", "urg")):
        return NOTHING
    return target if verb.low not in BE and infinitive.tag == "VB" else NOTHING


def _tag_host(tag: Word) -> Word:
    subjects = [word for word in tag.preceding() if word.dep in SUBJECT_DEPS or word.next.is_clitic]
    return next((word for word in subjects if word.low == tag.low), None) or (
        subjects[-1] if subjects else NOTHING
    )


def _same_voice(anchor: Mention, mention: Mention, has_teller: bool) -> bool:
    """`has_teller` says that a mention which goes with the anchor `_tells`."""
    if anchor.voice == mention.voice:
        return True
    if anchor.person not in THIRD_PERSONS:
        return False
    if not (anchor.voice.direct or mention.voice.direct):
        return True
    # Nobody calls themselves "he", so the one who speaks the quotation is not in it.
    return not (has_teller or _tells(mention))


def _tells(mention: Mention) -> bool:
    """As the "he" of '"Go," he said' does."""
    word = mention.word
    speaks = word.head.low in SPEECH_VERBS or word.next.low in SPEECH_VERBS
    return mention.role == "subject" and not mention.voice.direct and speaks
