"""Finds a cast's names in text. The cost follows the text's length, and not the cast's size."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ...schemas.cast import Cast, Member
from ...schemas.persons import Person
from ...schemas.records import Line
from ..languages import in_any_language

# English titles that state a gender, in lower case and without their full stop.
TITLE_OF: dict[str, Person] = {"mr": "he", "ms": "she", "miss": "she", "mrs": "she"}

_AROUND_LABEL = re.compile(
    rf"^(?:{'|'.join(TITLE_OF)}|dr)\.? |(?<=.){in_any_language('honorific')}$|-(?:san|kun|chan)$",
    re.I,
)


class Match(NamedTuple):
    """A name in a text, and everyone who has it."""

    start: int
    end: int
    members: tuple[Member, ...]


class _Index:
    """People by their folded names, in one language."""

    def __init__(self, members: Iterable[Member], names: Callable[[Member], Iterable[str]]) -> None:
        self.members: dict[str, list[Member]] = {}
        # For each first letter, the lengths of the names that start with it.
        self.lengths: dict[str, set[int]] = {}
        for member in members:
            for name in filter(None, set(names(member))):
                self.members.setdefault(name, []).append(member)
                self.lengths.setdefault(name[0], set()).add(len(name))


class _Group:
    """The people of the whole run, or those of one document."""

    def __init__(self, members: Sequence[Member]) -> None:
        self.english = _Index(members, lambda member: map(folded, member.en))
        self.source = _Index(members, lambda member: map(compact, member.ja))
        self.persons = {member.person for member in members}


class CastIndex:
    """Build one for a cast, and ask it for each document's names."""

    def __init__(self, cast: Cast) -> None:
        self._cast = cast
        self._shared = _Group(cast.declared_for(None))

    def of(self, doc_id: str | None) -> "CastNames | None":
        """None if nobody is declared for the document."""
        own = self._cast.declared_for(doc_id) if doc_id is not None else ()
        return CastNames(own, self._shared) if own or self._shared.persons else None


class CastNames:
    """The names that apply to one document."""

    def __init__(self, own: Sequence[Member], shared: _Group) -> None:
        mine = _Group(own)
        self._english = mine.english, shared.english
        self._source = mine.source, shared.source
        self._taken = {name for member in own for name in member.names}
        # The pronouns that somebody in the cast takes, with None if any were left blank.
        self.persons = mine.persons | shared.persons

    def in_english(self, text: str) -> Iterator[Match]:
        """Whole words, whatever their case and accents."""
        text = folded(text)
        starts = (found.start() for found in re.finditer(r"(?<!\w)\S", text))
        return self._search(
            text, starts, self._english, lambda end: not text[end : end + 1].isalnum()
        )

    def in_source(self, text: str) -> Iterator[Match]:
        """In a text that `compact` gave. Such languages don't mark where a name ends."""
        return self._search(text, range(len(text)), self._source, lambda _: True)

    def speaker(self, label: str | None) -> tuple[Member, ...]:
        """Those whom a speaker's label names, in either language."""
        if not label:
            return ()
        whole = " ".join(folded(label).split())
        for name in whole, without_title(whole):
            members = self._lookup(name, self._english) or self._lookup(compact(name), self._source)
            if members:
                return members
        return ()

    def named_in(self, line: Line) -> list[Member]:
        """Everyone whom the line names or who speaks it, once each and in a fixed order."""
        matches = (
            *self.in_source(compact(line.source or "")),
            *self.in_english(line.translation or ""),
        )
        named = (member for match in matches for member in match.members)
        return list(dict.fromkeys((*self.speaker(line.speaker), *named)))

    def _search(
        self,
        text: str,
        starts: Iterable[int],
        indices: tuple[_Index, _Index],
        may_end: Callable[[int], bool],
    ) -> Iterator[Match]:
        """From left to right, the longest name at each place."""
        own, shared = indices
        reached = 0
        for start in starts:
            letter = text[start]
            if start < reached or (letter not in own.lengths and letter not in shared.lengths):
                continue
            lengths = {*own.lengths.get(letter, ()), *shared.lengths.get(letter, ())}
            for end in sorted((start + length for length in lengths), reverse=True):
                members = self._lookup(text[start:end], indices) if end <= len(text) else ()
                if members and may_end(end):
                    yield Match(start, end, members)
                    reached = end
                    break

    def _lookup(self, name: str, indices: tuple[_Index, _Index]) -> tuple[Member, ...]:
        own, shared = (index.members.get(name, ()) for index in indices)
        return (*own, *(member for member in shared if self._taken.isdisjoint(member.names)))


def without_title(label: str) -> str:
    return _AROUND_LABEL.sub("", label)


def folded(text: str) -> str:
    """In lower case and without accents, at the same offsets. Translators write Ryō and Ryo."""
    if text.isascii():
        return text.lower()
    return "".join(
        (unicodedata.normalize("NFD", c) if c < "\u0250" else c).lower()[0] for c in text
    )


def compact(text: str) -> str:
    """Source text without spaces, and with one width and case for each letter."""
    return "".join(unicodedata.normalize("NFKC", text).lower().split())
