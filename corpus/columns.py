"""Checks the inputs' columns, from their footers alone."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import pyarrow as pa

from ..engine.languages import SOURCE_TAGS
from ..schemas.arrow import OUTPUT_SCHEMA
from ..schemas.columns import Columns
from ..schemas.errors import InputError
from ..schemas.messages import listed
from .formats.fields import with_fields


class _Kind(NamedTuple):
    tests: Sequence[Callable[[pa.DataType], bool]]
    description: str


_TEXT = _Kind([pa.types.is_string], "strings")
# pandas stores integers with gaps as floats.
_LABEL = _Kind(
    [pa.types.is_string, pa.types.is_integer, pa.types.is_floating], "strings or numbers"
)
_ORDER = _Kind(
    [*_LABEL.tests, pa.types.is_decimal, pa.types.is_temporal],
    "numbers or times",
)
_KINDS = {"doc_id": _LABEL, "seq": _ORDER, "source": _TEXT, "translation": _TEXT, "speaker": _LABEL}

_LANGUAGES = {"source": SOURCE_TAGS, "translation": "en|eng|english"}


def check_columns(schemas: Mapping[str, pa.Schema], named: Mapping[str, str]) -> Columns:
    """Finds each role's column in the files' schemas, which are given by path.

    `named` holds the names that the user gave. Such a column must exist, even an optional one.
    """
    (first_path, first), *others = schemas.items()
    columns = _resolve(first_path, first, named)
    for path, schema in others:
        if not schema.equals(first):
            _check_names(path, schema)
            _check_same(first_path, first, path, schema)
    return columns


def require_texts(path: str, schema: pa.Schema, columns: Columns) -> None:
    """Refuses a file that, unlike the others, has no source or no translation."""
    for role, name in ("source", columns.source), ("translation", columns.translation):
        _require(path, with_fields(schema), name, role)


def _require(path: str, schema: pa.Schema, name: str, role: str) -> None:
    if name not in schema.names:
        raise InputError(
            f"{path} has no column {name!r}. Its columns are "
            f"{listed(list(map(repr, schema.names)), 20)}. Name the right one with {_flag(role)}."
        )


def _resolve(path: str, schema: pa.Schema, named: Mapping[str, str]) -> Columns:
    if not schema.names:
        raise InputError(f"{path} is empty: it has no rows and no columns. Write or copy it again.")
    _check_names(path, schema)
    schema = with_fields(schema)
    named = _languages(schema, named)
    found = {}
    for role, default in asdict(Columns()).items():
        name: Any = named.get(role, default)
        if role in named or role in ("source", "translation"):
            _require(path, schema, name, role)
        elif name not in schema.names or name in named.values():
            name = None
        found[role] = name
        if name is not None and role in _KINDS:
            _check_type(path, schema.field(name), role)
    if found["source"] == found["translation"]:
        raise InputError(
            f"The column {found['source']!r} is both source and translation. "
            f"Check {_flag('source')} and {_flag('translation')}."
        )
    return Columns(**found)


def _languages(schema: pa.Schema, named: Mapping[str, str]) -> dict[str, str]:
    """Adds the fields of a Hugging Face style struct, such as `translation.ja`, to `named`."""
    struct, named = named.get("translation", "translation"), dict(named)
    if struct in schema.names and pa.types.is_struct(schema.field(struct).type):
        named.pop("translation", None)
    elif "." in struct and "source" not in schema.names:
        struct = struct.rpartition(".")[0]
    else:
        return named
    for role, codes in _LANGUAGES.items():
        pattern = re.compile(rf"{re.escape(struct)}\.({codes})([-_]\w+)?", re.IGNORECASE)
        if len(fields := list(filter(pattern.fullmatch, schema.names))) == 1:
            named.setdefault(role, fields[0])
    named.setdefault("translation", struct)
    return named


def _check_names(path: str, schema: pa.Schema) -> None:
    for name, count in Counter(schema.names).items():
        if count > 1:
            raise InputError(f"{path} has {count} columns named {name!r}. Keep one.")
        if name in OUTPUT_SCHEMA.names:
            raise InputError(
                f"{path} already has a column {name!r}, which the run would add. If the file is "
                "a shard of an earlier run, give that run's input. Otherwise rename the column."
            )


def _check_type(path: str, field: pa.Field, role: str) -> None:
    kind, values = _KINDS[role], _value_type(field.type)
    if not pa.types.is_null(values) and not any(test(values) for test in kind.tests):
        raise InputError(
            f"The column {field.name!r} of {path} has the type {field.type}, and {role} needs "
            f"{kind.description}. Convert it, or name another column with {_flag(role)}."
        )


def _check_same(first_path: str, first: pa.Schema, path: str, schema: pa.Schema) -> None:
    for name in dict.fromkeys(first.names + schema.names):
        if name not in first.names or name not in schema.names:
            has, lacks = (first_path, path) if name in first.names else (path, first_path)
            difference = f"{has} has a column {name!r} and {lacks} has not"
        elif _value_type(first.field(name).type) != _value_type(schema.field(name).type):
            difference = (
                f"{name!r} is {first.field(name).type} in {first_path} "
                f"and {schema.field(name).type} in {path}"
            )
        else:
            continue
        raise InputError(
            f"The inputs' columns differ: {difference}. Their shards could not be read as one "
            "table. Give the files the same columns, or run them into separate folders."
        )


def _value_type(type_: pa.DataType) -> pa.DataType:
    """The type apart from how it is laid out in memory."""
    if pa.types.is_dictionary(type_):
        return _value_type(type_.value_type)
    if pa.types.is_struct(type_):
        return pa.struct(sorted((field.name, _value_type(field.type)) for field in type_))
    if pa.types.is_large_string(type_) or pa.types.is_string_view(type_):
        return pa.string()
    return type_


def _flag(role: str) -> str:
    return f"--{role.replace('_', '-')}-column"
