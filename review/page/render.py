"""Fills the page. All text goes in as JSON, which the script only ever shows as text."""

import base64
import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from ...engine.languages import language_of
from ...schemas.persons import PERSON_OF, PERSONS
from ...schemas.records import FLAGGED, MAX_LINE_CHARS, Edit, spliced
from ...schemas.review import CONFIRMED, REVIEWER, as_proposed, repaired_text
from ...schemas.run_folder import Counts
from ..anchors import short_digest
from ..formats import DECISIONS_FORMAT, DECISIONS_VERSION, Repair
from ..lines import ReviewLine, with_cue_breaks
from ..pronouns import Pronoun, Pronouns, utf16
from .reasons import REASONS

BINS = 20
_SCRIPTS = "dom wording decisions charts rows transcript filters video saving review".split()
_DATA = re.compile(rb'<script type="application/json" id="data">(.*)</script>')


@dataclass(frozen=True)
class Histogram:
    """How many proposals lie in each of BINS equal steps of confidence."""

    applied: list[int] = field(default_factory=lambda: [0] * BINS)
    dropped: list[int] = field(default_factory=lambda: [0] * BINS)

    def add(self, edits: Iterable[Edit]) -> None:
        for edit in edits:
            if edit.anchor is None and edit.reason != REVIEWER:
                bars = self.applied if edit.outcome == "applied" else self.dropped
                bars[min(int(edit.confidence * BINS), BINS - 1)] += 1


class ShownDocument(NamedTuple):
    """`files` has the shard or subtitle file of each of the `lines`."""

    name: str
    lines: Sequence[ReviewLine]
    files: Sequence[str]


@dataclass(frozen=True)
class Report:
    """`counts` and `histogram` cover all. `sample` says so if `documents` are only some.

    Subtitles also have their `repairs` by file, and a `max_line_length`.
    """

    title: str
    counts: Counts
    histogram: Histogram
    documents: Sequence[ShownDocument]
    warnings: Sequence[str] = ()
    sample: str | None = None
    repairs: Mapping[str, Repair] = field(default_factory=dict)
    max_line_length: int | None = None


def page_data(page: bytes) -> dict[str, Any]:
    """What an earlier page was filled with. Empty for any other file."""
    try:
        data = json.loads(found[1]) if (found := _DATA.search(page)) else {}
    except ValueError:
        return {}
    return data if isinstance(data, dict) else {}


def known_pronouns(data: Mapping[str, Any]) -> dict[str, list[Pronoun]]:
    return {line["key"]: line["pronouns"] for line in data.get("lines", ()) if "key" in line}


def render(report: Report, pronouns: Pronouns, command: str, output: str) -> bytes:
    """`command` applies decisions once `--decisions FILE` is added, and changes `output`."""
    assets = Path(__file__).parent
    style = assets.joinpath("page.css").read_text("utf-8")
    script = "\n".join(assets.joinpath(f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    data = _data(report, pronouns) | {"command": command, "output": output}
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    page = Template(assets.joinpath("page.html").read_text("utf-8")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data=text.replace("<", "\\u003c"),
    )
    # A lone surrogate, as in a file name that is not UTF-8, becomes its JSON escape.
    return page.encode(errors="backslashreplace")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _data(report: Report, pronouns: Pronouns) -> dict[str, Any]:
    dropped = Counter[str]()
    for reason, count in report.counts.edits_dropped.items():
        dropped[reason.removeprefix(CONFIRMED).partition(":")[0]] += count
    lines: list[dict[str, Any]] = [
        line | {"document": number}
        for number, document in enumerate(report.documents)
        for line in _lines(document, pronouns)
    ]
    language = language_of(line.get("source") for line in lines)
    return {
        "format": {"format": DECISIONS_FORMAT, "format_version": DECISIONS_VERSION},
        "title": report.title,
        "warnings": [*report.warnings, *filter(None, [pronouns.problem])],
        "sample": report.sample,
        "maxLineLength": report.max_line_length,
        # It chooses among the shapes that Japanese and Chinese give one character.
        "sourceLanguage": language.code if language else "",
        "persons": PERSONS,
        "pronounForms": list(PERSON_OF),
        "reasons": REASONS,
        "counts": report.counts.model_dump(),
        "dropped": dropped.most_common(),
        "histogram": asdict(report.histogram),
        "repairs": [[name, x.model_dump(mode="json")] for name, x in report.repairs.items()],
        "documents": [document.name for document in report.documents],
        "lines": lines,
    }


def _lines(document: ShownDocument, pronouns: Pronouns) -> Iterator[dict[str, Any]]:
    """A field is left out where it is empty, or is the same as the translation."""
    for line, file, (key, found) in zip(
        document.lines, document.files, pronouns.of(document.lines), strict=True
    ):
        text, edits = line.translation or "", as_proposed(line.edits)
        is_fixed = line.anchor is None or len(text) > MAX_LINE_CHARS
        fields = {
            "file": file,
            "place": line.place,
            "cues": line.cues,
            "speaker": _cut(line.speaker),
            "source": _cut(line.source),
            "marks": [_mark(line, *pair) for pair in zip(edits, line.edits, strict=False)],
            "decision": line.decision and line.decision.model_dump(mode="json", exclude={"line"}),
        }
        if line.anchor and not is_fixed:
            place = line.anchor.document, line.anchor.places, line.anchor.occurrence
            fields["id"] = short_digest(file, place) + short_digest(text)
            fields["anchor"] = line.anchor.model_dump(exclude={"source", "translation"})
        wordings = {"repaired": repaired_text(text, edits), "suggested": _suggested(line, edits)}
        yield {
            "translation": _cut(text),
            **{name: value for name, value in fields.items() if value},
            **{name: value for name, value in wordings.items() if value != text},
            **({"key": key, "pronouns": found} if key else {}),
        }


def _suggested(line: ReviewLine, edits: Sequence[Edit]) -> str:
    """The line with every suggestion taken. A judge's own wording stands for them all."""
    text = line.translation or ""
    for edit in edits:
        if edit.reason == FLAGGED and edit.after.strip():
            return with_cue_breaks(text, edit.after.strip()) if line.cues else edit.after
    return spliced(text, [splice for edit in edits for splice in edit.splices])


def _mark(line: ReviewLine, edit: Edit, as_decided: Edit) -> dict[str, Any]:
    """`home` is the line, relative to this one, whose suggestion the edit is the rest of."""
    text = line.translation or ""
    return {
        "starts": [utf16(text, splice.start) for splice in edit.splices or [edit]],
        "worded": bool(edit.splices),
        "home": edit.anchor[0] if edit.anchor else 0,
        "from": edit.from_person,
        "to": edit.to_person,
        "confidence": edit.confidence,
        "outcome": edit.outcome,
        "overruled": edit.outcome != as_decided.outcome,
        "reason": edit.reason,
        "note": edit.note,
        "warning": line.warnings.get(edit.start),
    }


def _cut(text: str | None) -> str:
    text = text or ""
    return text[:MAX_LINE_CHARS] + "…" * (len(text) > MAX_LINE_CHARS)
