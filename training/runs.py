"""Reads a finished run as labelled documents: its judge's verdicts and its reviewers' decisions."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ..corpus.rows import Row, read_batches, read_rows
from ..corpus.run_folder.reader import RunOutput
from ..engine.slots import find_slots
from ..schemas.arrow import edit_from_values
from ..schemas.errors import InputError
from ..schemas.messages import notify
from ..schemas.persons import Person
from ..schemas.records import FLAGGED, Edit
from ..schemas.review import is_decided
from ..schemas.run_folder import MANIFEST
from .corpus import Document
from .files import find_corpora
from .labels import Labels


def find_corpora_and_runs(patterns: Iterable[str]) -> list[Path]:
    """As `find_corpora`, but a run's folder stands in place of its shards."""
    found: dict[Path, Path] = {}
    for file in find_corpora(patterns):
        path = next(filter(is_run, file.resolve().parents), file)
        found.setdefault(path.resolve(), path)
    return list(found.values())


def is_run(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def read_run(folder: Path) -> list[Document]:
    run = RunOutput(str(folder))
    run.require_shards()
    for warning in run.warnings():
        notify(f"{folder}: {warning}")
    judged = bool(run.manifest.settings.get("judge"))
    found: dict[str, list[tuple[Row, Labels]]] = defaultdict(list)
    for name, file in run.files.items():
        rows = read_rows(file, run.columns, [range(file.rows)])
        scope = "" if run.manifest.doc_scope == "global" else f"{name}/"
        for start, batch in read_batches(file, ["edits", "skip_reason"]):
            for number, cells in enumerate(batch.to_pylist(), start):
                row, labels = rows[number], {}
                if not cells["skip_reason"]:
                    edits = [edit_from_values(values) for values in cells["edits"] or ()]
                    labels = labels_of(row.line.translation or "", edits, judged)
                found[scope + (row.doc_id or f"{name} {number}")].append((row, labels))
    documents = []
    for doc_id, members in sorted(found.items()):
        members.sort(key=lambda member: member[0].seq)
        lines = [row.line for row, _ in members]
        documents.append(Document(doc_id, [], lines, [labels for _, labels in members]))
    if not any(any(document.labels or ()) for document in documents):
        raise InputError(
            f"The run {folder} has nothing to learn from: no pronoun was judged by a language "
            "model or decided by a reviewer. Run it with --judge, or apply decisions with "
            "`pronoun-repair report --decisions`."
        )
    return documents


def labels_of(translation: str, edits: list[Edit], judged: bool) -> Labels:
    """What a line's edits say of its slots. If `judged`, a slot with no edit is right.

    A pack's own edits teach nothing until a reviewer decides them. One that a reviewer rejects
    rules out the person that it proposed, and most likely the translator was right.
    """
    own: dict[int, Person] = {slot.start: slot.person for slot in find_slots(translation)}
    doubted = any(edit.reason.endswith(FLAGGED) and not _is_rejected(edit) for edit in edits)
    labels: dict[int, tuple[Person, ...]] = {}
    if judged and not doubted:
        labels = {start: (person,) for start, person in own.items()}
    for edit in edits:
        for start, person in _changes(edit, own).items():
            if _is_rejected(edit):
                labels[start] = (own[start],)
            elif is_decided(edit) or (judged and edit.reason != "low_confidence"):
                labels[start] = (person,)
            else:
                labels.pop(start, None)
    return labels


def _is_rejected(edit: Edit) -> bool:
    return is_decided(edit) and edit.outcome != "applied"


def _changes(edit: Edit, own: dict[int, Person]) -> dict[int, Person]:
    """By a slot's start, its new person. An edit that the rewriter declined names one slot."""
    if not edit.splices:
        return {edit.start: edit.to_person} if edit.to_person and edit.start in own else {}
    words = {
        splice.start: find_slots(splice.text) for splice in edit.splices if splice.start in own
    }
    return {start: slots[0].person for start, slots in words.items() if slots}
