"""What a pipeline's command logs, as text or as JSON lines."""

import argparse
import json
import logging
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from ..schemas.errors import PronounRepairError
from ..schemas.messages import NOTICES

_Handler = Callable[[argparse.Namespace], int]


def add_log_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--verbose", action="store_true", help="show Beam's logs")
    parser.add_argument(
        "--log-format",
        choices=["text", "json"],
        default="text",
        help="json writes all that the command says to standard error, one object a line",
    )


def logged(handler: _Handler) -> _Handler:
    """A command's handler, which logs as the flags of `add_log_flags` ask."""

    def run(args: argparse.Namespace) -> int:
        with beam_logs(args.verbose):
            if args.log_format == "text":
                return handler(args)
            with _json_logs():
                try:
                    return handler(args)
                except PronounRepairError as error:
                    log_event("error", str(error), "ERROR")
                    return 1
                except KeyboardInterrupt:
                    log_event("interrupted", "Interrupted.", "WARNING")
                    return 130

    return run


def log_event(event: str, message: str, severity: str = "INFO", **fields: Any) -> None:
    """Writes one JSON line. Cloud Logging knows the names `time`, `severity` and `message`."""
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    entry = {"time": time, "severity": severity, "event": event, "message": message, **fields}
    # One write, since threads share the stream.
    sys.stderr.write(json.dumps(entry) + "\n")
    sys.stderr.flush()


class _JsonHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        message = self.format(record)
        if record.name != NOTICES.name:
            log_event("log", message, record.levelname, logger=record.name)
        elif kind := re.match("(error|warning): ", message, re.IGNORECASE):
            log_event("notice", message[kind.end() :], kind[1].upper())
        else:
            log_event("notice", message)


@contextmanager
def _json_logs() -> Iterator[None]:
    loggers = logging.getLogger(), NOTICES
    before = [logger.handlers for logger in loggers]
    for logger in loggers:
        logger.handlers = [_JsonHandler()]
    try:
        yield
    finally:
        for logger, handlers in zip(loggers, before, strict=True):
            logger.handlers = handlers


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
