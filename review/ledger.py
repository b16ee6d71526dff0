"""The decisions on one shard or subtitle file: which line each is on, and which of two wins."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime

from ..schemas.messages import counted, listed
from .anchors import Finder
from .formats import Decision, Kept

# Takes decisions whose lines were not found whole. Gives those that it can put on other lines, and
# those that are still lost.
Salvage = Callable[["Ledger", Sequence[Kept]], tuple[list[tuple[int, Kept]], list[Kept]]]


def age(at: datetime | None) -> datetime:
    """Orders times, with an unknown one as the oldest."""
    return at or datetime.min.replace(tzinfo=UTC)


class Ledger:
    """`placed` is by line number. `recorded` are the decisions that were applied before."""

    def __init__(
        self, name: str, finder: Finder, recorded: Iterable[Kept], salvage: Salvage | None = None
    ) -> None:
        self._name, self._finder, self._salvage = name, finder, salvage
        self.placed: dict[int, Kept] = {}
        self._lost: dict[Kept, None] = {}
        self._left_out: list[Kept] = []
        self._replaced: list[tuple[Kept, Kept]] = []
        self._outdated: list[tuple[Kept, Kept]] = []
        self._place(recorded)
        self._replaced, self._outdated = [], []

    def add(self, decisions: Iterable[Decision]) -> int:
        """Returns how many lines they were found on."""
        return self._place(Kept(**dict(decision)) for decision in decisions)

    def reset(self) -> None:
        self.placed = {n: old.model_copy(update={"reset": True}) for n, old in self.placed.items()}
        self._lost, self._left_out = {}, []

    def wording(self, number: int) -> str | None:
        return self.placed[number].wording if number in self.placed else None

    @property
    def decisions(self) -> list[Kept]:
        """All that the record keeps."""
        return [*(self.placed[number] for number in sorted(self.placed)), *self._lost]

    @property
    def warnings(self) -> Iterator[str]:
        if lost := [_quoted(decision.line.translation) for decision in self._left_out]:
            yield (
                f"{self._name}: left out {counted(len(lost), 'decision')}, as the line has changed "
                f"or gone: {listed(lost)}. Decide it again on the page."
            )
        for pairs, verb in (self._replaced, "replaced"), (self._outdated, "is newer than"):
            for winner, loser in pairs:
                yield f"{self._name}: {_described(winner)} {verb} {_described(loser)}."

    def _place(self, decisions: Iterable[Kept]) -> int:
        found, missing = [], []
        for decision in decisions:
            if (number := self._finder.find(decision.line)) is None:
                missing.append(decision)
            else:
                found.append((number, decision))
        for number, decision in found:
            self._put(number, decision)
        salvaged, lost = self._salvage(self, missing) if self._salvage else ([], missing)
        for number, decision in salvaged:
            self._put(number, decision)
        for decision in lost:
            if decision.wording is not None:
                self._left_out += [decision] * decision.found
                self._lost[decision.model_copy(update={"found": False})] = None
        return len(found) + len(salvaged)

    def _put(self, number: int, new: Kept) -> None:
        """The newer decision wins, in whichever order they come."""
        new = new.model_copy(update={"line": self._finder.anchors[number], "found": True})
        old = self.placed.get(number)
        if old is not None and not old.reset:
            differs = old.wording != new.wording
            if age(new.at) < age(old.at):
                self._outdated += [(old, new)] * differs
                return
            if differs and old.wording is not None and (old.by != new.by or not new.by):
                self._replaced.append((new, old))
        self.placed[number] = new


def _described(decision: Kept) -> str:
    text = "taking a decision back" if decision.text is None else _quoted(decision.text)
    return f"{text} ({decision.by})" if decision.by else text


def _quoted(text: str) -> str:
    return f'"{textwrap.shorten(text, 60, placeholder="...")}"'
