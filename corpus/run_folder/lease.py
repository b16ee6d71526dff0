"""A lock for object stores, which have none: a file that its holder keeps rewriting.

Whether a holder lives is seen by watching the file, so no clocks need agree. Two runs that begin
at the same instant may both get it.
"""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from ...schemas.errors import PronounRepairError
from .. import storage

_RENEW_SECONDS = 5.0
_MISSED_RENEWALS = 3
_POLLS_PER_RENEWAL = 10


class BusyError(Exception):
    """Another process holds the lease."""


@contextmanager
def lease(path: str) -> Iterator[None]:
    _outwait(path)
    token = uuid.uuid4().hex.encode()
    storage.put(path, token)
    time.sleep(_RENEW_SECONDS / _POLLS_PER_RENEWAL)
    if _read(path) != token:
        raise BusyError
    released = threading.Event()

    def renew() -> None:
        for number in count():
            if released.wait(_RENEW_SECONDS):
                return
            with suppress(PronounRepairError):
                storage.put(path, b"%s %d" % (token, number))

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        released.set()
        renewer.join()
        with suppress(PronounRepairError):
            storage.delete(path)


def _outwait(path: str) -> None:
    """Returns once the lease is free, or its holder has died."""
    first = latest = _read(path)
    for _ in range(_MISSED_RENEWALS * _POLLS_PER_RENEWAL):
        if latest is None:
            return
        if latest != first:
            raise BusyError
        time.sleep(_RENEW_SECONDS / _POLLS_PER_RENEWAL)
        latest = _read(path)


def _read(path: str) -> bytes | None:
    try:
        return storage.read_bytes(path) if storage.is_file(path) else None
    except FileNotFoundError:
        return None
