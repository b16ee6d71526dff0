"""How a reviewer's decision shows in a line's edits. See docs/reference/reviewing.md."""

from collections.abc import Sequence
from dataclasses import replace

from .records import Edit, spliced

# A decided edit's reason is one of these, then the reason that the repair gave.
ACCEPTED, REJECTED, CONFIRMED = "accepted:", "rejected:", "confirmed:"
# The reason of an edit that holds a reviewer's own wording.
REVIEWER = "reviewer"


def is_decided(edit: Edit) -> bool:
    return edit.reason.startswith((ACCEPTED, REJECTED, CONFIRMED, REVIEWER))


def as_proposed(edits: Sequence[Edit]) -> tuple[Edit, ...]:
    """A line's edits as they were before any decision."""
    return tuple(_undecided(edit) for edit in edits if edit.reason != REVIEWER)


def decided(edit: Edit, accept: bool) -> Edit:
    edit = _undecided(edit)
    outcome, prefix = ("applied", ACCEPTED) if accept else ("dropped", REJECTED)
    prefix = CONFIRMED if outcome == edit.outcome else prefix
    return replace(edit, outcome=outcome, reason=prefix + edit.reason)


def repaired_text(translation: str, edits: Sequence[Edit]) -> str:
    return spliced(translation, [s for e in edits if e.outcome == "applied" for s in e.splices])


def _undecided(edit: Edit) -> Edit:
    for prefix, outcome in (ACCEPTED, "dropped"), (REJECTED, "applied"), (CONFIRMED, edit.outcome):
        if edit.reason.startswith(prefix):
            return replace(edit, outcome=outcome, reason=edit.reason.removeprefix(prefix))
    return edit
