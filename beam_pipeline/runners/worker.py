"""What runs in each process of a WorkerPool. It does not import Beam."""

import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from ...schemas.records import Excerpt, RepairedLine
from .machine import collect_less

if TYPE_CHECKING:
    from ...engine.stages import Engine

_pickled_spec = b""


def start(pickled_spec: bytes, threads: int, log_level: int) -> None:
    """The EngineSpec stays pickled for now: libraries read the thread count when imported."""
    global _pickled_spec
    _pickled_spec = pickled_spec
    # Ctrl-C is for the launcher, which ends its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for name in "OMP_NUM_THREADS", "RAYON_NUM_THREADS":
        os.environ.setdefault(name, str(threads))
    logging.basicConfig(level=log_level)
    collect_less()
    threading.Thread(target=_end_with_launcher, daemon=True).start()


def repair(excerpts: Sequence[Excerpt]) -> list[RepairedLine]:
    return [line for lines in _engine().repair(excerpts) for line in lines]


@cache
def _engine() -> "Engine":
    from ...engine.packs.pack import Pack

    spec = pickle.loads(_pickled_spec)
    settings = spec.settings
    if not (settings.judge or settings.spacy_model or Pack.open(settings).encoders):
        # spaCy imports torch if it can, which would be most of this process's start and memory.
        modules: dict[str, Any] = sys.modules
        modules["torch"] = None
    return spec.load()


def _end_with_launcher() -> None:
    if launcher := multiprocessing.parent_process():
        launcher.join()
        os._exit(0)
