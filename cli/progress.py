"""Shows a run's progress, read off the parts that have appeared, so that it suits any runner."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tqdm import tqdm

_TERMINAL_SECONDS = 1
_LOG_SECONDS = 30
_FORMAT = "{percentage:3.0f}% {n:,}/{total:,} lines, {rate_noinv_fmt}, {remaining} left"


@contextmanager
def progress(count: Callable[[], int], resumed: int, total: int) -> Iterator[None]:
    """`count` gives the lines done. A terminal gets a bar, and a log a line now and then."""
    if not sys.stderr.isatty():
        with logged_progress(count, resumed, total, _print_line):
            yield
        return
    style = {"unit": " lines", "initial": resumed, "total": total}
    with tqdm(**style, bar_format="{bar:20} " + _FORMAT, smoothing=0, leave=False) as bar:

        def report(done: int) -> None:
            bar.n = done
            bar.refresh()

        with _polled(count, resumed, total, report, _TERMINAL_SECONDS):
            yield


@contextmanager
def logged_progress(
    count: Callable[[], int], resumed: int, total: int, log: Callable[[str, int], None]
) -> Iterator[None]:
    """Gives `log` a line of text and the lines done, now and then and at the end."""
    began = time.monotonic()

    def report(done: int) -> None:
        elapsed = time.monotonic() - began
        line = tqdm.format_meter(
            done, total, elapsed, unit=" lines", bar_format=_FORMAT, initial=resumed
        )
        log(line.strip(), done)

    with _polled(count, resumed, total, report, _LOG_SECONDS):
        yield
    report(total)


def _print_line(line: str, _: int) -> None:
    print(line, file=sys.stderr, flush=True)


@contextmanager
def _polled(
    count: Callable[[], int], resumed: int, total: int, report: Callable[[int], None], every: float
) -> Iterator[None]:
    ended = threading.Event()

    def poll() -> None:
        done, cost = resumed, 0.0
        # Listing many parts is slow, and should not take time from the work.
        while not ended.wait(max(every, 20 * cost)):
            start = time.monotonic()
            with suppress(OSError):
                done = min(max(done, count()), total)
            cost = time.monotonic() - start
            report(done)

    poller = threading.Thread(target=poll, daemon=True)
    poller.start()
    try:
        yield
    finally:
        ended.set()
        poller.join()
