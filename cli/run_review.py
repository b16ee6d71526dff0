"""`pronoun-repair report` from start to end: apply, then write the page."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress

from ..corpus import storage
from ..corpus.inputs import is_hidden
from ..corpus.run_folder.folder import PARTS, RunFolder
from ..corpus.run_folder.reader import require_run
from ..review.apply import apply_decisions, read_decisions, reset_decisions
from ..review.context import Shards
from ..review.page.render import render
from ..review.proposals import Address, Revision
from ..review.sample import run_report
from ..schemas.errors import InputError
from ..schemas.messages import counted, notify
from ..schemas.review import repaired_text
from ..schemas.run_folder import REPORT
from .terminal import show


def review(
    argument: str,
    *,
    decisions: str | None,
    reset: bool,
    output: str | None,
    sample: int,
    seed: int,
    command: Sequence[str],
) -> None:
    """`command` writes the same page again, and is shown on it."""
    folder = RunFolder(storage.normalised(argument))
    require_run(folder)
    page = folder.path(REPORT) if output is None else _page_path(output, folder)
    only_reads = decisions is None and not reset and output is not None
    with nullcontext() if only_reads else folder.lock():
        shards = Shards(argument)
        if decisions is not None:
            _tell_changes(apply_decisions(shards, read_decisions(decisions), decisions))
            shards = Shards(argument)
        elif reset:
            _tell_changes(reset_decisions(shards))
            shards = Shards(argument)

        report = run_report(shards, posixpath.basename(folder.root), command, sample, seed)
        scratch = folder.path(PARTS) if output is None else posixpath.dirname(page)
        with storage.create(page, scratch) as file:
            file.write(render(report))
        if not only_reads:
            with suppress(OSError):
                os.rmdir(folder.path(PARTS))

    notify(*(f"warning: {warning}" for warning in report.warnings))
    counts = report.counts
    dropped, decided = counts.edits_dropped.total(), counts.decisions
    print(
        f"{counted(counts.edits_applied, 'edit')} applied and {dropped:,} dropped"
        + (f", {decided:,} of them as a reviewer decided." if decided else ".")
    )
    if report.sample:
        print(report.sample)
    show(f"To review them, open {page} in a browser.")


def _page_path(output: str, folder: RunFolder) -> str:
    page = storage.normalised(output)
    name = posixpath.basename(page)
    if not name.lower().endswith((".html", ".htm")):
        raise InputError(
            f"--output {output} is not a web page's name. Give one that ends in .html."
        )
    if storage.is_within(page, folder.root) and not is_hidden(name):
        raise InputError(
            f"{output} would be taken for a shard of the run. Give --output a file outside the "
            "folder, or a name that starts with _."
        )
    return page


def _tell_changes(revised: Mapping[Address, Revision]) -> None:
    reworded = sum(
        len({repaired_text(line.translation or "", line.edits) for line in pair}) > 1
        for pair in revised.values()
    )
    shards = counted(len({address.file for address in revised}), "shard")
    print(
        f"Rewrote {shards}, changing the text of {counted(reworded, 'line')}."
        if revised
        else "The shards were already as asked."
    )
