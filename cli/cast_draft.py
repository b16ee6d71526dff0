"""Carries out `pronoun-repair cast`."""

import argparse
import io
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path

import pyarrow as pa
import tomli_w

from ..corpus.writers import write_sheet
from ..engine.drafting import judging
from ..engine.drafting.draft import Draft
from ..engine.judges.chat.asker import Asker
from ..engine.judges.chat.batch import settle
from ..engine.judges.chat.cache import local_cache
from ..schemas.cast import CAST_VERSION, Drafted, cast_suffix, read_cast
from ..schemas.errors import InputError
from ..schemas.messages import counted, listed, notify
from ..schemas.settings import Settings
from ..subtitles.files import check_outputs, read, write
from .cast_inputs import read_inputs
from .format_flags import reading_from
from .judge_flags import JUDGE_CACHE, batch_files_from, cost, judge_settings, pending_summary
from .terminal import show

_SHOWN = 20
_HEADING = """\
# Drafted by `pronoun-repair cast`. Check each person, and fill in the blank pronouns that you know:
# he, she, they or it. `speaks`, `named` and `evidence` only inform you.
"""


def draft_cast(args: argparse.Namespace) -> None:
    output, suffix = args.output, cast_suffix(str(args.output))
    settings = Settings(**judge_settings(args))
    batch_files_from(args).check(settings)
    known = args.cast and read_cast(args.cast)
    paths, lines = read_inputs(args.inputs, reading_from(args))
    check_outputs([output], [*paths, *filter(None, [args.cast])])
    if output.exists() and output.stat().st_size and not (args.force or args.dry_run):
        raise InputError(
            f"{output} exists, and may hold your own work. Give a new name, with --cast {output} "
            "to draft only the people whom it lacks, or replace it with --force."
        )
    taken = list(islice(lines, args.limit))
    if next(lines, None):
        notify(f"note: Reading only the first {counted(args.limit, 'line')}. --limit reads more.")
    draft = Draft(taken, known, args.min_lines)
    if not draft.entries and known:
        show(f"{args.cast} has everyone who was found. Nothing was written.")
        return
    if not draft.entries:
        raise InputError(
            f"No names or speaker labels were found in {listed(args.inputs)}, so nothing was "
            "written. Give more text, or write the cast yourself."
        )
    entries = _judged(draft, args, settings) if settings.judge else draft.entries
    if entries is None:
        return
    show(*_table(entries))
    if args.dry_run:
        show("Dry run: nothing was written.")
        return
    data = _file(entries, draft.language.code, suffix)
    _keep_copy(output, data)
    write(output, data)
    blank = sum(entry.member.person is None for entry in entries)
    show(
        f"Wrote {output}, with pronouns for {len(entries) - blank:,} of {len(entries):,}. "
        f"Check it{', fill in the blanks that you know,' * bool(blank)} and give it to --cast."
    )


def _judged(draft: Draft, args: argparse.Namespace, settings: Settings) -> list[Drafted] | None:
    """None if the flags ask to stop before the judge has answered."""
    cache = local_cache(settings.judge_cache or str(args.output.parent / JUDGE_CACHE))
    requests = judging.requests(draft, settings)
    if pending := settle(requests.values(), cache, settings, batch_files_from(args), args.dry_run):
        show(*pending_summary(pending))
        return draft.entries if args.dry_run else None
    asker, entries = Asker(settings, cache), list(draft.entries)
    for place, answer in zip(requests, asker.answers([*requests.values()]), strict=True):
        entries[place] = judging.answered(entries[place], answer)
    if (usage := asker.take_usage()).requests:
        notify(f"Asked the judge: {cost(usage)}.")
    return entries


def _table(entries: Sequence[Drafted]) -> Iterator[str]:
    yield "speaks  named  pronouns  name"
    for member, speaks, named, evidence in entries[:_SHOWN]:
        row = f"{speaks:>6,} {named:>6,}  {member.person or '?':<8}  {member.in_both_languages}"
        yield f"{row}  ({evidence})" if evidence else row
    if rest := entries[_SHOWN:]:
        yield f"and {len(rest):,} more"


def _file(entries: Sequence[Drafted], language: str, suffix: str) -> bytes:
    people = [
        {
            "en": list(member.en),
            language: list(member.ja),
            "pronouns": member.person or "",
            "speaks": speaks,
            "named": named,
            "evidence": evidence,
        }
        for member, speaks, named, evidence in entries
    ]
    if suffix == ".toml":
        tables = (f"\n[[people]]\n{tomli_w.dumps(_with_lone_names(p))}" for p in people)
        return "".join([_HEADING, f"version = {CAST_VERSION}\n", *tables]).encode()
    rows = [{k: "|".join(v) if isinstance(v, list) else v for k, v in p.items()} for p in people]
    batch, sheet = pa.RecordBatch.from_pylist(rows), io.BytesIO()
    write_sheet(sheet, "," if suffix == ".csv" else "\t", batch.schema.names, [batch])
    return sheet.getvalue()


def _with_lone_names(person: dict[str, object]) -> dict[str, object]:
    """Only several names need a list."""
    return {k: "".join(v) if isinstance(v, list) and len(v) < 2 else v for k, v in person.items()}


def _keep_copy(output: Path, new: bytes) -> None:
    if output.exists() and (old := read(output)) not in (new, b""):
        copies = (output.with_name(f"{output.name}.{number}.bak") for number in count(1))
        write(copy := next(path for path in copies if not path.exists()), old)
        notify(f"The earlier {output} is kept as {copy}.")
