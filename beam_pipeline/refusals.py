"""Finds the files to blame when a corpus is refused, so that `--watch` can go on without them."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa

from ..corpus.columns import check_columns
from ..engine.stages import Engine
from ..schemas.errors import InputError
from .judging import check_language
from .planning.scan import CorpusScan
from .planning.scan_cache import ScanCache

# By the name of an input, why it can't be taken.
Reasons = Mapping[str, str]


class RefusedError(InputError):
    """`blame` is called only by those who can use it, since it reads the files again."""

    def __init__(self, message: str, blame: Callable[[], Reasons]) -> None:
        super().__init__(message)
        self.blame = blame


@contextmanager
def blaming(blame: Callable[[], Reasons]) -> Iterator[None]:
    """Makes a refusal a RefusedError."""
    try:
        yield
    except InputError as error:
        raise RefusedError(str(error), blame) from error


def wrong_columns(
    names: Iterable[str], cache: ScanCache, named: Mapping[str, str], shards: Container[str]
) -> Reasons:
    """Where usable files differ, the columns with the most `shards` hold, or else the commonest."""
    reasons: dict[str, str] = {}
    # For each set of columns, a file that has it, and the names of all that do.
    kinds: list[tuple[dict[str, pa.Schema], list[str]]] = []
    schemas: dict[str, dict[str, pa.Schema]] = {}
    for name in names:
        try:
            file, schema = cache.open(name)
            if not file.rows:
                continue
            own = schemas[name] = {file.path: schema}
            cache.scan(file, check_columns(own, named))
        except InputError as error:
            reasons[name] = str(error)
            continue
        if alike := next((m for first, m in kinds if not _difference(first | own, named)), None):
            alike.append(name)
        else:
            kinds.append((own, [name]))
    kinds.sort(key=lambda kind: (-sum(name in shards for name in kind[1]), -len(kind[1])))
    for _, members in kinds[1:]:
        reasons |= {name: _difference(kinds[0][0] | schemas[name], named) for name in members}
    return reasons


def _difference(schemas: Mapping[str, pa.Schema], named: Mapping[str, str]) -> str:
    try:
        check_columns(schemas, named)
    except InputError as error:
        return str(error)
    return ""


def wrong_language(engine: Engine, corpus: CorpusScan) -> Reasons:
    reasons = {}
    for scan in corpus.scans:
        try:
            check_language(engine, replace(corpus, scans=[scan]))
        except InputError as error:
            reasons[scan.file.name] = str(error)
    return reasons
