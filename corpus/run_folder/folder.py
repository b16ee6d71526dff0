"""The run folder: its shards, parts and descriptions."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from ...schemas.errors import InputError
from ...schemas.files import SCRATCH_SUFFIX
from ...schemas.messages import listed
from ...schemas.run_folder import FOOTER_KEY, JUDGE_CACHE, MANIFEST, STATS, Footer, Manifest, Stats
from .. import storage
from ..inputs import is_hidden
from .checksum import has_checksum
from .lease import BusyError, lease
from .parts import PART_SCHEMA

PARTS = "_parts"
INDEX = "_index"
_LOCK = "_lock"
# How many go to a store at once.
_REQUESTS = 10
_PARQUET_ERRORS = (OSError, ValueError, pa.ArrowException)

T = TypeVar("T")


@dataclass(frozen=True)
class RunFolder:
    root: str

    def path(self, *names: str) -> str:
        return storage.join(self.root, *names)

    def create(self, name: str) -> AbstractContextManager[BinaryIO]:
        return storage.create(self.path(name), self.path(PARTS))

    def write(self, name: str, data: bytes) -> None:
        with self.create(name) as file:
            file.write(data)

    def delete(self, name: str) -> None:
        storage.delete(self.path(name))

    def has(self, name: str) -> bool:
        return storage.is_file(self.path(name))

    def stats(self) -> Stats:
        return Stats.from_bytes(storage.read_bytes(self.path(STATS)), self.path(STATS))

    def manifest(self) -> Manifest:
        return Manifest.from_bytes(storage.read_bytes(self.path(MANIFEST)), self.path(MANIFEST))

    def has_part(self, name: str) -> bool:
        return self.has(storage.join(PARTS, name))

    def part_names(self, fingerprint: str = "") -> list[str]:
        names = storage.names_under(self.path(PARTS, fingerprint))
        return [storage.join(fingerprint, name) for name in names]

    def write_part(self, name: str, rows: pa.Table) -> None:
        buffer = pa.BufferOutputStream()
        pq.write_table(
            rows, buffer, use_dictionary=False, write_statistics=False, write_page_checksum=True
        )
        storage.put(self.path(PARTS, name), buffer.getvalue().to_pybytes(), self.path(PARTS))

    def read_parts(self, names: Iterable[str]) -> Iterator[pa.Table]:
        """In order. From a store they come several at a time, since each takes a while."""
        if storage.is_local(self.root):
            yield from map(self.read_part, names)
            return
        names = iter(names)
        with ThreadPoolExecutor(_REQUESTS) as pool:
            while some := list(islice(names, 8 * _REQUESTS)):
                yield from pool.map(self.read_part, some)

    def read_part(self, name: str) -> pa.Table:
        path = self.path(PARTS, name)
        with storage.reading(path):
            data = storage.read_bytes(path)
        try:
            part = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
            return part.read(use_threads=False).cast(PART_SCHEMA)
        except (OSError, ValueError) as error:
            storage.delete(path)
            raise InputError(
                f"{path} was damaged and has been removed. Run the same command again."
            ) from error

    def shard_names(self) -> list[str]:
        return sorted(name for name in storage.names_under(self.root) if not is_hidden(name))

    def footer(self, name: str) -> Footer | None:
        found = self._footer(name)
        return found if isinstance(found, Footer) else None

    def footers(self, known: Mapping[str, Footer] | None = None) -> dict[str, Footer]:
        """Of every shard in the folder, by name. Those that are `known` are not read again."""
        names, known = self.shard_names(), known or {}
        found = {**known, **self._visible([name for name in names if name not in known])}
        return _only_footers({name: found[name] for name in names})

    def damaged(self, footers: Mapping[str, Footer]) -> list[str]:
        """Those of these shards that fail their checksum. It reads only those that may have."""
        shards = self.manifest().shards if self.has(MANIFEST) else {}

        def is_intact(name: str) -> bool:
            path, footer = self.path(name), footers[name]
            known = shards[name].intact_version if name in shards else None
            if known and known == storage.version(path):
                return True
            if footer.checksum is None:
                return footer.format_version == 1 and _pages_are_intact(path)
            return has_checksum(path, footer.checksum)

        with storage.reading(self.root):
            return [name for name, intact in self._each(is_intact, footers).items() if not intact]

    def versions(self, names: Iterable[str]) -> dict[str, str | None]:
        return self._each(lambda name: storage.version(self.path(name)), names)

    def check(self, shard_names: Collection[str]) -> dict[str, Footer]:
        """Refuses a folder that holds anything but a run. Returns the same as `footers`."""
        if storage.is_file(self.root):
            raise InputError(f"The output {self.root} is a file. Give --output a folder.")
        with storage.reading(self.root):
            names = storage.names_under(self.root)
            visible, others = {}, [name for name in names if not _is_debris(name)]
            if self._is_run(names):
                visible = self._visible(names)
                # A shard that has been damaged since is simply written again.
                others = [
                    name
                    for name, found in visible.items()
                    if found is None or (isinstance(found, Exception) and name not in shard_names)
                ]
        if others:
            raise InputError(
                f"The output folder {self.root} holds files that no run wrote: "
                f"{listed(sorted(others))}. Move them away, or give --output a new folder."
            )
        return _only_footers(visible)

    @contextmanager
    def lock(self) -> Iterator[Callable[[], None]]:
        """Keeps a second run out. Gives a function that fails if a lease has been lost since."""
        confirm = None
        with ExitStack() as stack:
            with storage.writing(self.root):
                try:
                    if storage.is_local(self.root):
                        os.makedirs(self.root, exist_ok=True)
                        stack.enter_context(FileLock(self.path(_LOCK), blocking=False))
                    else:
                        confirm = stack.enter_context(lease(self.path(_LOCK)))
                except (Timeout, BusyError):
                    raise InputError(
                        f"Another run is writing to {self.root}. "
                        "Wait for it, or use another folder."
                    ) from None
            yield confirm or (lambda: None)

    def _is_run(self, names: list[str]) -> bool:
        if MANIFEST in names:
            self.manifest()
            return True
        first = min((name for name in names if not is_hidden(name)), default=None)
        return first is not None and isinstance(self._footer(first), Footer)

    def _visible(self, names: list[str]) -> dict[str, Footer | Exception | None]:
        return self._each(self._footer, sorted(name for name in names if not is_hidden(name)))

    def _each(self, function: Callable[[str], T], names: Iterable[str]) -> dict[str, T]:
        names = list(names)
        if storage.is_local(self.root):
            return {name: function(name) for name in names}
        with ThreadPoolExecutor(_REQUESTS) as pool:
            return dict(zip(names, pool.map(function, names), strict=True))

    def _footer(self, name: str) -> Footer | Exception | None:
        """None for what no run wrote, and the error for a file that can't be opened."""
        if storage.is_local(self.root) and not self.has(name):
            return None
        with storage.open_file(self.path(name)) as file:
            try:
                stored = (pq.read_metadata(file).metadata or {}).get(FOOTER_KEY)
                return None if stored is None else Footer.from_bytes(stored, self.path(name))
            except _PARQUET_ERRORS as error:
                if getattr(error, "errno", None):
                    raise
                return error


def _pages_are_intact(path: str) -> bool:
    """The best check there is for a shard of format version 1."""
    with storage.open_file(path) as file:
        try:
            for _ in pq.ParquetFile(file, page_checksum_verification=True).iter_batches():
                pass
        except _PARQUET_ERRORS as error:
            if getattr(error, "errno", None):
                raise
            return False
    return True


def _only_footers(found: Mapping[str, Footer | Exception | None]) -> dict[str, Footer]:
    return {name: footer for name, footer in found.items() if isinstance(footer, Footer)}


def _is_debris(name: str) -> bool:
    """What a run leaves when it is killed before it has written its manifest."""
    if name.startswith(f"{JUDGE_CACHE}/"):
        return True
    return name == _LOCK or (name.startswith(f"{PARTS}/") and name.endswith(SCRATCH_SUFFIX))
