"""Opens the output of a run, for export, review and scoring."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pyarrow as pa

from ...schemas.columns import Columns
from ...schemas.errors import InputError
from ...schemas.messages import listed
from ...schemas.run_folder import MANIFEST, SUCCESS, Counts, Manifest
from .. import storage
from ..formats.fields import with_fields
from ..inputs import natural_order
from ..rows import InputFile, open_footer
from .folder import RunFolder

_NO_RUN = "Give the --output folder of `pronoun-repair run`, and let the run finish first."


def require_run(folder: RunFolder) -> None:
    if not folder.has(MANIFEST):
        raise InputError(
            f"{folder.root} is not the folder of a run: it has no {MANIFEST}. {_NO_RUN}"
        )


class RunOutput:
    """The shards of a run folder. `files`, `schemas` and `footers` are by name, in file order.

    With `manifest_optional`, any folder of Parquet files opens, under the default column names.
    Such files have no footers, nor has a shard that another program has written anew.
    """

    def __init__(self, path: str, *, manifest_optional: bool = False) -> None:
        self.folder = folder = RunFolder(storage.normalised(path))
        with storage.reading(folder.root):
            is_run = folder.has(MANIFEST)
            if not manifest_optional:
                require_run(folder)
            self.manifest = folder.manifest() if is_run else _NO_MANIFEST
            self.footers = folder.footers() if is_run else {}
            self._damaged = folder.damaged(self.footers)
            for name in self._damaged:
                del self.footers[name]
            names = set(folder.shard_names() if manifest_optional else self.footers)
            self.succeeded = not is_run or folder.has(SUCCESS)
        self.columns = self.manifest.columns
        self.files: dict[str, InputFile] = {}
        self.schemas: dict[str, pa.Schema] = {}
        for name in sorted(names.difference(self._damaged), key=natural_order):
            file, self.schemas[name] = open_footer(folder.path(name), name)
            notation = self.footers[name].seq_notation if name in self.footers else None
            self.files[name] = replace(file, seq_notation=notation)

    @property
    def counts(self) -> Counts:
        return Counts.total(footer.counts for footer in self.footers.values())

    @property
    def lost(self) -> list[str]:
        """The shards that are missing or damaged."""
        names = dict.fromkeys([*self.manifest.shards, *self._damaged])
        return [name for name in names if name not in self.files]

    @property
    def outdated(self) -> list[str]:
        """The shards that an earlier run left, and the last one did not check."""
        shards = self.manifest.shards
        return [name for name in self.files if name in shards and not shards[name].current]

    def require_shards(self) -> None:
        if not self.files and self.lost:
            raise InputError(f"{self.folder.root}: {self._loss()}")
        if not self.files:
            raise InputError(f"{self.folder.root} is not a folder with shards. {_NO_RUN}")

    def require_columns(self, names: Iterable[str | None]) -> None:
        for column in filter(None, names):
            for name, schema in self.schemas.items():
                if column not in with_fields(schema).names:
                    raise InputError(
                        f"{self.folder.path(name)} has no column {column!r}, so it is from an "
                        "earlier run with other columns. Delete it, or repeat the last run with "
                        "--prune."
                    )

    def warnings(self) -> Iterator[str]:
        """The ways in which the shards are not the whole result of one run."""
        if not self.succeeded:
            yield (
                f"The run, or the applying of decisions, is unfinished or had failures (there is "
                f"no {SUCCESS}). This covers the shards as they are now."
            )
        if self.lost:
            yield self._loss()
        if self.manifest.limit is not None:
            yield f"The run was made with --limit {self.manifest.limit}, and stopped there."
        if self.outdated:
            yield f"This includes what an earlier run left: {listed(self.outdated)}."

    def _loss(self) -> str:
        names = listed(self.lost)
        return f"Missing or damaged, and so left out: {names}. Repeat the run to mend that."


_NO_MANIFEST = Manifest(
    package_version="",
    model={},
    settings={},
    cast=None,
    columns=Columns(),
    doc_scope="global",
    limit=None,
)
