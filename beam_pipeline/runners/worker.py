"""What runs in each process of a WorkerPool. It does not import Beam."""

import logging
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from ...engine.packs.spacy_model import claim_spacy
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
    claim_spacy()
    threading.Thread(target=_end_with_launcher, daemon=True).start()


def repair(excerpts: Sequence[Excerpt]) -> list[RepairedLine]:
    return [line for lines in _engine().repair(excerpts) for line in lines]


@cache
def _engine() -> "Engine":
    return pickle.loads(_pickled_spec).load()


def _end_with_launcher() -> None:
    if launcher := multiprocessing.parent_process():
        launcher.join()
        os._exit(0)
