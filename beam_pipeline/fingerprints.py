"""Names for results, which change whenever anything that a result depends on does."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from ..schemas.cast import Cast
from ..schemas.run_folder import FORMAT_VERSION, Recipe
from ..transforms.excerpts import UNIT_LINES
from ..transforms.model_files import PATH_SETTINGS
from .compute import pc
from .layout import Layout
from .survey import Survey

# The first changes only the speed. The model's fingerprint covers what the others come to.
_SETTINGS_WITHOUT_EFFECT = {"batch_tokens", "device", "quantise", *PATH_SETTINGS}
_MODEL_PARTS = {
    "lm": "language model",
    "parser": "spaCy model",
    "version": "release",
    "code": "engine's code",
}


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def cast_fingerprint(cast: Cast) -> str:
    return digest(cast.digest(None), {doc_id: cast.digest(doc_id) for doc_id in _named_ids(cast)})


def _ingredients(recipe: Recipe) -> dict[str, Any]:
    """All that affects every shard, by the names that a user knows."""
    settings = {k: v for k, v in recipe.settings.items() if k not in _SETTINGS_WITHOUT_EFFECT}
    options = settings | {"doc_scope": recipe.doc_scope, "limit": recipe.limit}
    return {
        **{f"the {_MODEL_PARTS.get(name, name)}": value for name, value in recipe.model.items()},
        **{f"--{name.replace('_', '-')}": value for name, value in options.items()},
        "the columns": asdict(recipe.columns) | {"reference": None},
    }


def changes(old: Recipe, new: Recipe) -> list[str]:
    before, after = (_ingredients(recipe) | {"the cast": recipe.cast} for recipe in (old, new))
    return [name for name in before | after if before.get(name) != after.get(name)]


def shard_fingerprints(
    surveys: Sequence[Survey], layout: Layout, recipe: Recipe, cast: Cast, schema: pa.Schema
) -> list[str]:
    """One for each file. `schema` is the inputs' common one, which a file without rows takes."""
    common = digest(FORMAT_VERSION, UNIT_LINES, _ingredients(recipe), cast.digest(None))
    own = [digest(survey.file.name, survey.file.rows, survey.content) for survey in surveys]
    sharers = {files for file in layout.files for files in file.sharers}
    shared = {files: digest([own[index] for index in files]) for files in sharers}
    named = pa.array([doc_id.encode() for doc_id in _named_ids(cast)], pa.large_binary())

    fingerprints = []
    for survey, identity, file in zip(surveys, own, layout.files, strict=True):
        if survey.pieces is None:
            fingerprints.append(digest(common, identity, schema.to_string()))
            continue
        present = named
        if len(named):
            present = named.filter(pc.is_in(named, survey.pieces["doc_id"].combine_chunks()))
        people = {doc_id: cast.digest(doc_id) for doc_id in map(bytes.decode, present.to_pylist())}
        neighbours = sorted(shared[files] for files in file.sharers)
        fingerprints.append(digest(common, identity, neighbours, people))
    return fingerprints


def _named_ids(cast: Cast) -> list[str]:
    return sorted({member.doc_id for member in cast.members if member.doc_id is not None})
