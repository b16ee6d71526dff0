"""A local worker process: an engine without Beam, which ends as soon as the launcher does.

It reads pickles from standard input: first its settings, then one list of excerpts after another.
It answers each list with the repaired lines, or with an error.
"""

import logging
import os
import pickle
import signal
import sys
import threading
import traceback
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, BinaryIO

from ..schemas.errors import PronounRepairError
from .garbage import collect_less

if TYPE_CHECKING:
    from ..engine.stages import Engine
    from ..schemas.cast import Cast
    from ..schemas.settings import Settings


def _listen(messages: "SimpleQueue[Any]") -> None:
    try:
        while True:
            messages.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _engine(settings: "Settings", cast: "Cast | None", tag: str) -> "Engine":
    from ..engine.pack import Pack
    from ..engine.stages import Engine

    if settings.device == "cuda":
        from ..transforms.gpu import shared_host

        return Engine(settings, cast, shared_host(tag))
    if Pack.open(settings).manifest.classifier == "linear" and not settings.spacy_model:
        # spaCy imports torch if it can, which would be most of this process's start and memory.
        modules: dict[str, Any] = sys.modules
        modules["torch"] = None
    return Engine(settings, cast)


def _serve(messages: "SimpleQueue[Any]", answers: BinaryIO) -> None:
    level, *recipe = messages.get()
    logging.basicConfig(level=level)
    engine = None
    while True:
        excerpts = messages.get()
        try:
            engine = engine or _engine(*recipe)
            answer = [line for lines in engine.repair(excerpts) for line in lines]
        except PronounRepairError as error:
            answer = error
        except Exception:
            answer = RuntimeError(traceback.format_exc())
        pickle.dump(answer, answers)
        answers.flush()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_less()
    # What a library prints must not mix with the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    messages: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=[messages], daemon=True).start()
    try:
        _serve(messages, answers)
    except BrokenPipeError:
        os._exit(0)


if __name__ == "__main__":
    main()
