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
    is_terminal = sys.stderr.isatty()
    began = time.monotonic()
    ended = threading.Event()
    style = {"unit": " lines", "initial": resumed, "total": total}
    bar = tqdm(
        **style, bar_format="{bar:20} " + _FORMAT, smoothing=0, leave=False, disable=not is_terminal
    )

    def report(done: int) -> None:
        if is_terminal:
            bar.n = done
            bar.refresh()
        else:
            elapsed = time.monotonic() - began
            line = tqdm.format_meter(done, elapsed=elapsed, bar_format=_FORMAT, **style)
            print(line.strip(), file=sys.stderr, flush=True)

    def watch() -> None:
        done, cost = resumed, 0.0
        # Listing many parts is slow, and should not take time from the work.
        while not ended.wait(max(_TERMINAL_SECONDS if is_terminal else _LOG_SECONDS, 20 * cost)):
            start = time.monotonic()
            with suppress(OSError):
                done = min(max(done, count()), total)
            cost = time.monotonic() - start
            report(done)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
        bar.close()
    if not is_terminal:
        report(total)
