"""What the launcher leaves under `_parts/` for workers, which may share no disk with it.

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

from ..engine.pack import BUNDLED, Pack, digest
from ..schemas.errors import PronounRepairError
from ..schemas.run_folder import MANIFEST
from ..schemas.settings import Settings
from ..transforms.model_files import PATH_SETTINGS
from . import storage
from .finish import Goal
from .folder import PARTS, RunFolder
from .inputs import is_hidden
from .plan import Plan

_PLANS = storage.join(PARTS, "plan")
_MODELS = storage.join(PARTS, "models")


@dataclass(frozen=True)
class Orders:
    """Stands for a plan and its goal."""

    folder: RunFolder
    checksum: str

    @classmethod
    def leave(cls, folder: RunFolder, plan: Plan, goal: Goal) -> "Orders":
        data = pickle.dumps((plan, goal))
        orders = cls(folder, hashlib.sha256(data).hexdigest())
        folder.write(orders.name, data)
        return orders

    @property
    def name(self) -> str:
        return storage.join(_PLANS, self.checksum)

    def stand(self) -> bool:
        """False once the run has finished, or a later one has taken the folder over."""
        if self.folder.has(self.name):
            return True
        if not self.folder.has(MANIFEST):
            raise PronounRepairError(
                f"A worker can't see the run folder {self.folder.root}. Put the inputs and the "
                "output in object storage, or on a disk that all workers mount at that path."
            )
        return False

    @property
    def plan(self) -> Plan:
        return _read(self)[0]

    @property
    def goal(self) -> Goal:
        return _read(self)[1]


@lru_cache(maxsize=1)
def _read(orders: Orders) -> tuple[Plan, Goal]:
    path = orders.folder.path(orders.name)
    with storage.reading(path):
        data = storage.read_bytes(path)
    # Whoever can write to the folder must not be able to make a worker unpickle anything else.
    if hashlib.sha256(data).hexdigest() != orders.checksum:
        raise PronounRepairError(f"The plan {path} is damaged. Run the same command again.")
    return pickle.loads(data)


def withdraw_orders(folder: RunFolder) -> None:
    folder.delete(_PLANS)


def leave_models(folder: RunFolder, settings: Settings) -> Settings:
    """Copies a local pack and language model into the folder. Returns settings that name them.

    An encoder or a spaCy model is large, so workers must have their own at the same path.
    """
    copies = {}
    if storage.is_local(settings.model) and (pack := Pack.open(settings).folder).parent != BUNDLED:
        copies["model"] = _leave(folder, pack)
    if settings.lm and storage.is_local(settings.lm):
        copies["lm"] = _leave(folder, Path(settings.lm))
    for name in set(PATH_SETTINGS) - {"model", "lm"}:
        if (path := getattr(settings, name, None)) and os.path.isdir(path):
            copies[name] = os.path.abspath(path)
    return replace(settings, **copies)


def _leave(folder: RunFolder, path: Path) -> str:
    home = storage.join(_MODELS, digest(path), "pack" if path.is_dir() else path.name)
    files = {home: path}
    if path.is_dir():
        names = [name for name in storage.names_under(str(path)) if not is_hidden(name)]
        files = {storage.join(home, name): path / name for name in names}
    for name, file in files.items():
        if not folder.has(name):
            with storage.reading(str(file)), file.open("rb") as source, folder.create(name) as copy:
                shutil.copyfileobj(source, copy)
    return folder.path(home)
