"""A Beam runner that starts a Flink cluster for each pipeline, and stops it afterwards."""

import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any

from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.portable_runner import PortableRunner
from apache_beam.runners.runner import PipelineResult

from ....schemas.messages import counted, notify
from ..machine import cores
from .cluster import Cluster

# Flink delivers a bundle's rows and timers when it ends, so short ones keep the delay low.
_STREAM_DEFAULTS: dict[str, Any] = {"checkpointing_interval": 10_000, "max_bundle_time_millis": 250}


class LocalFlinkRunner(PortableRunner):
    on_this_machine = True

    def run_pipeline(self, pipeline: Any, options: PipelineOptions) -> PipelineResult:
        """Returns when the job has ended."""
        given = options.get_all_options(drop_default=True)
        size = given.get("parallelism", 1)
        checkpoints = given.pop("local_checkpoint_folder", None)
        if checkpoints:
            given = _STREAM_DEFAULTS | given
        with (
            tempfile.TemporaryDirectory(prefix="pronoun-repair-flink-") as folder,
            Cluster(size, Path(folder), checkpoints) as cluster,
        ):
            managers = counted(size, "task manager")
            notify(f"Flink is up with {managers}: {cluster.dashboard}")
            ours = {
                "parallelism": size,
                "job_endpoint": cluster.job_endpoint,
                "environment_type": "PROCESS",
                "environment_options": [f"process_command={_worker(Path(folder), size)}"],
                "experiments": [
                    *given.get("experiments", []),
                    "disable_logging_submission_environment",
                ],
            }
            result = super().run_pipeline(pipeline, PipelineOptions([], **given | ours))
            return _Ended(result.wait_until_finish())


class _Ended(PipelineResult):
    def wait_until_finish(self, duration: Any = None) -> Any:
        return self.state


def _worker(folder: Path, count: int) -> Path:
    """A script that starts one of `count` workers, since Beam takes a program without arguments."""
    # -P keeps the current folder's modules from shadowing installed ones.
    command = shlex.join([sys.executable, "-P", "-m", f"{__package__}.worker"])
    script = folder / "worker"
    script.write_text(
        "#!/bin/sh\n"
        f"export OMP_NUM_THREADS=${{OMP_NUM_THREADS:-{max(cores() // count, 1)}}}\n"
        f'exec {command} "$@"\n'
    )
    script.chmod(0o700)
    return script
