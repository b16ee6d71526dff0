"""Worker processes for Beam's local runner.

Beam's own `multi_processing` mode waits for ever on a worker that dies as it starts, and passes
its workers none of the options that filesystems need.
"""

import json
import logging
import os
import subprocess
import sys
import threading
from typing import Any

from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.portability.api import beam_fn_api_pb2
from apache_beam.runners.portability.fn_api_runner import worker_handlers
from apache_beam.transforms.environments import Environment, python_sdk_capabilities

_URN = "pronoun_repair:env:local_worker:v1"
_POLL_SECONDS = 0.1
_Handler: Any = worker_handlers.GrpcWorkerHandler


class LocalWorkers(Environment):
    def __init__(self, options: PipelineOptions) -> None:
        super().__init__(capabilities=python_sdk_capabilities())
        self._options = json.dumps(options.get_all_options(drop_default=True), default=str)

    def to_runner_api_parameter(self, context: Any) -> tuple[str, bytes]:
        return _URN, self._options.encode()


@_Handler.register_environment(_URN, bytes)
class _Worker(_Handler):
    def __init__(self, options: bytes, *rest: Any) -> None:
        super().__init__(*rest)
        self._options = options.decode()
        self._closed = threading.Event()

    def start_worker(self) -> None:
        verbose = ["--verbose"] * logging.getLogger().isEnabledFor(logging.INFO)
        self._process = subprocess.Popen(
            # -P keeps the current folder's modules from shadowing installed ones.
            [sys.executable, "-P", "-m", f"{__package__}.worker", *verbose],
            stdin=subprocess.PIPE,
            env={
                **os.environ,
                "CONTROL_API_SERVICE_DESCRIPTOR": f'url: "{self.control_address}"',
                "PIPELINE_OPTIONS": self._options,
                "WORKER_ID": self.worker_id,
            },
        )
        threading.Thread(target=self._answer_for_the_dead, daemon=True).start()

    def close(self) -> None:
        self._process.communicate()
        super().close()

    def stop_worker(self) -> None:
        self._closed.set()

    def _answer_for_the_dead(self) -> None:
        error = f"a worker ended with status {self._process.wait()}, perhaps for lack of memory"
        while not self._closed.wait(_POLL_SECONDS):
            for future in list(self.control_conn._futures_by_id.values()):
                future.set(beam_fn_api_pb2.InstructionResponse(error=error))
