"""A lock for object stores, which have none: a file that its holder keeps rewriting.

Whether a holder lives is seen by watching the file, so no clocks need agree. Every write is
conditional, so a holder that stalled and was replaced leaves its successor's file alone.
"""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count

from ...schemas.errors import PronounRepairError
from .. import storage

_RENEW_SECONDS = 5.0
_MISSED_RENEWALS = 3
_POLLS_PER_RENEWAL = 10


class BusyError(Exception):
    """Another process holds the lease."""


class LeaseLostError(PronounRepairError):
    """Another process has taken the lease from this one."""


@contextmanager
def lease(path: str) -> Iterator[Callable[[], None]]:
    """Gives a function that raises LeaseLostError unless the lease is still held."""
    token = uuid.uuid4().hex.encode()

    def is_ours(content: bytes | None) -> bool:
        return content is not None and content.startswith(token)

    def confirm() -> None:
        with storage.reading(path):
            if not is_ours(_read(path)):
                raise LeaseLostError(
                    f"Another run has taken the lock {path}, while this one stood still. "
                    "That run will finish the work."
                )

    abandoned = _outwait(path)
    storage.replace_if(path, lambda content: content == abandoned, token)
    # In a store that ignores conditions, this lets all but one of several takers see their loss.
    time.sleep(_RENEW_SECONDS / _POLLS_PER_RENEWAL)
    if not is_ours(_read(path)):
        raise BusyError
    released = threading.Event()

    def renew() -> None:
        for number in count():
            if released.wait(_RENEW_SECONDS):
                return
            with suppress(PronounRepairError):
                storage.replace_if(path, is_ours, b"%s %d" % (token, number))

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield confirm
    finally:
        released.set()
        renewer.join()
        with suppress(PronounRepairError):
            storage.replace_if(path, is_ours, None)


def _outwait(path: str) -> bytes | None:
    """Returns once the lease is free, or with the file's content once its holder has died."""
    first = latest = _read(path)
    for _ in range(_MISSED_RENEWALS * _POLLS_PER_RENEWAL):
        if latest is None:
            break
        time.sleep(_RENEW_SECONDS / _POLLS_PER_RENEWAL)
        if (latest := _read(path)) not in (first, None):
            raise BusyError
    return latest


def _read(path: str) -> bytes | None:
    with suppress(FileNotFoundError):
        return storage.read_bytes(path)
    return None
