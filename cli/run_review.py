"""`pronoun-repair report` from start to end: apply, then write the page."""

import argparse
import os
import posixpath
from collections.abc import Mapping
from contextlib import nullcontext, suppress

from ..corpus import storage
from ..corpus.inputs import is_hidden
from ..corpus.run_folder.folder import PARTS, RunFolder
from ..corpus.run_folder.reader import require_run
from ..review.apply import Revision, apply_decisions
from ..review.changes import write_run_changes
from ..review.context import Address, Shards
from ..review.page.render import known_pronouns, page_data, render
from ..review.pronouns import Pronouns
from ..review.sample import run_report
from ..schemas.errors import InputError
from ..schemas.messages import counted, notify
from ..schemas.run_folder import REPORT
from .review_flags import read_decisions, repeated_flags
from .terminal import command_line, show


def review(args: argparse.Namespace) -> None:
    folder = RunFolder(storage.normalised(args.folder))
    require_run(folder)
    page = folder.path(REPORT)
    if args.output is not None:
        page = args.output = _own_file("--output", args.output, (".html", ".htm"), folder)
    if args.changes is not None:
        args.changes = _own_file("--changes", args.changes, (".csv",), folder)
    files = read_decisions(args.decisions, folder.root)
    only_reads = not files and not args.reset and args.output is not None
    with nullcontext() if only_reads else folder.lock():
        shards = Shards(args.folder)
        inputs = [footer.input for footer in shards.footers.values()]
        if args.changes and any(storage.is_within(args.changes, path) for path in inputs):
            raise InputError(
                f"--changes would overwrite the input {args.changes}. Give a new name."
            )
        if files or args.reset:
            _tell_changes(apply_decisions(shards, files, args.reset))
            shards = Shards(args.folder)
        if args.changes:
            with storage.create(args.changes) as file:
                write_run_changes(file, shards)

        title = posixpath.basename(folder.root)
        report = run_report(shards, title, args.sample, args.seed, args.document or ())
        with storage.reading(page):
            earlier = page_data(storage.read_bytes(page)) if storage.is_file(page) else {}
        parser = args.spacy_model or _parser_of(shards)
        pronouns = Pronouns(parser, known_pronouns(earlier))
        flags = repeated_flags(args, "output changes sample seed document spacy_model")
        data = render(report, pronouns, command_line(["report", folder.root, *flags]), folder.root)
        with storage.create(page, folder.path(PARTS) if args.output is None else None) as file:
            file.write(data)
        if not only_reads:
            with suppress(OSError):
                os.rmdir(folder.path(PARTS))

    notify(*(f"warning: {text}" for text in (*report.warnings, pronouns.problem) if text))
    counts = report.counts
    dropped, decided = counts.edits_dropped.total(), counts.decisions
    show(
        f"{counted(counts.edits_applied, 'edit')} applied and {dropped:,} dropped"
        + (f", {decided:,} of them as a reviewer decided." if decided else "."),
        *filter(None, [report.sample, args.changes and f"The changes are in {args.changes}."]),
        f"To review them, open {page} in a browser.",
    )


def _parser_of(shards: Shards) -> str | None:
    """The run's own, unless that is a folder which this machine lacks."""
    name = shards.manifest.settings.get("spacy_model")
    return name if name and (os.path.isdir(name) or not os.path.dirname(name)) else None


def _own_file(flag: str, given: str, suffixes: tuple[str, ...], folder: RunFolder) -> str:
    path = storage.normalised(given)
    name = posixpath.basename(path)
    if not name.lower().endswith(suffixes):
        raise InputError(f"{flag} {given} has the wrong suffix. Give a name in {suffixes[0]}.")
    if storage.is_within(path, folder.root) and not is_hidden(name):
        raise InputError(
            f"{given} would be taken for a shard of the run. Give {flag} a file outside the "
            "folder, or a name that starts with _."
        )
    return path


def _tell_changes(revised: Mapping[Address, Revision]) -> None:
    reworded = sum(before.wording != after.wording for before, after in revised.values())
    shards = counted(len({address.shard for address in revised}), "shard")
    show(
        f"Rewrote {shards}, changing the text of {counted(reworded, 'line')}."
        if revised
        else "The shards were already as asked."
    )
