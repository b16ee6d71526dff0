"""Names for results, which change whenever anything that a result depends on does."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from ...corpus.compute import pc
from ...engine.excerpts import UNIT_LINES
from ...schemas.cast import Cast
from ...schemas.digests import digest
from ...schemas.run_folder import FORMAT_VERSION, RunConfig
from ...schemas.settings import JUDGE_SETTINGS, PATH_SETTINGS
from .file_scan import FileScan
from .layout import Layout

# The first changes only the speed. The model's fingerprint covers what the others come to.
_SETTINGS_WITHOUT_EFFECT = {"batch_tokens", "device", "quantise", *PATH_SETTINGS}
# How a language model is reached doesn't change what it is asked.
_SETTINGS_WITHOUT_EFFECT |= set(JUDGE_SETTINGS) - {"judge_options", "judge_skip_unanswered"}
_MODEL_PARTS = {
    "lm": "language model",
    "parser": "spaCy model",
    "judge_code": "judge's code",
    "readers": "code that reads text files",
    "code": "engine's code",
}


def cast_fingerprint(cast: Cast) -> str:
    return digest(cast.digest(None), {doc_id: cast.digest(doc_id) for doc_id in _named_ids(cast)})


def _ingredients(config: RunConfig) -> dict[str, Any]:
    """All that affects every shard, by the names that a user knows."""
    settings = {k: v for k, v in config.settings.items() if k not in _SETTINGS_WITHOUT_EFFECT}
    options = settings | {"doc_scope": config.doc_scope, "limit": config.limit}
    return {
        **{f"the {_MODEL_PARTS.get(name, name)}": value for name, value in config.model.items()},
        **{f"--{name.replace('_', '-')}": value for name, value in options.items()},
        "the columns": asdict(config.columns) | {"reference": None},
    }


def changes(old: RunConfig, new: RunConfig) -> list[str]:
    before, after = (_ingredients(config) | {"the cast": config.cast} for config in (old, new))
    return [name for name in before | after if before.get(name) != after.get(name)]


def shard_fingerprints(
    scans: Sequence[FileScan], layout: Layout, config: RunConfig, cast: Cast, schema: pa.Schema
) -> list[str]:
    """One for each file. `schema` is the inputs' common one, which a file without rows takes."""
    ingredients = _ingredients(config)
    readers = ingredients.pop(f"the {_MODEL_PARTS['readers']}", None)
    common = digest(FORMAT_VERSION, UNIT_LINES, ingredients, cast.digest(None))
    own = [_identity(scan, readers) for scan in scans]
    sharers = {files for file in layout.files for files in file.sharers}
    shared = {files: digest([own[index] for index in files]) for files in sharers}
    named = pa.array([doc_id.encode() for doc_id in _named_ids(cast)], pa.large_binary())

    fingerprints = []
    for scan, identity, file in zip(scans, own, layout.files, strict=True):
        if scan.pieces is None:
            fingerprints.append(digest(common, identity, schema.to_string()))
            continue
        present = named
        if len(named):
            present = named.filter(pc.is_in(named, scan.pieces["doc_id"].combine_chunks()))
        people = {doc_id: cast.digest(doc_id) for doc_id in map(bytes.decode, present.to_pylist())}
        neighbours = sorted(shared[files] for files in file.sharers)
        fingerprints.append(digest(common, identity, neighbours, people))
    return fingerprints


def _identity(scan: FileScan, readers: str | None) -> str:
    """Other files may decide a text file's columns, and how any file's seq is read."""
    file = scan.file
    text = file.text and (readers, [str(field) for field in file.text.schema])
    return digest(file.name, file.rows, scan.content, text, file.seq_notation)


def _named_ids(cast: Cast) -> list[str]:
    return sorted({member.doc_id for member in cast.members if member.doc_id is not None})
