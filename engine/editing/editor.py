"""Turns verdicts into edits: which proposals are made, and what becomes of each."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

from ...schemas.cast import Cast
from ...schemas.persons import FORMS, ROLES, Person
from ...schemas.records import Edit, Excerpt, Line, RepairedLine, Splice, Verdict, spliced
from ..gender import OTHER_GENDER
from ..markup import strip_markup
from ..rewriter import Declined, Mention, Reading, Rewriter
from ..sentences import Extent, extents
from ..speech import spoken
from .cast import Resolver, Ruling, with_rulings
from .exchanges import exchanges
from .mismatches import Mismatches, may_disagree
from .names import CastIndex
from .proposals import Proposal, likeliest
from .repetition import is_stuck
from .titles import with_titles

if TYPE_CHECKING:
    from .lm_filter import LmFilter

# Weaker proposals are not worth a reviewer's time, and are not recorded.
_RECORDED_FROM = 0.5
# A mention that grammar leaves free stays as it is if its own verdict is this sure of it.
_CLEARLY_RIGHT = 0.8
# Proposals with these reasons are never applied, though a reviewer may accept them.
_SUGGESTIONS = ("cast_guess", "against_cast")
_FROM_CAST = ("cast", "cast_guess")
_RANKS = {"cast": 0, "cast_guess": 2, "against_cast": 3}

_logger = logging.getLogger(__name__)


class Editor:
    """Makes the edits that verdicts, a cast and a sentence's own grammar call for.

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
        self._cast = CastIndex(cast) if cast else None
        # A cast looks back over the same lines again and again.
        self._read = None if swap_only else lru_cache(maxsize=64)(Rewriter(spacy_model).read)

    def edit(self, excerpt: Excerpt, verdicts: Sequence[Sequence[Verdict]]) -> list[RepairedLine]:
        """One result for each of `excerpt.lines`.

        `verdicts` is parallel to `excerpt.with_context`, and filled where `lines_to_judge` says.
        """
        lines = excerpt.with_context
        names = self._cast.of(excerpt.doc_id) if self._cast else None
        resolver = None
        if names and self._read:
            said = Excerpt([*map(spoken, lines)], opening=[*map(spoken, excerpt.opening)])
            resolver = Resolver(names, said, self._read, proof_only=self._joint)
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
    ) -> list[Proposal]:
        judged = {
            text.start_of(index) + verdict.slot.start: verdict
            for index in text.extent.lines
            for verdict in verdicts[index]
        }
        floor = min(_RECORDED_FROM, self._min_confidence)
        proposals = [
            Proposal(
                start,
                start + v.slot.end - v.slot.start,
                v.slot.person,
                new,
                confidence,
                note=v.note,
            )
            for start, v in judged.items()
            if (new := likeliest(v)) != v.slot.person
            and (confidence := float(v.probabilities[new])) >= floor
        ]
        if self._read is None:
            return [self._swap(proposal, judged[proposal.start], text) for proposal in proposals]
        if not (
            proposals
            or may_disagree(text.joined, text.source)
            or (resolver and resolver.may_apply(text.extent, text.joined))
        ):
            return []
        reading = self._read(text.joined)
        mentions = [m for m in reading.mentions if text.may_change(reading.offset(m.word))]
        mismatches = Mismatches(reading, mentions, text.source, judged)
        if not self._joint:
            proposals = mismatches.with_subjects(proposals)
        rulings = self._rulings(resolver, proposals, mentions, reading, text) if resolver else {}
        proposals = with_rulings(proposals, rulings, reading)
        if self._joint:
            decided = self._exchange(proposals, reading, text)
        else:
            decided = list(self._rewrite(proposals, rulings, mismatches, judged, reading, text))
        titles = resolver.titles(reading, text.source) if resolver else []
        decided = with_titles(decided, [title for title in titles if text.may_change(title.start)])
        decided = mismatches.with_reflexives(decided)
        if any(p.applied for p in decided) and is_stuck(strip_markup(text.joined), text.source):
            return [replace(p, applied=False, reason="stuck") if p.applied else p for p in decided]
        return decided

    def _rulings(
        self,
        resolver: Resolver,
        proposals: Sequence[Proposal],
        mentions: Sequence[Mention],
        reading: Reading,
        text: "_Text",
    ) -> dict[Mention, Ruling]:
        # A doubtful call for "I" or "you" is no reason to doubt the cast.
        wishes: dict[int, Person] = {
            proposal.start: proposal.new
            for proposal in proposals
            if proposal.new not in ("I", "you") or proposal.confidence >= self._min_confidence
        }
        rulings = {}
        for mention in mentions:
            start = reading.offset(mention.word)
            line = text.line_at(start)
            if ruling := resolver.ruling(mention, reading, text.extent, line, wishes.get(start)):
                rulings[mention] = ruling
        return rulings

    def _rewrite(
        self,
        proposals: Sequence[Proposal],
        rulings: dict[Mention, Ruling],
        mismatches: Mismatches,
        judged: dict[int, Verdict],
        reading: Reading,
        text: "_Text",
    ) -> Iterator[Proposal]:
        settled: dict[Mention, Person] = {}
        pending: dict[Mention, Person] = {}
        taken: list[Splice] = []

        def follows(mention: Mention, anchor: Mention, proposal: Proposal) -> bool:
            start = reading.offset(mention.word)
            if mention in pending or not text.may_change(start):
                return False
            ruling = rulings.get(mention)
            if proposal.reason in _FROM_CAST:
                return ruling is not None and ruling.name == proposal.note
            if ruling and (ruling.certain or ruling.overrules(proposal.new)):
                return ruling.person == proposal.new
            if mismatches.is_chained(mention, anchor):
                return True
            if start not in judged:
                return mention.person != "it"
            verdict = judged[start]
            own = verdict.probabilities.get(mention.person, 0.0)
            return own < _CLEARLY_RIGHT and likeliest(verdict) in (mention.person, proposal.new)

        for proposal in sorted(proposals, key=_precedence):
            anchor = reading.mention_at(proposal.start)
            if anchor is None:
                yield self._dropped(proposal, "not_referring")
                continue
            if settled.get(anchor) == proposal.new:
                continue
            group = reading.referent(anchor, lambda m, a=anchor, p=proposal: follows(m, a, p))
            ruled = [rulings[mention] for mention in group if mention in rulings]
            against = next((ruling for ruling in ruled if ruling.overrules(proposal.new)), None)
            if against and proposal.reason not in _FROM_CAST:
                proposal = replace(proposal, reason="against_cast", note=against.name)
            if any(mention in pending for mention in group):
                if proposal.reason != "cast_guess":
                    yield self._dropped(proposal, "overlaps_edit")
                continue
            settled |= dict.fromkeys(group, proposal.new)
            # "They are a doctor" is right of someone who was declared so.
            strict = proposal.new in OTHER_GENDER or all(r.person != proposal.new for r in ruled)
            try:
                splices = reading.change(group, proposal.new, pending=pending, strict=strict)
            except Declined as declined:
                yield self._dropped(proposal, declined.reason)
                continue
            if not all(text.may_change(splice.start) for splice in splices):
                yield self._dropped(proposal, "sentence_too_long")
            elif any(a.start < b.end and b.start < a.end for a in splices for b in taken):
                yield self._dropped(proposal, "overlaps_edit")
            else:
                pending |= dict.fromkeys(group, proposal.new)
                taken += splices
                span = reading.sentences_around(splices)
                yield self._vetted(replace(proposal, splices=splices), text.joined, span)

    def _exchange(
        self, proposals: Sequence[Proposal], reading: Reading, text: "_Text"
    ) -> list[Proposal]:
        """An exchange is as sure as its least sure part, and goes by its first pronoun."""
        # Where the cast and the judge have the same pronoun, the cast's proposal comes last.
        ranked = sorted(proposals, key=_precedence, reverse=True)
        by_start = {p.start: p for p in ranked if p.reason not in _SUGGESTIONS}
        decided = []
        for exchange in exchanges({at: (p.old, p.new) for at, p in by_start.items()}, reading):
            parts = [by_start[start] for start in exchange.starts]
            proposal = replace(
                parts[0],
                confidence=min(part.confidence for part in parts),
                reason="cast" if all(part.reason == "cast" for part in parts) else "model",
                note="; ".join(dict.fromkeys(part.note for part in parts if part.note)) or None,
            )
            if exchange.declined:
                decided.append(self._dropped(proposal, exchange.declined))
            elif not all(text.may_change(splice.start) for splice in exchange.splices):
                decided.append(self._dropped(proposal, "sentence_too_long"))
            else:
                proposal = replace(proposal, splices=exchange.splices)
                decided.append(self._vetted(proposal, text.joined, (0, len(text.joined))))
        if any(not p.applied and p.reason != "low_confidence" for p in decided):
            # The rest would leave the line half mended.
            decided = [
                replace(p, applied=False, reason="partial") if p.applied else p for p in decided
            ]
        return [*decided, *(p for p in ranked if p.start not in by_start)]

    def _swap(self, proposal: Proposal, verdict: Verdict, text: "_Text") -> Proposal:
        old = text.joined[proposal.start : proposal.end]
        new = FORMS[proposal.new][ROLES.index(verdict.slot.role)]
        lead = strip_markup(text.joined[: proposal.start]).rstrip(" \n\"“'‘(-")
        if old.isupper() and (old != "I" or text.joined.isupper()):
            new = new.upper()
        elif old[0].isupper() and (old != "I" or not lead or lead[-1] in ".!?"):
            new = new.capitalize()
        swapped = replace(proposal, splices=[Splice(proposal.start, proposal.end, new)])
        return self._vetted(swapped, text.joined, (0, len(text.joined)))

    def _vetted(self, proposal: Proposal, text: str, span: tuple[int, int]) -> Proposal:
        if proposal.reason in _SUGGESTIONS:
            return proposal
        if proposal.confidence < self._min_confidence:
            return replace(proposal, reason="low_confidence")
        if self._lm_filter is not None and proposal.reason == "model":
            start, end = span
            changed = spliced(text, proposal.splices)
            before, after = text[start:end], changed[start : end + len(changed) - len(text)]
            if not self._lm_filter.accepts(_as_sentence(before), _as_sentence(after)):
                return replace(proposal, reason="lm_filter")
        return replace(proposal, applied=True)

    def _dropped(self, proposal: Proposal, reason: str) -> Proposal:
        if proposal.reason == "against_cast":
            return proposal
        weak = proposal.confidence < self._min_confidence
        return replace(proposal, reason="low_confidence" if weak else reason)


