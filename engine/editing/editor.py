"""Turns verdicts into edits: which proposals are made, and what becomes of each."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

from ...schemas.cast import Cast
from ...schemas.persons import FORMS, ROLES, Person
from ...schemas.records import Edit, Excerpt, Line, RepairedLine, Splice, Verdict, spliced
from ..markup import strip_markup
from ..rewriter import Declined, Mention, Reading, Rewriter
from ..sentences import Extent, extents
from ..speech import spoken
from .cast import Resolver
from .exchanges import exchanges

if TYPE_CHECKING:
    from .lm_filter import LmFilter

# Weaker proposals are not worth a reviewer's time, and are not recorded.
_RECORDED_FROM = 0.5
# A mention that grammar leaves free stays as it is if its own verdict is this sure of it.
_CLEARLY_RIGHT = 0.8

_logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Proposal:
    """Offsets count in the sentence's text. `reason` is "model" or "cast" unless it is dropped."""

    start: int
    end: int
    old: Person
    new: Person
    confidence: float
    reason: str = "model"
    applied: bool = False
    splices: Sequence[Splice] = ()
    note: str | None = None


class Editor:
    """Makes the edits that verdicts and a cast call for.

    `swap_only` replaces each pronoun alone, with no parse and so no cast. It is for measuring what
    the rewriter adds. `joint` is that of EditPolicy.
    """

    def __init__(
        self,
        *,
        spacy_model: str | None,
        min_confidence: float,
        lm_filter: "LmFilter | None",
        cast: Cast | None = None,
        swap_only: bool = False,
        joint: bool = False,
    ) -> None:
        self._joint = joint
        self._min_confidence = min_confidence
        self._lm_filter = lm_filter
        self._cast = cast
        # A cast looks back over the same lines again and again.
        self._read = None if swap_only else lru_cache(maxsize=64)(Rewriter(spacy_model).read)

    def edit(self, excerpt: Excerpt, verdicts: Sequence[Sequence[Verdict]]) -> list[RepairedLine]:
        """One result for each of `excerpt.lines`.

        `verdicts` is parallel to `excerpt.with_context`, and filled where `lines_to_judge` says.
        """
        lines = excerpt.with_context
        members = self._cast.members_of(excerpt.doc_id) if self._cast else ()
        resolver = None
        if members and self._read:
            said = Excerpt([*map(spoken, lines)], opening=[*map(spoken, excerpt.opening)])
            resolver = Resolver(members, said, self._read)
        results: dict[int, RepairedLine] = {}
        for extent in extents(excerpt):
            first = lines[extent.lines.start]
            if first.skip_reason:
                results[extent.lines.start] = RepairedLine(first.translation, (), first.skip_reason)
                continue
            text = _Text(extent, [lines[index] for index in extent.seen])
            try:
                proposals = self._decide(text, verdicts, resolver)
                for index in extent.lines:
                    results[index] = text.result(index, proposals, len(verdicts[index]))
            except Exception:
                _logger.warning("Could not edit %r", text.joined[:200], exc_info=True)
                for index in extent.lines:
                    results[index] = RepairedLine(lines[index].translation, (), "error")
        start = len(excerpt.before)
        return [results[index] for index in range(start, start + len(excerpt.lines))]

    def _decide(
        self, text: "_Text", verdicts: Sequence[Sequence[Verdict]], resolver: Resolver | None
    ) -> list[_Proposal]:
        judged = {
            text.start_of(index) + verdict.slot.start: verdict
            for index in text.extent.lines
            for verdict in verdicts[index]
        }
        floor = min(_RECORDED_FROM, self._min_confidence)
        proposals = [
            _Proposal(
                start,
                start + v.slot.end - v.slot.start,
                v.slot.person,
                new,
                confidence,
                note=v.note,
            )
            for start, v in judged.items()
            if (new := _likeliest(v)) != v.slot.person
            and (confidence := float(v.probabilities[new])) >= floor
        ]
        if self._read is None:
            return [self._swap(proposal, judged[proposal.start], text) for proposal in proposals]
        if self._joint:
            return self._exchange(proposals, self._read(text.joined), text) if proposals else []
        if not proposals and not (resolver and resolver.may_apply(text.extent, text.joined)):
            return []
        reading = self._read(text.joined)
        declared: dict[Mention, Person] = {}
        if resolver:
            wishes: dict[int, Person] = {proposal.start: proposal.new for proposal in proposals}
            for mention in reading.mentions:
                start = reading.offset(mention.word)
                index = text.line_at(start)
                if index not in text.extent.lines:
                    continue
                proposed = wishes.get(start)
                if person := resolver.person(mention, reading, text.extent, index, proposed):
                    declared[mention] = person
        return list(self._rewrite(proposals, declared, judged, reading, text))

    def _rewrite(
        self,
        proposals: Sequence[_Proposal],
        declared: dict[Mention, Person],
        judged: dict[int, Verdict],
        reading: Reading,
        text: "_Text",
    ) -> Iterator[_Proposal]:
        ordered = [
            _Proposal(at, at + len(m.word.text), m.person, person, 1.0, "cast")
            for m, person in declared.items()
            if person != m.person and (at := reading.offset(m.word)) >= 0
        ]
        ordered += sorted(proposals, key=lambda proposal: (-proposal.confidence, proposal.start))
        settled: dict[Mention, Person] = {}
        pending: dict[Mention, Person] = {}
        taken: list[Splice] = []

        def follows(mention: Mention, proposal: _Proposal) -> bool:
            start = reading.offset(mention.word)
            if mention in pending or text.line_at(start) not in text.extent.lines:
                return False
            if mention in declared:
                return declared[mention] == proposal.new
            if proposal.reason == "cast":
                return False
            if start not in judged:
                return mention.person != "it"
            verdict = judged[start]
            own = verdict.probabilities.get(mention.person, 0.0)
            return own < _CLEARLY_RIGHT and _likeliest(verdict) in (mention.person, proposal.new)

        for proposal in ordered:
            anchor = reading.mention_at(proposal.start)
            if anchor is None:
                yield self._dropped(proposal, "not_referring")
                continue
            if settled.get(anchor) == proposal.new:
                continue
            by_cast = proposal.reason == "cast"
            group = reading.referent(anchor, lambda m, proposal=proposal: follows(m, proposal))
            if not by_cast and any(declared.get(m, proposal.new) != proposal.new for m in group):
                yield replace(proposal, reason="against_cast")
                continue
            if any(mention in pending for mention in group):
                yield self._dropped(proposal, "overlaps_edit")
                continue
            settled |= dict.fromkeys(group, proposal.new)
            try:
                splices = reading.change(group, proposal.new, pending=pending, strict=not by_cast)
            except Declined as declined:
                yield self._dropped(proposal, declined.reason)
                continue
            if any(text.line_at(splice.start) not in text.extent.lines for splice in splices):
                yield self._dropped(proposal, "sentence_too_long")
            elif any(a.start < b.end and b.start < a.end for a in splices for b in taken):
                yield self._dropped(proposal, "overlaps_edit")
            else:
                pending |= dict.fromkeys(group, proposal.new)
                taken += splices
                span = reading.sentences_around(splices)
                yield self._vetted(replace(proposal, splices=splices), text.joined, span)

    def _exchange(
        self, proposals: Sequence[_Proposal], reading: Reading, text: "_Text"
    ) -> list[_Proposal]:
        """An exchange is as sure as its least sure part, and goes by its first pronoun."""
        by_start = {proposal.start: proposal for proposal in proposals}
        decided = []
        for exchange in exchanges({at: (p.old, p.new) for at, p in by_start.items()}, reading):
            parts = [by_start[start] for start in exchange.starts]
            proposal = replace(
                parts[0],
                confidence=min(part.confidence for part in parts),
                note="; ".join(dict.fromkeys(part.note for part in parts if part.note)) or None,
            )
            if exchange.declined:
                decided.append(self._dropped(proposal, exchange.declined))
            elif any(text.line_at(s.start) not in text.extent.lines for s in exchange.splices):
                decided.append(self._dropped(proposal, "sentence_too_long"))
            else:
                proposal = replace(proposal, splices=exchange.splices)
                decided.append(self._vetted(proposal, text.joined, (0, len(text.joined))))
        if any(not p.applied and p.reason != "low_confidence" for p in decided):
            # The rest would leave the line half mended.
            return [
                replace(p, applied=False, reason="partial") if p.applied else p for p in decided
            ]
        return decided

    def _swap(self, proposal: _Proposal, verdict: Verdict, text: "_Text") -> _Proposal:
        old = text.joined[proposal.start : proposal.end]
        new = FORMS[proposal.new][ROLES.index(verdict.slot.role)]
        lead = strip_markup(text.joined[: proposal.start]).rstrip(" \n\"“'‘(-")
        if old.isupper() and (old != "I" or text.joined.isupper()):
            new = new.upper()
        elif old[0].isupper() and (old != "I" or not lead or lead[-1] in ".!?"):
            new = new.capitalize()
        swapped = replace(proposal, splices=[Splice(proposal.start, proposal.end, new)])
        return self._vetted(swapped, text.joined, (0, len(text.joined)))

    def _vetted(self, proposal: _Proposal, text: str, span: tuple[int, int]) -> _Proposal:
        if proposal.reason == "cast":
            return replace(proposal, applied=True)
        if proposal.confidence < self._min_confidence:
            return replace(proposal, reason="low_confidence")
        if self._lm_filter is not None:
            start, end = span
            changed = spliced(text, proposal.splices)
            before, after = text[start:end], changed[start : end + len(changed) - len(text)]
            if not self._lm_filter.accepts(_as_sentence(before), _as_sentence(after)):
                return replace(proposal, reason="lm_filter")
        return replace(proposal, applied=True)

    def _dropped(self, proposal: _Proposal, reason: str) -> _Proposal:
        weak = proposal.confidence < self._min_confidence
        return replace(proposal, reason="low_confidence" if weak else reason)


