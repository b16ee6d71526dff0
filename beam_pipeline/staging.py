"""Stages the plan and the models under `_parts/`, where workers on other machines can read them.

A plan grows with the corpus, and runners limit the size of a job's graph, so the graph holds only
the plan's checksum.
"""

import hashlib
import os
import pickle
import shutil
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from ..corpus import storage
from ..corpus.inputs import is_hidden
from ..corpus.run_folder.folder import PARTS, RunFolder
from ..engine.packs.pack import BUNDLED, Pack, file_digest
from ..schemas.errors import PronounRepairError
from ..schemas.run_folder import MANIFEST
from ..schemas.settings import PATH_SETTINGS, Settings
from .planning.plan import Plan

_PLANS = storage.join(PARTS, "plan")
_FORCE = ".force"
_MODELS = storage.join(PARTS, "models")


@dataclass(frozen=True)
class PlanFile:
    """Where a worker finds the plan, and the checksum that it must have."""

    folder: RunFolder
    checksum: str
    # The plans of earlier jobs, which may still be running.
    supersedes: tuple[str, ...] = ()

    @classmethod
    def write(cls, plan: Plan, force: bool = False) -> "PlanFile":
        """Disturbs no other job. With `force`, this one will use no part of an earlier run."""
        data, earlier = pickle.dumps(plan), storage.names_under(plan.folder.path(_PLANS))
        file = cls(plan.folder, hashlib.sha256(data).hexdigest(), tuple(earlier))
        if force:
            plan.folder.write(file.name + _FORCE, b"")
        plan.folder.write(file.name, data)
        return file

    def withdraw_earlier(self) -> None:
        """Makes the workers of any earlier job in this folder stop."""
        for name in self.supersedes:
            self.folder.delete(storage.join(_PLANS, name))

    def take_over(self) -> None:
        """A job's first step. Until it runs, the service may yet refuse the job as a duplicate."""
        if self.is_current():
            self.withdraw_earlier()
            # The mark goes last, so that a job that restarts keeps its own parts.
            if self.folder.has(self.name + _FORCE):
                for fingerprint in self.read().fingerprints:
                    self.folder.delete(storage.join(PARTS, fingerprint))
                self.folder.delete(self.name + _FORCE)

    @property
    def name(self) -> str:
        return storage.join(_PLANS, self.checksum)

    def is_current(self) -> bool:
        """False once the run has finished, or a later one has taken the folder over."""
        if self.folder.has(self.name):
            return True
        if not self.folder.has(MANIFEST):
            raise PronounRepairError(
                f"A worker can't see the run folder {self.folder.root}. Put the inputs and the "
                "output in object storage, or on a disk that all workers mount at that path."
            )
        return False

    def read(self) -> Plan:
        return _read(self)


@lru_cache(maxsize=1)
def _read(file: PlanFile) -> Plan:
    path = file.folder.path(file.name)
    with storage.reading(path):
        data = storage.read_bytes(path)
    # Whoever can write to the folder must not be able to make a worker unpickle anything else.
    if hashlib.sha256(data).hexdigest() != file.checksum:
        raise PronounRepairError(f"The plan {path} is damaged. Run the same command again.")
    return pickle.loads(data)


def delete_plans(folder: RunFolder) -> None:
    """Makes the workers of any earlier job in this folder stop."""
    folder.delete(_PLANS)


def stage_models(folder: RunFolder, settings: Settings) -> Settings:
    """Copies a local pack and language model into the folder. Returns settings that name them.

    An encoder or a spaCy model is large, so workers must have their own at the same path.
    """
    copies = {}
    if storage.is_local(settings.model) and (pack := Pack.open(settings).folder).parent != BUNDLED:
        copies["model"] = _stage(folder, pack)
    if settings.lm and storage.is_local(settings.lm):
        copies["lm"] = _stage(folder, Path(settings.lm))
    for name in set(PATH_SETTINGS) - {"model", "lm"}:
        if (path := getattr(settings, name, None)) and os.path.isdir(path):
            copies[name] = os.path.abspath(path)
    return replace(settings, **copies)


def _stage(folder: RunFolder, path: Path) -> str:
    home = storage.join(_MODELS, file_digest(path), "pack" if path.is_dir() else path.name)
    files = {home: path}
    if path.is_dir():
        names = [name for name in storage.names_under(str(path)) if not is_hidden(name)]
        files = {storage.join(home, name): path / name for name in names}
    for name, file in files.items():
        if not folder.has(name):
            with storage.reading(str(file)), file.open("rb") as source, folder.create(name) as copy:
                shutil.copyfileobj(source, copy)
    return folder.path(home)
