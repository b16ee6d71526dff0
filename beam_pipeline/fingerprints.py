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
from .compute import pc
from .layout import Layout
from .survey import Survey

# These change only the speed, or are paths whose content the model's fingerprint covers.
_SETTINGS_WITHOUT_EFFECT = {"batch_tokens", "model", "encoder", "spacy_model", "lm"}


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def cast_fingerprint(cast: Cast) -> str:
    return digest(cast.digest(None), {doc_id: cast.digest(doc_id) for doc_id in _named_ids(cast)})


def shard_fingerprints(
    surveys: Sequence[Survey], layout: Layout, recipe: Recipe, cast: Cast, schema: pa.Schema
) -> list[str]:
    """One for each file. `schema` is the inputs' common one, which a file without rows takes."""
    common = digest(
        FORMAT_VERSION,
        UNIT_LINES,
        recipe.package_version,
        recipe.model,
        {k: v for k, v in recipe.settings.items() if k not in _SETTINGS_WITHOUT_EFFECT},
        asdict(recipe.columns) | {"reference": None},
        recipe.doc_scope,
        cast.digest(None),
    )
    own = [digest(survey.file.name, survey.file.rows, survey.content) for survey in surveys]
    sharers = {files for file in layout.files for files in file.sharers}
    shared = {files: digest([own[index] for index in files]) for files in sharers}
    named = pa.array([doc_id.encode() for doc_id in _named_ids(cast)], pa.large_binary())

    fingerprints = []
    for survey, identity, file in zip(surveys, own, layout.files, strict=True):
        if survey.pieces is None:
            fingerprints.append(digest(common, identity, schema.to_string()))
            continue
        present = named.filter(pc.is_in(named, survey.pieces["doc_id"].combine_chunks()))
        people = {doc_id: cast.digest(doc_id) for doc_id in map(bytes.decode, present.to_pylist())}
        neighbours = sorted(shared[files] for files in file.sharers)
        fingerprints.append(digest(common, identity, neighbours, people))
    return fingerprints


def _named_ids(cast: Cast) -> list[str]:
    return sorted({member.doc_id for member in cast.members if member.doc_id is not None})
