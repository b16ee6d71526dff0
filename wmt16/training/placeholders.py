"""Turns a parsed, aligned sentence pair into a line of the task."""

from collections.abc import Collection, Sequence

from ..syntax import SUBJECTS, Sentence, Tokens, Word
from ..task import NONE, OTHER, PLACEHOLDER, Direction, Link, TaskLine

# From Universal Dependencies to the 12 tags of Petrov, Das and McDonald. The rest become X.
_COARSE = {tag: tag for tag in ("NOUN", "VERB", "PRON", "ADJ", "ADV", "ADP", "DET", "NUM")} | {
    "PROPN": "NOUN",
    "AUX": "VERB",
    "CCONJ": "CONJ",
    "SCONJ": "CONJ",
    "PART": "PRT",
    "PUNCT": ".",
}
# How far from its expected place a pronoun that the aligner missed may stand.
_REACH = 2
_NOMINAL = ("PRON", "DET", "NOUN", "PROPN")


def task_line(
    tokens: Tokens,
    source: Sentence,
    target: Sentence,
    links: Sequence[Link],
    direction: Direction,
    doc_id: str,
) -> TaskLine:
    """`source` is the parse of `tokens`. It may be empty if they hold no source pronoun."""
    pronouns = [
        at
        for at, word in enumerate(source)
        if word.form.lower() in direction.source_pronouns and word.dep in SUBJECTS
    ]
    replaced = _translations(pronouns, source, target, links, direction) if pronouns else {}
    # A word sorts at (its position, 1, 0), and a new placeholder just before the word it displaces.
    places = {(at, 1, 0): replaced.get(at) for at in range(len(target))}
    for pronoun in set(pronouns) - set(replaced.values()):
        places[_expected_place(pronoun, source, links), 0, pronoun] = pronoun

    classes, removed, written, moved, gaps = [], [], [], {}, {}
    for new, ((old, is_word, _), pronoun) in enumerate(sorted(places.items())):
        if is_word:
            moved[old] = new
        if pronoun is None:
            written.append(_tagged(target[old], direction))
            continue
        gaps[pronoun] = new
        written.append(f"{PLACEHOLDER}{pronoun}")
        classes.append(direction.class_of(target[old].form) if is_word else OTHER)
        removed.append(_tagged(target[old], direction) if is_word else NONE)
    kept = {(s, moved[t]) for s, t in links} | set(gaps.items())
    return TaskLine(
        tuple(classes), tuple(removed), tokens, tuple(written), tuple(sorted(kept)), doc_id
    )


def _translations(
    pronouns: Sequence[int],
    source: Sentence,
    target: Sentence,
    links: Sequence[Link],
    direction: Direction,
) -> dict[int, int]:
    """The source pronoun of each target word that gives way to a placeholder."""
    classed = {
        at
        for at, word in enumerate(target)
        # "that" is also a conjunction.
        if direction.class_of(word.form) != OTHER and word.pos != "SCONJ"
    }
    any_pronoun = {at for at, word in enumerate(target) if word.pos == "PRON"}
    # Aligners miss pronouns, or tie them to the verb, as in "es gibt" and "there is".
    stray = {at for at in any_pronoun if target[at].dep in SUBJECTS}
    stray -= {t for s, t in links if source[s].pos in _NOMINAL}
    found: dict[int, int] = {}

    def take(pronoun: int, among: Collection[int]) -> None:
        free = [at for at in among if at not in found]
        if free and pronoun not in found.values():
            found[min(free, key=lambda at: (len(target[at].form), at))] = pronoun

    aligned = {pronoun: {t for s, t in links if s == pronoun} for pronoun in pronouns}
    for pronoun in pronouns:
        take(pronoun, aligned[pronoun] & classed)
    for pronoun in pronouns:
        take(pronoun, aligned[pronoun] & any_pronoun)
    for pronoun in pronouns:
        beside = [t for s, t in links if abs(s - pronoun) <= 1 or s == source[pronoun].head]
        take(pronoun, [at for at in stray if any(abs(at - t) <= _REACH for t in beside)])
        take(pronoun, aligned[pronoun])
    return found


def _expected_place(pronoun: int, source: Sentence, links: Sequence[Link]) -> int:
    """Before its verb's translation, or else next to that of the nearest aligned word."""
    if verb := [t for s, t in links if s == source[pronoun].head]:
        return min(verb)
    s, t = min(links, key=lambda link: abs(link[0] - pronoun), default=(pronoun, 0))
    return t + (s < pronoun)


def _tagged(word: Word, direction: Direction) -> str:
    form = word.form.lower()
    # spaCy's lemma of "him" is "he", which would look like a class.
    keeps_form = word.tag in ("PRP", "PPER") or direction.class_of(form) != OTHER
    lemma = form if keeps_form else "_".join(word.lemma.split()) or form
    return f"{lemma}|{_COARSE.get(word.pos, 'X')}"
