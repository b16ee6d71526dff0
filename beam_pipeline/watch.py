"""Repeats the run whenever its files have changed and come to rest."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import chain

from ..corpus import storage
from ..corpus.inputs import Inputs, find_inputs
from ..corpus.run_folder.folder import RunFolder
from ..corpus.run_folder.lease import LeaseLostError
from ..engine.packs.pack import Pack
from ..schemas.errors import InputError, PronounRepairError
from ..schemas.messages import notify
from ..schemas.run_folder import SUCCESS
from ..transforms.model_files import on_disk
from .launch import Reporter, RunOptions, read_cast, run_once
from .planning.scan_cache import files_of
from .refusals import RefusedError
from .runners.runner import Runner

_LOCAL_SECONDS, _REMOTE_SECONDS = 5.0, 60.0
# A round that failed is tried again after this many intervals, then twice as many, and so on.
_FIRST_RETRY, _LAST_RETRY = 12, 768

_Stamps = dict[str, storage.Stamp]


def watch(options: RunOptions, runner: Runner, reporter: Reporter, interval: float | None) -> None:
    """Ends only by an interrupt, by refusing to start, or by losing the folder's lock."""
    if options.dry_run or not runner.waits:
        raise InputError(
            "--watch waits for each round to end, so it can't go with --dry-run, --submit-only "
            "or a template. Leave one of them out, or start the run from a schedule."
        )
    interval = interval or (_LOCAL_SECONDS if runner.is_local else _REMOTE_SECONDS)
    folder = RunFolder(storage.normalised(options.output))
    folder.check(_find(options).paths)
    read_cast(options.cast)
    Pack.open(on_disk(options.settings))
    with folder.lock() as confirm_lock:
        notify(f"Watching {', '.join(options.inputs)} every {interval:g} s. Ctrl-C stops it.")
        watcher = Watcher(options, runner, reporter, interval, confirm_lock)
        while True:
            watcher.look()
            time.sleep(interval)


class Watcher:
    """A file has settled once it is the same at two looks, as text can't show that it is whole."""

    def __init__(
        self,
        options: RunOptions,
        runner: Runner,
        reporter: Reporter,
        interval: float,
        confirm_lock: Callable[[], None],
    ) -> None:
        self._options, self._runner, self._interval = options, runner, interval
        self._reporter, self._confirm_lock = reporter, confirm_lock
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
        except LeaseLostError:
            raise
        except PronounRepairError as error:
            self._withdraw_success()
            if str(error) != self._complaint:
                notify(*f"error: {error}".split("\n"), "Still watching.")
            self._complaint = str(error)

    def _withdraw_success(self) -> None:
        """A round that is refused has written nothing. The next to succeed restores the marker."""
        folder = RunFolder(storage.normalised(self._options.output))
        try:
            with storage.writing(folder.root):
                if folder.has(SUCCESS):
                    self._confirm_lock()
                    folder.delete(SUCCESS)
                    self._looks_to_retry = min(self._looks_to_retry, _FIRST_RETRY)
        except LeaseLostError:
            raise
        except PronounRepairError:
            pass  # The folder is out of reach, which the error in hand will say.

    def _look(self) -> None:
        options = self._options
        inputs = _find(options)
        files = {name: files_of(inputs, name) for name in inputs.paths}
        with storage.reading(", ".join(options.inputs)):
            models = _model_files(options)
            now = storage.stamps([*chain(*files.values()), *models])
        if self._seen is None:
            self._seen = {p: at for p, at in now.items() if at[1] < time.time() - self._interval}
        settled = {path: stamp for path, stamp in now.items() if self._seen.get(path) == stamp}
        self._seen = now

        unsettled = [name for name, paths in files.items() if not settled.keys() >= set(paths)]
        is_news = settled.items() - self._taken.items() or self._taken.keys() - now.keys()
        is_ready = len(unsettled) < len(inputs.paths) and now.keys() & models <= settled.keys()
        if is_ready and (is_news or self._looks_to_retry <= 0):
            self._taken = settled
            self._round(inputs, unsettled)

    def _round(self, inputs: Inputs, unsettled: list[str]) -> None:
        self._complaint = ""
        self._looks_to_retry, self._patience = self._patience, min(2 * self._patience, _LAST_RETRY)
        options, self._options = self._options, replace(self._options, force=False)
        waiting = "is still being written, and has to wait."
        self._run(options, inputs, {name: f"{inputs.paths[name]} {waiting}" for name in unsettled})
        self._patience, self._looks_to_retry = _FIRST_RETRY, math.inf

    def _run(self, options: RunOptions, inputs: Inputs, set_aside: dict[str, str]) -> None:
        """Goes on without the files that are refused, as long as any other is left."""
        try:
            run_once(options, self._runner, self._reporter, inputs, self._confirm_lock, set_aside)
        except RefusedError as error:
            refused = error.blame()
            if not refused or inputs.paths.keys() <= {*set_aside, *refused}:
                raise
            self._run(options, inputs, {**set_aside, **refused})


def _find(options: RunOptions) -> Inputs:
    output = storage.normalised(options.output)
    return find_inputs(options.inputs, output, options.reading, missing_ok=True)


def _model_files(options: RunOptions) -> set[str]:
    """The files of the cast, the pack and the language model that the user gave."""
    given = options.cast, options.settings.model, options.settings.lm
    paths = [storage.normalised(path) for path in given if path]
    return {*paths, *(storage.join(p, name) for p in paths for name in storage.names_under(p))}