class _Text:
    """What a sentence's lines say as one string, and the way back to each."""

    def __init__(self, extent: Extent, lines: Sequence[Line]) -> None:
        self.extent = extent
        self.joined = "\n".join(spoken(line).translation or "" for line in lines)
        texts = [line.translation or "" for line in lines]
        self._lines = dict(zip(extent.seen, texts, strict=True))
        starts = accumulate((len(text) + 1 for text in texts), initial=0)
        self._starts = dict(zip(extent.seen, starts, strict=False))

    def start_of(self, index: int) -> int:
        return self._starts[index]

    def line_at(self, offset: int) -> int:
        return max(index for index, start in self._starts.items() if start <= offset)

    def result(self, index: int, proposals: Sequence[_Proposal], slots: int) -> RepairedLine:
        edits = [edit for proposal in proposals if (edit := self._edit(index, proposal))]
        edits.sort(key=lambda edit: (edit.start, edit.end))
        applied = [splice for edit in edits if edit.outcome == "applied" for splice in edit.splices]
        return RepairedLine(spliced(self._lines[index], applied), tuple(edits), None, slots)

    def _edit(self, index: int, proposal: _Proposal) -> Edit | None:
        home, offset = self.line_at(proposal.start), self._starts[index]
        splices = tuple(
            Splice(splice.start - offset, splice.end - offset, splice.text)
            for splice in proposal.splices
            if self.line_at(splice.start) == index
        )
        if splices:
            start, end = splices[0].start, splices[-1].end
        elif index == home:
            start, end = proposal.start - offset, proposal.end - offset
        else:
            return None
        line = self._lines[index]
        changed = spliced(line, splices)
        origin = self._edit(home, proposal) if index != home else None
        return Edit(
            start=start,
            end=end,
            before=line[start:end],
            after=changed[start : end + len(changed) - len(line)],
            from_person=proposal.old,
            to_person=proposal.new,
            confidence=proposal.confidence,
            outcome="applied" if proposal.applied else "dropped",
            reason=proposal.reason,
            splices=splices,
            anchor=(home - index, origin.start) if origin else None,
            note=proposal.note,
        )


def _likeliest(verdict: Verdict) -> Person:
    """On a tie, the translator's own."""
    odds = verdict.probabilities
    best = verdict.slot.person
    for person in odds:
        if odds[person] > odds.get(best, 0.0):
            best = person
    return best


def _as_sentence(text: str) -> str:
    return " ".join(strip_markup(text).split())
