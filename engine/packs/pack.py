"""Opens a model pack, and applies the user's settings over its own."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ...schemas.errors import ModelError
from ...schemas.pack import MANIFEST, BaseManifest, Encoder, Manifest
from ...schemas.settings import Settings

BUNDLED = Path(__file__).parent
DEFAULT_LM_THRESHOLD = 2.0
T = TypeVar("T")
M = TypeVar("M", bound=BaseManifest)


@dataclass(frozen=True)
class Pack:
    folder: Path
    manifest: Manifest
    settings: Settings

    @classmethod
    def open(cls, settings: Settings) -> "Pack":
        bundled = sorted(path.parent.name for path in BUNDLED.glob(f"*/{MANIFEST}"))
        folder = BUNDLED / settings.model if settings.model in bundled else Path(settings.model)
        cure = f"Give a folder that `pronoun-repair train` made, or one of: {', '.join(bundled)}."
        return cls(folder, read_manifest(folder, Manifest, cure), settings)

    @property
    def encoder(self) -> Encoder | None:
        if self.manifest.encoder and self.settings.encoder:
            return Encoder(name=self.settings.encoder)
        return self.manifest.encoder

    @property
    def second_encoder(self) -> Encoder | None:
        second = self.manifest.second_opinion
        if second and self.settings.second_encoder:
            return Encoder(name=self.settings.second_encoder)
        return second and second.encoder

    @property
    def encoders(self) -> list[Encoder]:
        return [encoder for encoder in (self.encoder, self.second_encoder) if encoder]

    @property
    def weights(self) -> Path:
        """The folder of the weight files."""
        return BUNDLED / name if (name := self.manifest.weights_from) else self.folder

    @property
    def folders(self) -> list[Path]:
        return list(dict.fromkeys([self.folder, self.weights]))

    @property
    def context(self) -> tuple[int, int]:
        return (
            _either(self.settings.left_context, self.manifest.left_context),
            _either(self.settings.right_context, self.manifest.right_context),
        )

    @property
    def min_confidence(self) -> float:
        return _either(self.settings.min_confidence, self.manifest.min_confidence)

    @property
    def lm_path(self) -> Path | None:
        if self.settings.lm:
            return Path(self.settings.lm)
        lm = self.manifest.lm
        return lm and (BUNDLED / lm.pack if lm.pack else self.folder) / lm.file

    @property
    def lm_threshold(self) -> float:
        own = self.manifest.lm.threshold if self.manifest.lm else DEFAULT_LM_THRESHOLD
        return _either(self.settings.lm_threshold, own)


class _Header(BaseModel):
    task: str | None = None


def read_manifest(folder: Path, kind: type[M], cure: str) -> M:
    """`cure` tells the user what to give in place of a folder that is no pack of this `kind`."""
    path = folder / MANIFEST
    try:
        content = path.read_bytes()
        for_task = _Header.model_validate_json(content).task is not None
        if for_task != ("task" in kind.model_fields):
            use = "wmt16 predict`, and can't repair translations" if for_task else "run`"
            raise ModelError(f"{folder} is a pack for `pronoun-repair {use}. {cure}")
        return kind.model_validate_json(content)
    except OSError as error:
        raise ModelError(f"{folder} is not a model pack: {path} can't be read. {cure}") from error
    except ValidationError as error:
        first = error.errors()[0]
        raise ModelError(
            f"{path} is damaged, or from a newer release "
            f"({'.'.join(map(str, first['loc'])) or 'JSON'}: {first['msg']}). "
            "Restore it, or upgrade pronoun-repair."
        ) from error


def _either(given: T | None, own: T) -> T:
    return own if given is None else given


def file_digest(path: Path) -> str:
    """Of a file's bytes, or of a folder's files and their names. A model's card doesn't count."""
    files = [path] if not path.is_dir() else sorted(path.rglob("*"))
    whole = hashlib.sha256()
    try:
        for file in files:
            name = file.relative_to(path)
            hidden = any(part.startswith((".", "_")) for part in name.parts)
            if not file.is_dir() and not hidden and file.suffix != ".md":
                with file.open("rb") as stream:
                    whole.update(name.as_posix().encode())
                    whole.update(hashlib.file_digest(stream, "sha256").digest())
    except OSError as error:
        raise ModelError(f"{path} can't be read ({error.strerror}). Check the path.") from error
    return whole.hexdigest()[:16]
