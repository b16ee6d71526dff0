"""Beam's options and runners."""

import argparse
import difflib
import logging
import re
import signal
from collections.abc import Callable, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

import apache_beam as beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.options.pipeline_options_validator import PipelineOptionsValidator
from apache_beam.runners.direct.direct_runner import BundleBasedDirectRunner, SwitchingDirectRunner
from apache_beam.runners.portability.fn_api_runner.fn_runner import FnApiRunner
from apache_beam.runners.portability.job_server import StopOnExitJobServer
from apache_beam.runners.runner import PipelineState, create_runner

from ...engine.packs.device import uses_gpu
from ...engine.packs.pack import Pack
from ...schemas import errors
from ...schemas.errors import InputError, PronounRepairError
from ...schemas.messages import notify
from ...schemas.settings import Settings
from .machine import cores
from .pool import LocalEngines

# Runners hand back a worker's exception as text, with the step's name added.
_OUR_ERROR = re.compile(
    rf"{re.escape(errors.__name__)}\.\w+: (.*?)(?: \[while running |\n\n|\Z)", re.DOTALL
)

_Build = Callable[[beam.Pipeline], None]


class Runner:
    """Runs pipelines as the command line's Beam options ask.

    `own_flags` are the command's own, to suggest for a misspelt option.
    """

    def __init__(
        self,
        flags: Sequence[str],
        workers: int | None,
        submit_only: bool,
        own_flags: Sequence[str],
        is_stream: bool = False,
    ) -> None:
        _check_flags(flags, own_flags)
        self._flags, self._is_stream = [*flags, *["--streaming"] * is_stream], is_stream
        options = PipelineOptions(self._flags)
        FileSystems.set_options(options)
        given = self.given = options.get_all_options()

        self.name = name = given["runner"] or "DirectRunner"
        try:
            runner = create_runner(name)
        except (ValueError, ImportError, AttributeError) as error:
            raise InputError(f"Can't use --runner {name}. {error}") from error
        # DirectRunner would download Prism, and ignore the number of workers.
        local = SwitchingDirectRunner | BundleBasedDirectRunner | FnApiRunner
        self.is_local = isinstance(runner, local)
        self.is_here = (
            self.is_local
            or getattr(runner, "on_this_machine", False)
            or given["environment_type"] == "LOOPBACK"
        )
        if workers is not None and not self.is_local:
            raise InputError(f"--workers is for local runs. Use {name}'s own option instead.")
        if problems := PipelineOptionsValidator(options, runner).validate():
            raise InputError("\n".join([f"Correct the options for {name}:", *problems]))

        # Dataflow only describes such a job. A template's launcher fails if it describes none.
        self.only_describes = not self.is_local and bool(
            given["template_location"] or given["dry_run"]
        )
        self.waits = not (submit_only or given["no_wait_until_finish"] or self.only_describes)
        if not self.waits and (self.is_local or given["environment_type"] == "LOOPBACK"):
            raise InputError(
                "--submit-only needs workers that outlive this command. Leave it out, or give a "
                "remote --runner, with another --environment_type than LOOPBACK."
            )
        self.engines = LocalEngines(workers or self._direct_workers())

    def _direct_workers(self) -> int | None:
        if self.given["direct_num_workers"] < 0:
            raise InputError("--direct_num_workers is negative. Give 0 or more.")
        if self.given["direct_running_mode"] == "multi_threading":
            return 1
        if any(flag.startswith("--direct_num_workers") for flag in self._flags):
            return self.given["direct_num_workers"] or cores()
        return None

    def placed(self, settings: Settings) -> Settings:
        """With the device that the workers will use, which decides the results' precision."""
        if settings.judge:
            return replace(settings, device="cpu")
        if settings.device == "auto" and not self.is_here:
            wishes = self.given["dataflow_service_options"] or []
            has_gpu = any(wish.startswith("worker_accelerator") for wish in wishes)
            settings = replace(settings, device="cuda" if has_gpu else "cpu")
        return replace(settings, device="cuda" if uses_gpu(Pack.open(settings)) else "cpu")

    def run(self, build: _Build, on_accepted: Callable[[], None] = lambda: None) -> str | None:
        """Returns when the pipeline has ended or, unless `waits`, has been submitted.

        The result is the job's id, if the runner tells it.
        """
        try:
            return self._run(build, on_accepted)
        except BaseException as error:
            self.engines.close()
            if not isinstance(error, Exception):
                raise
            raise _explained(error) from error

    def _run(self, build: _Build, on_accepted: Callable[[], None]) -> str | None:
        # Runners change their options, so each pipeline gets new ones.
        flags = self._flags
        if not self.is_local:
            runner = create_runner(self.name)
        elif self._is_stream:
            # The only local runner that reads Pub/Sub.
            runner = BundleBasedDirectRunner()
        else:
            runner = FnApiRunner()
            if self.given["direct_running_mode"] != "multi_threading":
                flags = [*flags, "--direct_num_workers=1", "--direct_running_mode=in_memory"]
        pipeline = beam.Pipeline(runner, PipelineOptions(flags))
        build(pipeline)
        with ExitStack() as stack:
            if self.waits:
                _stop_job_server_with(stack, runner)
            result: Any = pipeline.run()
            if not self.only_describes:
                on_accepted()
            if self.waits:
                _wait(result)
        return result.job_id() if getattr(result, "has_job", False) else None


