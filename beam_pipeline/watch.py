"""Repeats the run whenever its files have changed and come to rest."""

import math
import time
from dataclasses import replace
from itertools import chain

from ..engine.pack import Pack
from ..schemas.errors import InputError, PronounRepairError
from ..transforms.model_files import on_disk
from . import storage
from .folder import RunFolder
from .index import files_of
from .inputs import Found, find_inputs
from .launch import Request, read_cast, run_once, tell
from .runners import Runner

_LOCAL_SECONDS, _REMOTE_SECONDS = 5.0, 60.0
# A round that failed is tried again after this many intervals, then twice as many, and so on.
_FIRST_RETRY, _LAST_RETRY = 12, 768

_Stamps = dict[str, storage.Stamp]


def watch(request: Request, runner: Runner, interval: float | None) -> None:
    """Ends only by an interrupt, or by refusing to start."""
    if request.dry_run or not runner.waits:
        raise InputError(
            "--watch waits for each round to end, so it can't go with --dry-run, --submit-only "
            "or a template. Leave one of them out, or start the run from a schedule."
        )
    interval = interval or (_LOCAL_SECONDS if runner.is_local else _REMOTE_SECONDS)
    folder = RunFolder(storage.normalised(request.output))
    folder.check(_find(request).paths)
    read_cast(request.cast)
    Pack.open(on_disk(request.settings))
    with folder.lock():
        tell([f"Watching {', '.join(request.inputs)} every {interval:g} s. Ctrl-C stops it."])
        watcher = Watcher(request, runner, interval)
        while True:
            watcher.look()
            time.sleep(interval)


class Watcher:
    """A file has settled once it is the same at two looks, as text can't show that it is whole."""

    def __init__(self, request: Request, runner: Runner, interval: float) -> None:
        self._request, self._runner, self._interval = request, runner, interval
        self._seen: _Stamps | None = None
        # What the last round was given.
        self._taken: _Stamps = {}
        self._patience, self._looks_to_retry = _FIRST_RETRY, math.inf
        self._complaint = ""

    def look(self) -> None:
        """Runs a round if one is due. Reports an error, and carries on."""
        self._looks_to_retry -= 1
        try:
            self._look()
        except PronounRepairError as error:
            if str(error) != self._complaint:
                tell([*f"error: {error}".split("\n"), "Still watching."])
            self._complaint = str(error)

    def _look(self) -> None:
        request = self._request
        found = _find(request)
        files = {name: files_of(found, name) for name in found.paths}
        with storage.reading(", ".join(request.inputs)):
            recipe = _recipe_files(request)
            now = storage.stamps([*chain(*files.values()), *recipe])
        if self._seen is None:
            self._seen = {p: at for p, at in now.items() if at[1] < time.time() - self._interval}
        settled = {path: stamp for path, stamp in now.items() if self._seen.get(path) == stamp}
        self._seen = now

        unsettled = [name for name, paths in files.items() if not settled.keys() >= set(paths)]
        is_news = settled.items() - self._taken.items() or self._taken.keys() - now.keys()
        is_ready = len(unsettled) < len(found.paths) and now.keys() & recipe <= settled.keys()
        if is_ready and (is_news or self._looks_to_retry <= 0):
            self._taken = settled
            self._round(found, unsettled)

    def _round(self, found: Found, unsettled: list[str]) -> None:
        self._complaint = ""
        self._looks_to_retry, self._patience = self._patience, min(2 * self._patience, _LAST_RETRY)
        request, self._request = self._request, replace(self._request, force=False)
        run_once(request, self._runner, found, unsettled=unsettled)
        self._patience, self._looks_to_retry = _FIRST_RETRY, math.inf


def _find(request: Request) -> Found:
    output = storage.normalised(request.output)
    return find_inputs(request.inputs, output, request.reading, missing_ok=True)


def _recipe_files(request: Request) -> set[str]:
    """The files of the cast, the pack and the language model that the user gave."""
    given = request.cast, request.settings.model, request.settings.lm
    paths = [storage.normalised(path) for path in given if path]
    return {*paths, *(storage.join(p, name) for p in paths for name in storage.names_under(p))}
