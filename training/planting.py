"""Plants pronoun errors in English text, of the kinds that translators make."""

import random
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from ..engine.gender import OTHER_GENDER
from ..engine.slots import find_slots
from ..schemas.pack import SourcePronouns
from ..schemas.persons import FORMS, ROLES, Person, Role
from ..schemas.records import Line, Splice, spliced

# What a translator writes in place of each person, likelier ones repeated.
CONFUSIONS: dict[Person, tuple[Person, ...]] = {
    "I": ("you", "you", "we", "it", "he"),
    "you": ("I", "I", "I", "it", "we"),
    "he": ("I", "I", "it", "you", "she"),
    "she": ("he", "he", "he", "I", "it"),
    "it": ("I", "I", "you", "he", "they"),
    "we": ("I", "I", "I", "you", "they"),
    "they": ("it", "I", "we", "you", "he"),
}


def swapped(text: str, changes: dict[Person, Person], roles: Collection[Role] = ROLES) -> str:
    """A bare word swap. Verbs stay as they are."""
    splices = []
    for slot in find_slots(text):
        if slot.person in changes and slot.role in roles:
            form = FORMS[changes[slot.person]][ROLES.index(slot.role)]
            opens = not text[: slot.start].strip(" \"“'") or text[: slot.start].endswith(". ")
            splices.append(Splice(slot.start, slot.end, form.capitalize() if opens else form))
    return spliced(text, splices)


def planted(text: str, rate: float, rng: random.Random) -> str:
    """With probability `rate`, one person of `text` becomes one that it is confused with."""
    slots = find_slots(text)
    if not slots or rng.random() >= rate:
        return text
    person = rng.choice(slots).person
    return swapped(text, {person: rng.choice(CONFUSIONS[person])})


def with_wrong_subjects(lines: Sequence[Line], rate: float, seed: str) -> list[Line]:
    """Changes that share of the subjects, verbs and all, so that grammar gives nothing away."""
    from ..engine.rewriter import rewrite

    changed = []
    for number, line in enumerate(lines):
        rng, text = random.Random(f"{seed} {number}"), line.translation
        if text and not line.skip_reason:
            subjects = {slot.person: slot for slot in find_slots(text) if slot.role == "subject"}
            chosen = [slot for slot in subjects.values() if rng.random() < rate]
            if chosen:
                text = rewrite(text, chosen[0].person, rng.choice(CONFUSIONS[chosen[0].person]))
        changed.append(replace(line, translation=text))
    return changed


def main_gender(lines: Sequence[Line]) -> Person | None:
    """He or she, if a document of some length is clearly about one."""
    found = Counter(slot.person for line in lines for slot in find_slots(line.translation or ""))
    for person, other in OTHER_GENDER.items():
        if len(lines) > 2 and found[person] >= max(2, 0.7 * (found[person] + found[other])):
            return person
    return None


def with_wrong_gender(
    lines: Sequence[Line], pronouns: SourcePronouns, roles: Collection[Role] = ROLES
) -> list[Line]:
    """The main gender becomes the other, wherever the source doesn't spell one out."""
    person = main_gender(lines)
    return [
        replace(line, translation=swapped(line.translation, {person: OTHER_GENDER[person]}, roles))
        if person and line.translation and not pronouns.overt(line.source or "") & {"he", "she"}
        else line
        for line in lines
    ]