def _stop_job_server_with(stack: ExitStack, runner: Any) -> None:
    """Beam would keep one for every round until the command ends."""
    if new_server := getattr(runner, "default_job_server", None):
        handler = signal.getsignal(signal.SIGINT)

        def server(options: PipelineOptions) -> Any:
            made = new_server(options)
            stack.callback(made.stop)
            if isinstance(made, StopOnExitJobServer):
                made.start()
                # Its own handler would stop it before it has cancelled the job.
                signal.signal(signal.SIGINT, handler)
            return made

        runner.default_job_server = server


def _wait(result: Any) -> None:
    try:
        state = result.wait_until_finish()
    except KeyboardInterrupt:
        notify("Cancelling the job.")
        with suppress(Exception):
            result.cancel()
        raise
    if state != PipelineState.DONE:
        raise _stopped(f"its state is {state}")


def _explained(error: Exception) -> BaseException:
    text = str(error)
    if isinstance(error, PronounRepairError):
        return type(error)(text.partition(" [while running ")[0])
    if isinstance(error, BrokenProcessPool):
        return _stopped("a worker ended, perhaps for lack of memory: if so, give fewer --workers")
    if type(error).__name__ == "DataflowJobAlreadyExistsError":
        return PronounRepairError(
            f"Dataflow refused the job: {text.partition('. ')[0]}. That job goes on. Wait for it, "
            "or cancel it."
        )
    if ours := _OUR_ERROR.findall(text):
        return PronounRepairError(ours[-1].strip())
    logging.getLogger(__name__).info("The pipeline failed.", exc_info=error)
    last_line = text.strip().rpartition("\n")[2].partition(" [while running ")[0]
    if last_line.startswith("KeyboardInterrupt"):
        return KeyboardInterrupt()
    return _stopped(f"{type(error).__name__}: {last_line}")


def _check_flags(flags: Sequence[str], own_flags: Sequence[str]) -> None:
    """Beam itself passes over what it doesn't know."""
    parsers: list[argparse.ArgumentParser] = []
    PipelineOptions([]).get_all_options(add_extra_args_fn=parsers.append)
    parser = parsers[0]
    parser.exit_on_error = False
    try:
        _, unknown = parser.parse_known_args(flags)
    except argparse.ArgumentError as error:
        raise InputError(f"Beam's {error}. Give it a valid value, after the inputs.") from error
    if not unknown:
        return
    name = unknown[0].partition("=")[0]
    if not name.startswith("-"):
        raise InputError(f"Unexpected argument {name}. Give all the inputs before the options.")
    close = difflib.get_close_matches(name, [*own_flags, *parser._option_string_actions], 1)
    cure = f"Did you mean {close[0]}?" if close else "See --help."
    raise InputError(f"Neither pronoun-repair nor Beam has an option {name}. {cure}")


def _stopped(cause: str) -> PronounRepairError:
    return PronounRepairError(
        f"The pipeline stopped ({cause}). Finished work is kept, so run the same command again. "
        "--verbose shows Beam's logs."
    )