class _Text:
    """What a sentence's lines say as one string, and the way back to each."""

    def __init__(self, extent: Extent, lines: Sequence[Line]) -> None:
        self.extent = extent
        self.joined = "\n".join(spoken(line).translation or "" for line in lines)
        self.source = " ".join(spoken(line).source or "" for line in lines)
        texts = [line.translation or "" for line in lines]
        self._lines = dict(zip(extent.seen, texts, strict=True))
        starts = accumulate((len(text) + 1 for text in texts), initial=0)
        self._starts = dict(zip(extent.seen, starts, strict=False))

    def start_of(self, index: int) -> int:
        return self._starts[index]

    def line_at(self, offset: int) -> int:
        return max(index for index, start in self._starts.items() if start <= offset)

    def may_change(self, offset: int) -> bool:
        """False in a line that is only parsed, as the context of a long sentence."""
        return self.line_at(offset) in self.extent.lines

    def result(self, index: int, proposals: Sequence[Proposal], slots: int) -> RepairedLine:
        edits = [edit for proposal in proposals if (edit := self._edit(index, proposal))]
        edits.sort(key=lambda edit: (edit.start, edit.end))
        applied = [splice for edit in edits if edit.outcome == "applied" for splice in edit.splices]
        return RepairedLine(spliced(self._lines[index], applied), tuple(edits), None, slots)

    def _edit(self, index: int, proposal: Proposal) -> Edit | None:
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


def _precedence(proposal: Proposal) -> tuple[int, float, int]:
    """What is certain goes first, and what can only be a suggestion takes the words left over."""
    return _RANKS.get(proposal.reason, 1), -proposal.confidence, proposal.start


def _as_sentence(text: str) -> str:
    return " ".join(strip_markup(text).split())
