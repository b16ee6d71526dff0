"""Describes an engine to a worker, which loads it. Local and remote workers both do so here."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..corpus.answer_store import open_cache
from ..engine.packs.device import uses_gpu
from ..engine.packs.pack import Pack
from ..engine.stages import Engine
from ..schemas.cast import Cast
from ..schemas.errors import ModelError
from ..schemas.settings import Settings
from .judge_key import load_key
from .model_files import on_disk


@dataclass(frozen=True)
class EngineSpec:
    settings: Settings
    cast: Cast | None = None
    # If given, a worker whose `Engine.fingerprint` differs from this fails.
    fingerprint: Mapping[str, str] | None = None
    # The name under which a language model's workers add up what they spend.
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    # Where in Secret Manager the judge's key is, if not in the worker's environment.
    key_secret: str | None = None
    # The processes of one machine that have the same tag share the encoders on its GPU.
    tag: str = field(default_factory=lambda: uuid.uuid4().hex, compare=False)

    def load(self) -> Engine:
        settings = on_disk(self.settings)
        if self.key_secret:
            load_key(self.key_secret)
        if settings.judge:
            answers = open_cache(settings.judge_cache, self.run_id)
            engine = Engine(settings, self.cast, answers=answers)
        elif uses_gpu(Pack.open(settings)):
            from .gpu import shared_host

            engine = Engine(settings, self.cast, shared_host(self.tag))
        else:
            engine = Engine(settings, self.cast)
        if self.fingerprint is not None:
            _check_same(self.fingerprint, engine.fingerprint())
        return engine


def _check_same(planned: Mapping[str, str], found: Mapping[str, str]) -> None:
    if differences := [
        f"{name} ({found.get(name)}, not {value})"
        for name, value in planned.items()
        if found.get(name) != value
    ]:
        raise ModelError(
            f"A worker differs from the launcher in {', '.join(differences)}. Give both the same "
            "release, models and --device."
        )
