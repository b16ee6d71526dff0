"""Makes the changes of a judge that weighed a line's pronouns together.

"You haven't told me" can become "I haven't told you" only in one step, and half of that step is
worse than none. So the changes that share a person, old or new, are one edit.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...schemas.persons import Person
from ...schemas.records import Splice
from ..rewriter import Declined, Mention, Reading
from ..rewriter.referents import is_tied


class Exchange(NamedTuple):
    """`starts` are its pronouns' offsets, in order. If it can't be made, `declined` says why."""

    starts: Sequence[int]
    splices: Sequence[Splice] = ()
    declined: str | None = None


def exchanges(changes: Mapping[int, tuple[Person, Person]], reading: Reading) -> list[Exchange]:
    """`changes` has the old and the new person of each pronoun to change, by its offset."""
    found: list[Exchange] = []
    for starts in _dependent(changes):
        try:
            splices = reading.exchange(_with_tied({at: changes[at][1] for at in starts}, reading))
        except Declined as declined:
            found.append(Exchange(starts, declined=declined.reason))
            continue
        taken = [splice for earlier in found for splice in earlier.splices]
        if any(a.start < b.end and b.start < a.end for a in splices for b in taken):
            found.append(Exchange(starts, declined="overlaps_edit"))
        else:
            found.append(Exchange(starts, splices))
    return found


def _dependent(changes: Mapping[int, tuple[Person, Person]]) -> list[list[int]]:
    groups: list[list[int]] = []
    for start, persons in changes.items():
        touched = [g for g in groups if any(set(persons) & set(changes[other]) for other in g)]
        groups = [group for group in groups if group not in touched]
        groups.append(sorted([start, *(other for group in touched for other in group)]))
    return sorted(groups)


def _with_tied(wishes: Mapping[int, Person], reading: Reading) -> dict[Mention, Person]:
    """Adds the reflexives and tags that the judge left out, and that can't stay behind."""
    persons: dict[Mention, Person] = {}
    for start, new in wishes.items():
        mention = reading.claimed_at(start)
        if mention is None:
            raise Declined("not_referring")
        persons[mention] = new
    for mention, new in list(persons.items()):
        for other in reading.dependants(mention):
            if is_tied(other):
                persons.setdefault(other, new)
    return persons
