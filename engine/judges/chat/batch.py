"""Asks through the files of OpenAI's Batch API, which `vllm run-batch` also reads and writes."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import count, takewhile
from pathlib import Path
from typing import Any, BinaryIO

from ....schemas.errors import InputError, JudgeError
from ....schemas.files import atomic_file
from ....schemas.messages import cause, counted, listed, notify
from ....schemas.settings import Settings
from ....schemas.usage import Usage
from .asker import NO_SERVER, destination
from .cache import AnswerCache
from .request import A, BadAnswer, Request

# The Batch API's limits on one file.
MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000
_NAMED = 10


@dataclass(frozen=True)
class BatchFiles:
    """Where to write the requests that have no answer, and which results to read."""

    requests: str | None = None
    answers: Sequence[str] = ()

    def check(self, settings: Settings) -> None:
        if self != BatchFiles() and not settings.judge:
            raise InputError("Batch files are for a language model. Name one with --judge MODEL.")


@dataclass
class Pending:
    """The requests that still have no answer."""

    estimate: Usage = field(default_factory=Usage)
    # The first few, each with the reason.
    named: list[str] = field(default_factory=list)
    # How many others have one.
    answered: int = 0
    written: list[Path] = field(default_factory=list)

    def error(self) -> JudgeError:
        number = self.estimate.requests
        rest = [f"  and {number - len(self.named):,} more"] * (number > len(self.named))
        headline = f"No answer for {number:,} of {counted(number + self.answered, 'request')}:"
        cure = (
            "The other answers are kept. Write just these requests with --judge-requests FILE, "
            "ask a server for them with --judge-url, or pass over them with "
            "--judge-skip-unanswered."
        )
        return JudgeError("\n".join([headline, *self.named, *rest, cure]))


def settle(
    requests: Iterable[Request[A]],
    cache: AnswerCache,
    settings: Settings,
    files: BatchFiles,
    dry_run: bool = False,
) -> Pending | None:
    """Does what the flags ask before a repair. Returns what is pending if the command stops here.

    Raises JudgeError if answers are missing that there is no server to ask for.
    """
    if files != BatchFiles() or dry_run or settings.judge_url is None:
        pending = _exchange(requests, cache, files, dry_run)
        missing = pending.estimate.requests
        if dry_run or (files.requests is not None and (missing or not files.answers)):
            return pending
        if missing and settings.judge_url is None:
            if not files.answers and not pending.answered:
                raise InputError(NO_SERVER)
            if not settings.judge_skip_unanswered:
                raise pending.error()
    if settings.judge_url is not None:
        notify(destination(settings))
    return None


def _exchange(
    requests: Iterable[Request[A]], cache: AnswerCache, files: BatchFiles, dry_run: bool
) -> Pending:
    """Moves the valid results into the cache, and writes the requests that are left.

    A dry run only counts.
    """
    results = _read_results(files.answers)
    total, pending, paid = len(results), Pending(), Usage()
    with ExitStack() as stack:
        writer = None
        if files.requests is not None and not dry_run:
            writer = _Writer(Path(files.requests), stack, pending.written)
        for request in requests:
            own = results.pop(request.key, [])
            try:
                if not cache.get(request):
                    answer, usage = _first_valid(request, own)
                    if not dry_run:
                        cache.put(request, answer)
                        paid += usage
                pending.answered += 1
            except BadAnswer as bad:
                pending.estimate += request.estimate
                if len(pending.named) < _NAMED:
                    pending.named.append(f"  {request.key}, {request.about}: {bad}")
                if writer:
                    writer.write(request)
    if writer:
        writer.remove_surplus()
    cache.record(paid)
    if results and pending.estimate.requests:
        notify(
            f"{len(results):,} of the {counted(total, 'result')} in {listed(files.answers)} answer "
            "none of these requests. The input, --judge, --judge-option and --cast must be as they "
            "were when the requests were written."
        )
    return pending


def _first_valid(request: Request[A], results: Sequence[dict[str, Any]]) -> tuple[A, Usage]:
    problem = BadAnswer("not answered")
    for result in results:
        response = result.get("response")
        response = response if isinstance(response, dict) else {}
        # Early releases of vLLM give the body as the response itself.
        body, status = response.get("body", response), response.get("status_code", 200)
        try:
            if result.get("error") or status != 200:
                said = json.dumps(result.get("error") or body, ensure_ascii=False)
                raise BadAnswer(f"it failed ({said[:200]})")
            return request.read(body), request.usage(body)
        except BadAnswer as bad:
            problem = bad
    raise problem


def _read_results(paths: Sequence[str]) -> dict[str, list[dict[str, Any]]]:
    results: dict[str, list[dict[str, Any]]] = {}
    for path in paths:
        for result in _results_in(path):
            results.setdefault(result["custom_id"], []).append(result)
    return results


def _results_in(path: str) -> Iterator[dict[str, Any]]:
    """A damaged line costs only its own answer, as after a download that broke off."""
    cure = "Give --judge-answers the batch's output file."
    try:
        text = Path(path).read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} can't be read: {cause(error)}. {cure}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. {cure}") from error
    lines = {n: line for n, line in enumerate(text.split("\n"), 1) if line.strip()}
    damaged = []
    for number, line in lines.items():
        result = _batch_line(line.lstrip("\ufeff"))
        if result is None:
            damaged.append(str(number))
        elif "body" in result and "response" not in result:
            raise InputError(f"{path} holds requests, and not their results. {cure}")
        else:
            yield result
    if lines and len(damaged) == len(lines):
        raise InputError(f"{path} is not JSON Lines with a custom_id in each line. {cure}")
    if damaged:
        notify(f"Warning: {path} is damaged in line {listed(damaged)}, which is passed over.")


def _batch_line(line: str | bytes) -> dict[str, Any] | None:
    try:
        found = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) and isinstance(found.get("custom_id"), str) else None


class _Writer:
    """Fills `name.jsonl`, then `name.2.jsonl` and so on. They appear when `stack` closes."""

    def __init__(self, path: Path, stack: ExitStack, written: list[Path]) -> None:
        self._paths = (path.with_stem(f"{path.stem}.{n}") if n > 1 else path for n in count(1))
        self._stack, self._written = stack, written
        self._file, self._requests = self._open(), 0

    def write(self, request: Request[A]) -> None:
        line = {
            "custom_id": request.key,
            "method": "POST",
            "url": "/v1/chat/completions",
            "body": request.body,
        }
        data = json.dumps(line, ensure_ascii=False).encode() + b"\n"
        if self._requests == MAX_REQUESTS or self._file.tell() + len(data) > MAX_BYTES:
            self._file, self._requests = self._open(), 0
        self._file.write(data)
        self._requests += 1

    def remove_surplus(self) -> None:
        """An earlier round's further files would be sent, and paid for, again."""
        with suppress(OSError):
            for path in takewhile(_holds_requests, self._paths):
                path.unlink()

    def _open(self) -> BinaryIO:
        path = next(self._paths)
        cure = "Give --judge-requests another file."
        try:
            if path.exists() and path.stat().st_size and not _holds_requests(path):
                raise InputError(f"{path} holds something else than requests. {cure}")
            file = self._stack.enter_context(atomic_file(path))
        except OSError as error:
            raise InputError(f"{path} can't be written: {cause(error)}. {cure}") from error
        self._written.append(path)
        return file


def _holds_requests(path: Path) -> bool:
    with path.open("rb") as file:
        return "body" in (_batch_line(file.readline(MAX_BYTES)) or {})
