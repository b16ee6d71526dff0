"""Fills the page. All text goes in as JSON, which the script only ever shows as text."""

import base64
import hashlib
import json
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from string import Template
from typing import Any

from ...schemas.persons import PERSONS
from ...schemas.review import (
    CONFIRMED,
    FORMAT,
    FORMAT_VERSION,
    ReviewedFile,
    ReviewLine,
    as_proposed,
    decision_on,
)
from ...schemas.run_folder import Counts
from ..proposals import Address, Located, Proposal
from .reasons import REASONS

BINS = 20
# Of the lines around an edit.
_BEFORE, _AFTER = 2, 1
# Longer text is cut in a line without edits.
_CONTEXT_CHARS = 500
_SCRIPTS = ("dom.js", "decisions.js", "charts.js", "cards.js", "review.js")


@dataclass(frozen=True)
class Histogram:
    """How many proposals lie in each of BINS equal steps of confidence."""

    applied: list[int] = field(default_factory=lambda: [0] * BINS)
    dropped: list[int] = field(default_factory=lambda: [0] * BINS)

    def of(self, outcome: str) -> list[int]:
        return self.applied if outcome == "applied" else self.dropped


def confidence_bin(confidence: float) -> int:
    return min(int(confidence * BINS), BINS - 1)


@dataclass(frozen=True)
class Report:
    """`counts` and `histogram` cover all. `sample` says so if `proposals` are only some."""

    title: str
    command: Sequence[str]
    counts: Counts
    histogram: Histogram
    files: Sequence[ReviewedFile]
    proposals: Sequence[Proposal]
    warnings: Sequence[str] = ()
    sample: str | None = None


def render(report: Report) -> bytes:
    assets = Path(__file__).parent
    style = assets.joinpath("page.css").read_text("utf-8")
    script = "\n".join(assets.joinpath(name).read_text("utf-8") for name in _SCRIPTS)
    data = json.dumps(_data(report), ensure_ascii=False, separators=(",", ":"))
    page = Template(assets.joinpath("page.html").read_text("utf-8")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data=data.replace("<", "\\u003c"),
    )
    # A lone surrogate, as in a file name that is not UTF-8, becomes its JSON escape.
    return page.encode(errors="backslashreplace")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _data(report: Report) -> dict[str, Any]:
    dropped = Counter[str]()
    for reason, count in report.counts.edits_dropped.items():
        dropped[reason.removeprefix(CONFIRMED).partition(":")[0]] += count
    lines: dict[Address, tuple[int, ReviewLine]] = {}

    def place_of(located: Located) -> int:
        return lines.setdefault(located.address, (len(lines), located.line))[0]

    proposals, owners = [], {}
    for index, proposal in enumerate(report.proposals):
        around, parts = proposal.around, proposal.parts
        owners |= {(part.address, part.number): index for part in parts}
        shown = around.lines[max(parts[0].position - _BEFORE, 0) : parts[-1].position + _AFTER + 1]
        opens = shown[0].address == around.opening.address
        proposals.append(
            _proposal(proposal)
            | {
                "opening": None if opens else place_of(around.opening),
                "lines": [place_of(located) for located in shown],
                "own": [lines[part.address][0] for part in parts],
            }
        )
    return {
        "format": {"format": FORMAT, "format_version": FORMAT_VERSION},
        "title": report.title,
        "command": shlex.join(report.command),
        "warnings": report.warnings,
        "sample": report.sample,
        "persons": PERSONS,
        "reasons": REASONS,
        "counts": report.counts.model_dump(),
        "dropped": dropped.most_common(),
        "histogram": asdict(report.histogram),
        "files": [file.model_dump() for file in report.files],
        "proposals": proposals,
        "lines": [_line(address, line, owners) for address, (_, line) in lines.items()],
    }


def _proposal(proposal: Proposal) -> dict[str, Any]:
    home, parts = proposal.home, proposal.parts
    edit, text = as_proposed(home.edit), home.line.translation or ""
    notes = (part.line.notes.get(part.edit.start) for part in parts)
    return {
        "file": home.address.file,
        "line": home.address.line,
        "edit": home.number,
        "key": proposal.key,
        "document": proposal.around.document,
        "place": home.line.place,
        "from": edit.from_person,
        "to": edit.to_person,
        "confidence": edit.confidence,
        # What the repair did, and then what a reviewer has had applied.
        "outcome": edit.outcome,
        "reason": edit.reason,
        "decision": decision_on(home.edit),
        "notes": list(dict.fromkeys(filter(None, notes))),
        # Without a wording to show, the page marks the pronoun.
        "marked": None
        if proposal.can_apply
        else [text[: edit.start], text[edit.start : edit.end], text[edit.end :]],
    }


def _line(
    address: Address, line: ReviewLine, owners: Mapping[tuple[Address, int], int]
) -> dict[str, Any]:
    """The translation is a list of plain text and of changes: old, new and the listed proposal."""
    source, text = line.source or "", line.translation or ""
    if not line.edits:
        source, text = _cut(source), _cut(text)
    splices = [(s, number) for number, edit in enumerate(line.edits) for s in edit.splices]
    pieces: list[Any] = []
    position = 0
    for splice, number in sorted(splices, key=lambda pair: (pair[0].start, pair[0].end)):
        old, owner = text[splice.start : splice.end], owners.get((address, number))
        if splice.start > position:
            pieces.append(text[position : splice.start])
        if owner is None:
            pieces.append(splice.text if line.edits[number].outcome == "applied" else old)
        elif pieces and isinstance(pieces[-1], list) and pieces[-1][2] == owner:
            pieces[-1] = [pieces[-1][0] + old, pieces[-1][1] + splice.text, owner]
        else:
            pieces.append([old, splice.text, owner])
        position = splice.end
    speaker = line.speaker and _cut(line.speaker)
    return {"source": source, "speaker": speaker, "text": [*pieces, text[position:]]}


def _cut(text: str) -> str:
    return text[:_CONTEXT_CHARS] + "…" * (len(text) > _CONTEXT_CHARS)
