"""Scans every input for its columns and documents, before a run writes or loads anything."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pyarrow as pa

from ...corpus.columns import check_columns, require_texts
from ...corpus.formats.reader import with_common_columns
from ...corpus.rows import InputFile, UnreadableError
from ...corpus.seq import FILE_ORDER, SeqClues
from ...schemas.columns import Columns
from ...schemas.errors import InputError
from ...schemas.run_folder import DocScope, Failure
from .file_scan import FileScan, in_notation
from .layout import Layout, lay_out
from .scan_cache import ScanCache

T = TypeVar("T")

_THREADS = 4


@dataclass(frozen=True)
class CorpusScan:
    """The inputs that can be read, in file order, and how their documents lie."""

    columns: Columns
    schema: pa.Schema
    scans: list[FileScan]
    layout: Layout
    failures: list[Failure]

    @property
    def scattered_lines(self) -> dict[str, int]:
        """By name, for the files that have any."""
        return {
            scan.file.name: lines
            for scan, file in zip(self.scans, self.layout.files, strict=True)
            if (lines := scan.file.rows - int(np.diff(file.stretches).sum()))
        }


def scan_corpus(
    names: Iterable[str],
    cache: ScanCache,
    named: Mapping[str, str],
    scope: DocScope,
    limit: int | None,
) -> CorpusScan:
    """Checks the columns of every file, then scans the rows that are within the limit."""
    failures: list[Failure] = []
    with ThreadPoolExecutor(_THREADS) as pool:
        opened = {name: pool.submit(cache.open, name) for name in names}
        own = _results(opened, failures)
        footers = _with_common_columns(own)
        # Writers often give a file without rows other types, or no columns at all.
        telling = [footer for footer in footers if footer[0].rows] or sorted(
            footers, key=lambda footer: -len(footer[1])
        )[:1]
        columns = check_columns({file.path: schema for file, schema in telling}, named)
        for file, schema in own:
            if file.rows and file.text and file.text.shape:
                require_texts(file.path, schema, columns)
        files = _first_rows([file for file, _ in footers], limit)
        scans = _results({f.name: pool.submit(cache.scan, f, columns) for f in files}, failures)
    scans, layout = _ordered(scans, columns, scope == "global" and columns.doc_id is not None)
    return CorpusScan(columns, telling[0][1], scans, layout, failures)


def _with_common_columns(
    opened: Sequence[tuple[InputFile, pa.Schema]],
) -> list[tuple[InputFile, pa.Schema]]:
    texts = iter(with_common_columns([file.text for file, _ in opened if file.text]))
    files = [replace(file, text=next(texts)) if file.text else file for file, _ in opened]
    return [
        (file, file.text.schema if file.text else schema)
        for file, (_, schema) in zip(files, opened, strict=True)
    ]


def _ordered(
    scans: Sequence[FileScan], columns: Columns, ids_are_global: bool
) -> tuple[list[FileScan], Layout]:
    """Settles how each file's seq is read, which the other files may show."""
    clues = SeqClues.total(scan.clues for scan in scans)
    scans = [in_notation(scan, columns, scan.clues.notation(clues)) for scan in scans]
    layout = lay_out(scans, ids_are_global)
    # Sorting would interleave the episodes of a file whose seq starts again with each.
    restarting = [
        index
        for index, scan in enumerate(scans)
        if scan.only_restarts and not layout.files[index].sharers
    ]
    for index in restarting:
        row = scans[index].first_step_back
        scans[index] = replace(in_notation(scans[index], columns, FILE_ORDER), restart_row=row)
    return scans, lay_out(scans, ids_are_global) if restarting else layout


def failure_lines(failures: Sequence[Failure], most: int = 10) -> list[str]:
    errors = list(dict.fromkeys(failure.error for failure in failures))
    return errors[:most] + [f"... and {len(errors) - most:,} more."] * (len(errors) > most)


def _results(futures: Mapping[str, Future[T]], failures: list[Failure]) -> list[T]:
    """Adds the unreadable files to `failures`, and refuses the run if no other is left."""
    results = []
    try:
        for name, future in futures.items():
            try:
                results.append(future.result())
            except UnreadableError as error:
                failures.append(Failure(file=name, error=str(error)))
    finally:
        # After Ctrl-C, the pool must not wait for the rest.
        for future in futures.values():
            future.cancel()
    if not results:
        raise InputError("\n".join(failure_lines(failures)))
    return results


def _first_rows(files: Sequence[InputFile], limit: int | None) -> list[InputFile]:
    if limit is None:
        return list(files)
    taken = []
    for file in files:
        if limit > 0:
            taken.append(replace(file, rows=min(file.rows, limit)))
            limit -= file.rows
    return taken
