"""The fields of a struct column, which go by names such as `translation.en`."""

from collections.abc import Collection

import pyarrow as pa


def with_fields(schema: pa.Schema) -> pa.Schema:
    """The columns, and after them the fields of those that are structs."""
    fields = [
        inner for field in schema if pa.types.is_struct(field.type) for inner in field.flatten()
    ]
    return pa.schema([*schema, *(field for field in fields if field.name not in schema.names)])


def holder(name: str, columns: Collection[str]) -> str:
    """The column that has this name, or that has a field of this name."""
    if name in columns:
        return name
    return max((column for column in columns if name.startswith(f"{column}.")), key=len)


def column(batch: pa.RecordBatch, name: str) -> pa.Array:
    outer = holder(name, batch.schema.names)
    if outer == name:
        return batch[name]
    struct = batch[outer]
    return struct.flatten()[struct.type.get_field_index(name[len(outer) + 1 :])]


def with_column(batch: pa.RecordBatch, name: str, values: pa.Array) -> pa.RecordBatch:
    """The batch with other values, cast to the old type, in a column or field."""
    outer = holder(name, batch.schema.names)
    if (type_ := column(batch, name).type) == pa.null():
        return batch
    values = values.cast(type_)
    if outer != name:
        struct, fields = batch[outer], list(batch[outer].type)
        arrays = [
            values if f"{outer}.{field.name}" == name else struct.field(index)
            for index, field in enumerate(fields)
        ]
        values = pa.StructArray.from_arrays(arrays, fields=fields, mask=struct.is_null())
    index = batch.schema.get_field_index(outer)
    return batch.set_column(index, batch.schema.field(index), values)
