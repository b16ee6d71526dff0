"""Scores each changed pronoun by a key, which lists the translation's wrong pronouns.

docs/reference/evaluating.md defines the key and the figures.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, Json, TypeAdapter, ValidationError

from ..schemas.errors import InputError
from ..schemas.persons import PERSON_OF, Person
from .bootstrap import Interval, interval, resampled

_PRONOUN = re.compile(rf"\b(?a:{'|'.join(PERSON_OF)})\b", re.IGNORECASE)
COUNTS = ("wrong", "fixed", "spoiled", "futile", "harmless")


class KeyEntry(BaseModel):
    start: int
    label: Literal["wrong", "either", "beyond"]
    persons: list[Annotated[Person, BeforeValidator(lambda name: PERSON_OF.get(str(name).lower()))]]


_KEY = TypeAdapter(list[KeyEntry])
_KEY_AS_TEXT = TypeAdapter(Json[list[KeyEntry]])


class KeyedLine(NamedTuple):
    """`document` and `group` are as in ScoredLine."""

    translation: str | None
    repaired: str | None
    key: Sequence[KeyEntry]
    document: Hashable = None
    group: str | None = None


@dataclass(frozen=True)
class KeyScore:
    wrong: int
    fixed: int
    spoiled: int
    futile: int
    harmless: int
    right: float
    net_fixed: float
    intervals: dict[str, Interval | None]
    groups: dict[str, "KeyScore"]


def read_key(cell: object, translation: str | None, place: str) -> list[KeyEntry]:
    """A cell of the key column: a list, that list as JSON, or nothing for a line that is right."""
    cure = 'Give a list such as [{"start": 0, "label": "wrong", "persons": ["she"]}].'
    try:
        key = (_KEY_AS_TEXT if cell and isinstance(cell, str) else _KEY).validate_python(cell or [])
    except ValidationError as error:
        raise InputError(f"{place} is not a key ({error.errors()[0]['msg']}). {cure}") from error
    starts = {found.start() for found in _PRONOUN.finditer(translation or "")}
    if astray := [entry.start for entry in key if entry.start not in starts]:
        raise InputError(
            f"{place} has the start {astray[0]}, where the translation has no pronoun. "
            "Count its characters from 0."
        )
    return key


def count_line(line: KeyedLine) -> Counter[str]:
    key = {entry.start: entry for entry in line.key}
    counts = Counter(wrong=sum(entry.label == "wrong" for entry in key.values()))
    before, after = (list(_PRONOUN.finditer(text or "")) for text in line[:2])
    if len(before) != len(after):
        return counts + Counter(spoiled=1)
    for old, new in zip(before, after, strict=True):
        if (person := PERSON_OF[new[0].lower()]) != PERSON_OF[old[0].lower()]:
            entry = key.get(old.start())
            allowed = entry is not None and person in entry.persons
            if entry is None or entry.label == "either":
                counts["harmless" if allowed else "spoiled"] += 1
            else:
                counts["fixed" if allowed else "futile"] += 1
    return counts


def key_score(lines: Iterable[KeyedLine], *, resamples: int = 1000, seed: int = 0) -> KeyScore:
    # By group, with None for all lines, and then by document.
    totals: dict[str | None, dict[Hashable, Counter[str]]] = defaultdict(
        lambda: defaultdict(Counter)
    )
    for line in lines:
        counts = count_line(line)
        for group in {None, line.group}:
            totals[group][line.document] += counts

    def score(group: str | None, groups: dict[str, KeyScore]) -> KeyScore:
        documents = [tuple(found[name] for name in COUNTS) for found in totals[group].values()]
        wrong, fixed, spoiled, futile, _ = resampled(documents, len(COUNTS), resamples, seed)
        total = sum(totals[group].values(), Counter())
        judged = total["fixed"] + total["spoiled"] + total["futile"]
        return KeyScore(
            **{name: total[name] for name in COUNTS},
            right=round(total["fixed"] / (judged or 1), 3),
            net_fixed=round((total["fixed"] - total["spoiled"]) / (total["wrong"] or 1), 3),
            intervals={
                "right": interval(fixed, fixed + spoiled + futile, 3),
                "net_fixed": interval(fixed - spoiled, wrong, 3),
            },
            groups=groups,
        )

    names = sorted(name for name in totals if name is not None)
    return score(None, {name: score(name, {}) for name in names})
