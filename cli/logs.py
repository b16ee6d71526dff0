"""How much of the libraries' logging a user sees."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def beam_logs(verbose: bool) -> Iterator[None]:
    """Silences Beam, whose errors repeat what it raises, or shows all that happens."""
    root, beams = logging.getLogger(), logging.getLogger("apache_beam")
    before = root.level, beams.level
    root.setLevel(logging.INFO if verbose else logging.CRITICAL + 1)
    beams.setLevel(logging.INFO if verbose else logging.CRITICAL + 1)
    hook = threading.excepthook
    threading.excepthook = _log_thread_error
    try:
        yield
    finally:
        threading.excepthook = hook
        root.setLevel(before[0])
        beams.setLevel(before[1])


def _log_thread_error(failure: threading.ExceptHookArgs) -> None:
    # Beam's threads end this way whenever a worker hangs up.
    logging.getLogger(__name__).info("A thread failed.", exc_info=failure.exc_value)
