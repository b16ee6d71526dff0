"""Features of the gender that the pronoun's antecedent has in the target."""

from collections import defaultdict
from collections.abc import Iterator

from ..cases import Analysed, Case
from ..syntax import SUBJECTS
from .coreference import Candidate, candidates
from .hashing import Cues
from .source import clause_kind

_PRONOUNS = {
    word: gender
    for gender, words in {
        "Masc": "he him his himself er ihn ihm",
        "Fem": "she her hers herself sie",
        "Neut": "it its itself es",
        "Plur": "they them their themselves ihnen",
        "Generic": "you your yourself man",
    }.items()
    for word in words.split()
}
_COREFERRING = frozenset({"it", "its", "itself", "they", "them", "their"})


def antecedent_cues(case: Case) -> Cues:
    ranked = candidates(case)
    genders = [_projected(candidate.line, candidate.at) for candidate in ranked]
    kind = clause_kind(case.line.source, case.gap.source)
    subject = next(_previous_subjects(case), "")
    pronouns = list(_target_pronouns(case))
    nouns = [g for line, end in _looking_back(case) for g in line.genders[:end][::-1] if g]
    first = ranked[0] if ranked else None
    common = [
        f"antecedent {genders[:1]} {kind}",
        f"antecedents {genders[:2]}",
        f"antecedent place {genders[:1]} {first and _place(first)}",
        f"salience {first and int(first.salience**0.5 * 5)}",
        f"previous subject {subject}",
        f"previous noun {nouns[:1]}",
        f"previous pronoun {pronouns[:1]}",
        *(f"pronoun near {gender} {min(distance, 2)}" for gender, distance in pronouns),
        *(f"same pronoun {gender}" for gender in _chained(case)),
    ]
    lexical = [
        f"antecedent lemma {first.line.lemmas[at]}"
        for first in ranked[:1]
        for at in first.line.aligned[first.at]
    ]
    # The resolver is often wrong, so every candidate votes.
    votes: dict[str, float] = defaultdict(float)
    total = 0.2 + sum(candidate.salience for candidate in ranked)
    for candidate, gender in zip(ranked, genders, strict=True):
        for name in (gender, f"{gender} {kind}", f"{gender} {_place(candidate)}"):
            votes[f"{case.pronoun} votes {name}"] += 2 * candidate.salience / total
    votes[f"{case.pronoun} no antecedent"] = 0.4 / total
    return Cues(common, lexical, votes)


def _place(candidate: Candidate) -> str:
    return f"{min(candidate.distance, 2)} {candidate.line.source[candidate.at].dep in SUBJECTS}"


def _projected(line: Analysed, at: int) -> str:
    """The gender of a source word's translation. An English name has none that we can see."""
    for target in reversed(line.aligned[at]):
        if gender := line.genders[target] or _PRONOUNS.get(line.lemmas[target]):
            return "Name" if gender == "Neut" and line.source[at].pos == "PROPN" else gender
    return ""


def _looking_back(case: Case) -> Iterator[tuple[Analysed, int | None]]:
    yield case.line, case.gap.target
    yield from ((line, None) for line in case.before)


def _previous_subjects(case: Case) -> Iterator[str]:
    for distance, line in enumerate([case.line, *case.before]):
        for at in reversed(range(len(line.source) if distance else case.gap.source)):
            if line.source[at].dep in SUBJECTS and (gender := _projected(line, at)):
                yield f"{gender} {line.source[at].number}"


def _target_pronouns(case: Case) -> Iterator[tuple[str, int]]:
    """The genders of the pronouns that the target still shows, and how many lines back."""
    for distance, line in enumerate([case.line, *case.before]):
        for lemma, tag in zip(line.lemmas[::-1], line.tags[::-1], strict=True):
            if tag in ("PRON", "DET") and lemma in _PRONOUNS:
                yield _PRONOUNS[lemma], distance


def _chained(case: Case) -> Iterator[str]:
    """How a nearby "it" or "them" that is no placeholder was translated."""
    for line in [case.line, *case.before[:2]]:
        for word, targets in zip(line.source, line.aligned, strict=True):
            if word.form.lower() in _COREFERRING:
                for at in targets:
                    if line.tags[at] in ("PRON", "DET"):
                        yield f"{word.number} {line.lemmas[at]}"
