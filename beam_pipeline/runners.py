"""Beam's options and runners."""

import argparse
import difflib
import logging
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import apache_beam as beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions, StandardOptions
from apache_beam.options.pipeline_options_validator import PipelineOptionsValidator
from apache_beam.runners.direct.direct_runner import BundleBasedDirectRunner, SwitchingDirectRunner
from apache_beam.runners.portability.fn_api_runner.fn_runner import (
    FnApiRunner,
)
from apache_beam.runners.runner import PipelineState, create_runner

from ..schemas import errors
from ..schemas.errors import InputError, PronounRepairError
from .local_workers import LocalWorkers

# Runners hand back a worker's exception as text, with the step's name added.
_OUR_ERROR = re.compile(
    rf"{re.escape(errors.__name__)}\.\w+: (.*?)(?: \[while running |\n\n|\Z)", re.DOTALL
)


class Runner:
    """Runs pipelines as the command line's Beam options ask.

    `own_flags` are the command's own, to suggest for a misspelt option.
    """

    def __init__(self, flags: Sequence[str], workers: int | None, own_flags: Sequence[str]) -> None:
        _check_flags(flags, own_flags)
        self._options = PipelineOptions(list(flags))
        FileSystems.set_options(self._options)

        name = self._options.view_as(StandardOptions).runner or "DirectRunner"
        try:
            self._runner = create_runner(name)
        except (ValueError, ImportError, AttributeError) as error:
            raise InputError(f"Can't use --runner {name}. {error}") from error
        # DirectRunner would download Prism, and ignore the number of workers.
        local = SwitchingDirectRunner | BundleBasedDirectRunner | FnApiRunner
        self.is_local = isinstance(self._runner, local)
        if workers is not None and not self.is_local:
            raise InputError(f"--workers is for local runs. Use {name}'s own option instead.")
        if problems := PipelineOptionsValidator(self._options, self._runner).validate():
            raise InputError("\n".join([f"Correct the options for {name}:", *problems]))

        direct = self._options.view_as(DirectOptions)
        if direct.direct_num_workers < 0:
            raise InputError("--direct_num_workers is negative. Give 0 or more.")
        direct.direct_num_workers = workers or direct.direct_num_workers or _cores()
        self._workers: int = direct.direct_num_workers if self.is_local else 1

    def run(self, build: Callable[[beam.Pipeline], None]) -> None:
        """Returns when the pipeline has ended."""
        runner = self._local_runner() if self.is_local else self._runner
        pipeline = beam.Pipeline(runner, self._options)
        build(pipeline)
        try:
            state = pipeline.run().wait_until_finish()
        except PronounRepairError as error:
            raise type(error)(str(error).partition(" [while running ")[0]) from error
        except Exception as error:
            if ours := _OUR_ERROR.findall(str(error)):
                raise PronounRepairError(ours[-1].strip()) from error
            logging.getLogger(__name__).info("The pipeline failed.", exc_info=True)
            last_line = str(error).strip().rpartition("\n")[2]
            if last_line.startswith("KeyboardInterrupt"):
                raise KeyboardInterrupt from error
            if last_line.startswith("Channel closed prematurely"):
                raise _stopped("a worker ended, perhaps for lack of memory") from error
            raise _stopped(f"{type(error).__name__}: {last_line}") from error
        if state != PipelineState.DONE:
            raise _stopped(f"its state is {state}")

    @contextmanager
    def thread_share(self) -> Iterator[None]:
        """Divides the cores among the workers. Torch reads this when it is first imported."""
        if self._workers == 1 or "OMP_NUM_THREADS" in os.environ:
            yield
            return
        os.environ["OMP_NUM_THREADS"] = str(max(_cores() // self._workers, 1))
        try:
            yield
        finally:
            del os.environ["OMP_NUM_THREADS"]

    def _local_runner(self) -> FnApiRunner:
        direct = self._options.view_as(DirectOptions)
        mode = direct.direct_running_mode
        if mode == "multi_threading" or (mode == "in_memory" and self._workers == 1):
            return FnApiRunner()
        # Any other mode would replace the environment.
        direct.direct_running_mode = "in_memory"
        return FnApiRunner(LocalWorkers(self._options))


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
    cure = f"Did you mean {close[0]}?" if close else "See pronoun-repair run --help."
    raise InputError(f"Neither pronoun-repair nor Beam has an option {name}. {cure}")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _stopped(cause: str) -> PronounRepairError:
    return PronounRepairError(
        f"The pipeline stopped ({cause}). Finished work is kept, so run the same command again. "
        "--verbose shows Beam's logs."
    )
