"""The three columns that a run adds to its input."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from .records import Edit, RepairedLine, Splice

SPLICE = pa.struct([("start", pa.int32()), ("end", pa.int32()), ("text", pa.string())])
ANCHOR = pa.struct([("line", pa.int32()), ("start", pa.int32())])
EDIT = pa.struct(
    [
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("before", pa.string()),
        ("after", pa.string()),
        ("from_person", pa.string()),
        ("to_person", pa.string()),
        ("confidence", pa.float64()),
        ("outcome", pa.string()),
        ("reason", pa.string()),
        ("splices", pa.list_(SPLICE)),
        ("anchor", ANCHOR),
        ("note", pa.string()),
    ]
)
OUTPUT_SCHEMA = pa.schema(
    [("repaired", pa.string()), ("edits", pa.list_(EDIT)), ("skip_reason", pa.string())]
)


def output_values(line: RepairedLine) -> dict[str, Any]:
    """The line's values for the columns of OUTPUT_SCHEMA, as plain lists and dicts."""
    return {
        "repaired": line.repaired,
        "edits": [_edit_values(edit) for edit in line.edits],
        "skip_reason": line.skip_reason,
    }


def output_table(lines: Sequence[RepairedLine]) -> pa.Table:
    return pa.Table.from_pylist([output_values(line) for line in lines], schema=OUTPUT_SCHEMA)


def edit_from_values(values: Mapping[str, Any]) -> Edit:
    """Reads back one item of the `edits` column."""
    anchor = values["anchor"]
    fields: dict[str, Any] = {
        **values,
        "splices": tuple(Splice(**splice) for splice in values["splices"]),
        "anchor": None if anchor is None else (anchor["line"], anchor["start"]),
    }
    return Edit(**fields)


def _edit_values(edit: Edit) -> dict[str, Any]:
    anchor = edit.anchor
    return {
        **asdict(edit),
        "splices": [asdict(splice) for splice in edit.splices],
        "anchor": None if anchor is None else {"line": anchor[0], "start": anchor[1]},
    }
