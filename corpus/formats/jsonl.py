"""JSON Lines inputs. A value keeps its type, unless its column's types clash."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any, Literal

import pyarrow as pa

from ...schemas.errors import InputError
from ...schemas.sheets import SEAM, respelled
from .fields import holder
from .text import Record, Text

# Past these, an object is more likely a map or a tree than a row of columns.
_MAX_FIELDS, _MAX_DEPTH = 100, 8
# Python and pandas write NaN for a missing value.
_DECODER = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else float(name))
_KEY = re.compile(r'\s*[{,]\s*("(?:[^"\\]|\\.)*")\s*:\s*')
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u....|\\u....|\\.|.", re.DOTALL)


@dataclass(frozen=True)
class JsonLines:
    text: Text
    # The columns that are looked for, whose keys may be spelled otherwise.
    names: list[str]
    format: Literal["jsonl"] = "jsonl"

    @property
    def texts(self) -> list[Text]:
        return [self.text]

    @property
    def choices(self) -> object:
        """What, beside the bytes, decides the rows."""
        return self.text.encoding

    def records(self, offsets: Sequence[int] | None = None) -> Iterator[Record]:
        names = tuple(self.names)
        for line, offset, raw in self.text.numbered(offsets[0] if offsets else None):
            if raw.lstrip(SEAM).strip():
                row = self._parsed(raw.lstrip(SEAM), line)
                keys = _keys(tuple(row), names)
                yield Record((offset,), raw, dict(zip(keys, row.values(), strict=True)))

    def schema(self, shapes: Iterable["Shape"]) -> pa.Schema:
        """The columns that hold the objects of all these files."""
        common = Shape()
        for shape in shapes:
            common.merge(shape)
        return pa.schema([(key, s.type(key in self.names)) for key, s in common.inner.items()])

    def rewritten(self, record: Record, column: str, value: str) -> str:
        """The line with another string in one place. What the two share keeps its escapes."""
        raw = record.raw
        spans, escapes = _spans(raw, raw.index("{")), raw.lstrip(SEAM).isascii()
        spans = dict(zip(_keys(tuple(spans), tuple(self.names)), spans.values(), strict=True))
        outer = holder(column, spans)
        start, end = spans[outer]
        if outer != column:
            start, end = _spans(raw, start)[column[len(outer) + 1 :]]
        old, spelled = json.loads(raw[start:end]), _CHARACTER.findall(raw[start + 1 : end - 1])
        pieces = [
            "".join(spelled[a:b])
            if tag == "equal"
            else json.dumps(value[c:d], ensure_ascii=escapes)[1:-1]
            for tag, a, b, c, d in SequenceMatcher(None, old, value).get_opcodes()
        ]
        return raw[: start + 1] + "".join(pieces) + raw[end - 1 :]

    def _parsed(self, raw: str, line: int) -> dict[str, Any]:
        try:
            row = _DECODER.decode(raw)
            if "\\ud" in raw or "\\uD" in raw:
                json.dumps(row, ensure_ascii=False).encode()
            if isinstance(row, dict):
                return row
            problem = "this is not a JSON object"
        except UnicodeEncodeError:
            problem = "a \\u escape is half of a character"
        except (ValueError, RecursionError) as error:
            problem = f"this is not JSON ({getattr(error, 'msg', error)})"
        raise InputError(
            f"{self.text.path}, line {line}: {problem}. JSON Lines has one whole object on each "
            "line, with no array around them and no comma between them."
        )


def fitted(value: Any, type_: pa.DataType) -> Any:
    """The value as a column of this type holds it: as its JSON, if that has to be text."""
    if value is None or isinstance(value, str):
        return value
    if type_ == pa.string():
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, dict):
        return {key: fitted(item, type_.field(key).type) for key, item in value.items()}
    if isinstance(value, list):
        return [fitted(item, type_.value_type) for item in value]
    return value


@lru_cache
def _keys(keys: tuple[str, ...], names: tuple[str, ...]) -> list[str]:
    spelled = respelled(keys, names)
    return spelled if len(set(spelled)) == len(keys) else list(keys)


def _spans(raw: str, position: int) -> dict[str, tuple[int, int]]:
    """Where each value of the object at `position` starts and ends."""
    spans = {}
    while key := _KEY.match(raw, position):
        position = _DECODER.raw_decode(raw, key.end())[1]
        spans[json.loads(key[1])] = key.end(), position
    return spans


@dataclass
class Shape:
    """All that was seen in one place of the objects.

    Arrow's own inference reads dates out of strings, and gives up where types clash.
    """

    # The names of Python's types, and "object" for what is too large to be columns.
    kinds: set[str] = field(default_factory=set)
    # By key, and under "" for the items of a list.
    inner: dict[str, "Shape"] = field(default_factory=dict)
    # Of the largest whole number.
    bits: int = 0

    def add(self, value: Any, depth: int = 0) -> None:
        if value is None:
            return
        self.kinds.add((kind := type(value)).__name__)
        if kind is int:
            self.bits = max(self.bits, value.bit_length())
        elif kind is dict or kind is list:
            if depth > _MAX_DEPTH or len(self.inner) > _MAX_FIELDS:
                self.kinds.add("object")
                return
            for key, item in value.items() if kind is dict else (("", item) for item in value):
                self.at(key).add(item, depth + 1)

    def at(self, key: str) -> "Shape":
        return self.inner.get(key) or self.inner.setdefault(key, Shape())

    def merge(self, other: "Shape") -> None:
        self.kinds |= other.kinds
        self.bits = max(self.bits, other.bits)
        for key, shape in other.inner.items():
            self.at(key).merge(shape)

    def type(self, has_role: bool = False) -> pa.DataType:
        if self.kinds == {"dict"} and self.inner:
            return pa.struct([(key, shape.type()) for key, shape in self.inner.items()])
        if self.kinds == {"list"}:
            return pa.list_(self.inner.get("", Shape()).type())
        if has_role and self.kinds & {"dict", "list"}:
            # JSON is not a line to repair. The check of the columns refuses this type.
            return pa.json_()
        if self.kinds == {"bool"}:
            return pa.bool_()
        if self.kinds == {"int"} and self.bits <= 63:
            return pa.int64()
        if self.kinds in ({"float"}, {"int", "float"}) and self.bits <= 53:
            return pa.float64()
        return pa.string()


def shape_of(records: Iterable[Record]) -> Shape:
    shape = Shape()
    for record in records:
        for key, value in record.values.items():
            shape.at(key).add(value)
    return shape
