"""Keeps a language model's answers by their request's key, and a record of what they cost."""

import json
import os
import threading
import uuid
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Protocol

from filelock import FileLock

from ....schemas.errors import InputError
from ....schemas.files import atomic_file
from ....schemas.messages import cause
from ....schemas.usage import Usage
from .request import A, BadAnswer, Request

# The format's version is a folder's name, so that several releases can share one cache.
_ANSWERS, _USAGE = "v1/answers", "v1/usage"
_MOST_IN_MEMORY = 100_000


class Store(Protocol):
    """Small files by relative path."""

    def read(self, name: str) -> bytes | None: ...

    def write(self, name: str, data: bytes) -> None: ...

    def names(self, folder: str) -> list[str]:
        """The paths, from the store's root, of all files below `folder`."""
        ...

    def lock(self, name: str) -> AbstractContextManager[object]:
        """Keeps others from making this file meanwhile, as far as the store can."""
        ...


class MemoryStore:
    """Forgets its oldest files, so that an endless stream can use it."""

    def __init__(self) -> None:
        self._files: OrderedDict[str, bytes] = OrderedDict()

    def read(self, name: str) -> bytes | None:
        return self._files.get(name)

    def write(self, name: str, data: bytes) -> None:
        self._files[name] = data
        if len(self._files) > _MOST_IN_MEMORY:
            self._files.popitem(last=False)

    def names(self, folder: str) -> list[str]:
        return [name for name in list(self._files) if name.startswith(f"{folder}/")]

    def lock(self, name: str) -> AbstractContextManager[object]:
        return nullcontext()


class FolderStore:
    def __init__(self, root: str) -> None:
        self._root = Path(root)

    def read(self, name: str) -> bytes | None:
        with self._using(), suppress(FileNotFoundError):
            return (self._root / name).read_bytes()
        return None

    def write(self, name: str, data: bytes) -> None:
        with self._using(), atomic_file(self._root / name) as file:
            file.write(data)

    def names(self, folder: str) -> list[str]:
        paths = (self._root / folder).rglob("*.json")
        return [path.relative_to(self._root).as_posix() for path in paths]

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        lock = FileLock(path := f"{self._root / name}.lock")
        with self._using():
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
        # Whoever comes later finds the file itself.
        with suppress(OSError):
            os.unlink(path)

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Can't keep the judge's answers in {self._root}: {cause(error)}. "
                "Check its permissions and the free space, or give another --judge-cache."
            ) from error


class AnswerCache:
    """All workers of one command have the same `run_id`, under which they record their usage."""

    def __init__(self, store: Store, run_id: str | None = None) -> None:
        self._store = store
        self._run = f"{_USAGE}/{run_id or uuid.uuid4().hex}"
        self._recorded: dict[str, Usage] = {}
        self._reading = threading.Lock()

    def get(self, request: Request[A]) -> A | None:
        """None also for a damaged file, so that its request is asked again."""
        data = self._store.read(_name(request))
        with suppress(BadAnswer):
            return None if data is None else request.parse(data)
        return None

    def put(self, request: Request[A], answer: A) -> None:
        self._store.write(_name(request), answer.model_dump_json().encode())

    def lock(self, request: Request[A]) -> AbstractContextManager[object]:
        return self._store.lock(_name(request))

    def record(self, usage: Usage) -> None:
        if usage.requests:
            name = f"{self._run}/{uuid.uuid4().hex}.json"
            self._store.write(name, json.dumps(asdict(usage)).encode())

    def usage(self, all_runs: bool = False) -> Usage:
        """What has been recorded for this command, or for every one that used the store."""
        names = self._store.names(_USAGE if all_runs else self._run)
        with self._reading:
            for name in set(names) - self._recorded.keys():
                with suppress(ValueError, TypeError):
                    self._recorded[name] = Usage(**json.loads(self._store.read(name) or ""))
            return Usage.total(self._recorded.get(name, Usage()) for name in names)


def local_cache(folder: str | None, run_id: str | None = None) -> AnswerCache:
    """Without a folder, in memory."""
    if folder and "://" in folder:
        raise InputError(
            f"judge_cache is {folder}. Give a local folder: only pipelines take a URL."
        )
    return AnswerCache(FolderStore(folder) if folder else MemoryStore(), run_id)


def _name(request: Request[A]) -> str:
    return f"{_ANSWERS}/{request.key[:2]}/{request.key}.json"
