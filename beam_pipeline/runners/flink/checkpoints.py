"""The folder in which a stream on the local cluster keeps its state between commands."""

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from apache_beam.options.pipeline_options import PipelineOptions
from filelock import FileLock, Timeout

from ....corpus import storage
from ....schemas.errors import InputError
from ....schemas.messages import notify

FORMAT_VERSION = 1
_DESCRIPTION, _LOCK, _CHECKPOINTS = "stream.json", "lock", "checkpoints"


class CheckpointOptions(PipelineOptions):
    """Options of Beam's Flink runner that its Python SDK doesn't declare, and one of ours."""

    @classmethod
    def _add_argparse_args(cls, parser: Any) -> None:
        parser.add_argument("--checkpointing_interval", type=int, help="in milliseconds")
        parser.add_argument("--savepoint_path", help="a savepoint or checkpoint to start from")
        parser.add_argument("--max_bundle_time_millis", type=int)
        parser.add_argument("--finish_bundle_before_checkpointing", action="store_true")
        parser.add_argument("--local_checkpoint_folder", help="for the cluster on this machine")


@contextmanager
def checkpoint_flags(argument: str, source: str) -> Iterator[list[str]]:
    """Locks the folder. Gives the Beam options that checkpoint into it, and resume from it."""
    if not storage.is_local(argument):
        raise InputError(f"--state is {argument}. Give a folder on this machine.")
    folder = Path(storage.normalised(argument))
    with ExitStack() as stack:
        with storage.writing(str(folder)):
            _claim(folder, source)
            try:
                stack.enter_context(FileLock(folder / _LOCK, blocking=False))
            except Timeout:
                raise InputError(f"Another stream is using {folder}. Stop it first.") from None
            latest = _keep_latest(folder / _CHECKPOINTS)
        flags = [f"--local_checkpoint_folder={folder / _CHECKPOINTS}"]
        if latest:
            notify(f"Resuming from {latest}.")
            flags.append(f"--savepoint_path={latest}")
        yield flags


def _claim(folder: Path, source: str) -> None:
    """Refuses a folder that holds anything but the state of a stream from `source`."""
    wanted = {"format_version": FORMAT_VERSION, "input": source}
    path = folder / _DESCRIPTION
    if not storage.names_under(str(folder)):
        storage.put(str(path), json.dumps(wanted).encode())
    try:
        found = json.loads(path.read_bytes())
        version, earlier = found["format_version"], found["input"]
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder} holds files that no stream wrote. Give --state a new folder."
        ) from error
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this pronoun-repair reads "
            f"{FORMAT_VERSION}. Use the release that wrote it, or a new folder."
        )
    if earlier != source:
        raise InputError(f"{folder} is the state of {earlier}. Give --state a new folder.")


def _keep_latest(checkpoints: Path) -> Path | None:
    """Flink gives each job a folder, and numbers checkpoints on from the one that it resumed."""
    whole = [path.parent for path in checkpoints.glob("*/chk-*/_metadata")]
    latest = max(whole, key=lambda path: int(path.name.removeprefix("chk-")), default=None)
    for job in checkpoints.glob("*/"):
        if latest is None or job != latest.parent:
            shutil.rmtree(job)
    return latest
