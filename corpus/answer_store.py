"""Keeps a judge's answers wherever a run folder can be."""

from contextlib import AbstractContextManager, nullcontext

from ..engine.judges.chat.cache import AnswerCache, local_cache
from . import storage


def open_cache(folder: str | None, run_id: str | None = None) -> AnswerCache:
    """`folder` is a path or a URL. Without one, the cache is in memory."""
    if folder is None or storage.is_local(folder):
        return local_cache(folder, run_id)
    return AnswerCache(_RemoteStore(storage.normalised(folder)), run_id)


class _RemoteStore:
    def __init__(self, root: str) -> None:
        self._root = root

    def read(self, name: str) -> bytes | None:
        with storage.reading(path := storage.join(self._root, name)):
            return storage.read_bytes(path) if storage.is_file(path) else None

    def write(self, name: str, data: bytes) -> None:
        with storage.writing(path := storage.join(self._root, name)):
            storage.put(path, data)

    def names(self, folder: str) -> list[str]:
        with storage.reading(path := storage.join(self._root, folder)):
            return [f"{folder}/{name}" for name in storage.names_under(path)]

    def lock(self, name: str) -> AbstractContextManager[object]:
        return nullcontext()
