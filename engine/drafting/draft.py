"""A drafted cast, and the names that a user's cast lacks."""

from collections.abc import Sequence
from dataclasses import replace

from ...schemas.cast import Cast, Drafted, Member
from ...schemas.messages import counted, listed
from ..editing.names import CastIndex, CastNames
from .appearances import Appearances, appearances, source_language
from .evidence import gender_shown, in_words, signs_of
from .lines import LabelledLine

# A name in fewer lines is not worth a message.
_FREQUENT = 3
_LISTED = 10


class Draft:
    """`people` are those whom `known` lacks, from the most frequent. `entries` is parallel."""

    def __init__(
        self, lines: Sequence[LabelledLine], known: Cast | None = None, min_lines: int = 1
    ) -> None:
        self.lines, self.language = lines, source_language(lines)
        index = CastIndex(known or Cast())
        casts = {doc_id: index.of(doc_id) for doc_id in {line.doc_id for line in lines}}

        def lines_undeclared(person: Appearances) -> int:
            return sum(not _has(casts[lines[n].doc_id], person.member) for n in person.lines)

        found = appearances(lines, self.language)
        self.people = [person for person in found if lines_undeclared(person) >= min_lines]
        self.entries = list(map(self._entry, self.people))

    def _entry(self, person: Appearances) -> Drafted:
        signs = signs_of(person, self.lines, self.language)
        member = replace(person.member, person=gender_shown(signs))
        return Drafted(member, len(person.speaks), len(person.named), in_words(signs))


def undeclared_notes(
    lines: Sequence[LabelledLine], cast: Cast, is_sample: bool = False
) -> list[str]:
    """A message, if the cast lacks names that are frequent."""
    names = [
        f"{person.member.in_both_languages} ({counted(len(person.lines), 'line')})"
        for person in Draft(lines, cast, _FREQUENT).people
    ]
    where = f" in a sample of {counted(len(lines), 'line')}" if is_sample else ""
    message = (
        f"note: The cast lacks names that are frequent{where}: {listed(names, _LISTED)}. To draft "
        "their entries: pronoun-repair cast INPUT... --cast CAST --output FILE"
    )
    return [message] if names else []


def _has(cast: CastNames | None, member: Member) -> bool:
    return cast is not None and any(map(cast.speaker, member.names))
