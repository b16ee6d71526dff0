"""Review for documents that are held in memory and have no run folder, such as subtitles.

Their proposals travel through the page into the decisions file, under one digest with the text.
"""

from collections.abc import Mapping, Sequence
from dataclasses import astuple

from ..engine.counting import count_line
from ..schemas.digests import digest
from ..schemas.errors import InputError
from ..schemas.records import Line, RepairedLine
from ..schemas.review import Decisions, ReviewedFile, ReviewLine, StoredLine, repaired_text
from ..schemas.run_folder import Counts
from .page.render import Histogram, Report, confidence_bin, render
from .proposals import REACH, Address, Located, Proposal, Surroundings, revisions


def documents_page(
    documents: Mapping[str, Sequence[ReviewLine]],
    *,
    title: str,
    command: Sequence[str],
    warnings: Sequence[str] = (),
) -> bytes:
    """Lists every proposal. `command` applies decisions once `--decisions FILE` is added."""
    counts, histogram = Counts(documents=len(documents)), Histogram()
    files, proposals = [], []
    for name, lines in documents.items():
        counts.lines += len(lines)
        stored = [StoredLine(line=n, edits=x.edits) for n, x in enumerate(lines) if x.edits]
        fingerprint = _fingerprint(lines, stored)
        files.append(
            ReviewedFile(name=name, fingerprint=fingerprint, decisions=[], proposals=stored)
        )
        for item in stored:
            count_line(counts, lines[item.line].translation, item.edits)
            for number, edit in enumerate(item.edits):
                if edit.anchor is None:
                    histogram.of(edit.outcome)[confidence_bin(edit.confidence)] += 1
                    proposals.append(Proposal(_surroundings(name, lines, item.line), number))
    return render(Report(title, command, counts, histogram, files, proposals, warnings))


def reviewed_documents(
    data: bytes, path: str, documents: Mapping[str, Sequence[Line]]
) -> dict[str, list[RepairedLine]]:
    """Each line's result according to a decisions file, whose bytes are `data`."""
    files = Decisions.from_bytes(data, path).files
    if all(file.proposals is None for file in files):
        raise InputError(
            f"{path} was saved from the report of a run folder. Apply it with "
            "`pronoun-repair report DIR --decisions FILE`."
        )
    return {name: _reviewed(name, lines, files, path) for name, lines in documents.items()}


def _reviewed(
    name: str, lines: Sequence[Line], files: Sequence[ReviewedFile], path: str
) -> list[RepairedLine]:
    fitting = (
        file
        for file in sorted(files, key=lambda file: file.name != name)
        if file.fingerprint == _fingerprint(lines, file.proposals or ())
    )
    if (file := next(fitting, None)) is None:
        raise InputError(
            f"{path} was made for other text than {name}, or one of the two has changed since. "
            "Give the translation that was reviewed, not the repaired one, with the same options."
        )
    edits = {item.line: item.edits for item in file.proposals or ()}
    stored = [ReviewLine(None, x.translation, edits=edits.get(n, ())) for n, x in enumerate(lines)]
    entries = (
        (Address(name, e.line), e, _surroundings(name, stored, e.line) if e.line in edits else None)
        for e in file.decisions
    )
    edits |= {at.line: pair.after.edits for at, pair in revisions(entries, path).items()}
    return [
        RepairedLine(
            line.translation and repaired_text(line.translation, edits.get(number, ())),
            edits.get(number, ()),
            line.skip_reason,
        )
        for number, line in enumerate(lines)
    ]


def _surroundings(name: str, lines: Sequence[ReviewLine], number: int) -> Surroundings:
    near = range(max(number - REACH, 0), min(number + REACH + 1, len(lines)))
    opening, *located = (Located(Address(name, n), lines[n]) for n in (0, *near))
    return Surroundings(name, located, number - near.start, opening)


def _fingerprint(lines: Sequence[Line | ReviewLine], stored: Sequence[StoredLine]) -> str:
    # Without the last field, `note`, which stored fingerprints don't cover.
    edits = [(item.line, [astuple(edit)[:-1] for edit in item.edits]) for item in stored]
    return digest([line.translation for line in lines], edits)
