"""Line-aligned text files, as OPUS and WMT publish them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

import pyarrow as pa

from ...schemas.columns import Reading
from ...schemas.sheets import SEAM
from .text import Record, Text, UnfitError, open_text


@dataclass(frozen=True)
class Aligned:
    # By column. The translations come first.
    files: dict[str, Text]
    # The column of document ids, and which tab-separated field of its file holds them.
    ids: tuple[str, int] | None
    format: Literal["aligned"] = "aligned"

    @property
    def texts(self) -> list[Text]:
        return list(self.files.values())

    @property
    def choices(self) -> object:
        """What, beside the bytes, decides the rows."""
        return [text.encoding for text in self.texts]

    def records(self, offsets: Sequence[int] | None = None) -> Iterator[Record]:
        readers = [text.numbered(at) for text, at in zip_longest(self.texts, offsets or ())]
        for lines in zip_longest(*readers):
            if None in lines:
                # An editor may have left blank lines at the end of one file.
                if any(line and line[2].strip() for line in lines):
                    raise self._unequal()
                continue
            _, starts, raws = zip(*lines, strict=True)
            texts = (raw.lstrip(SEAM).rstrip("\r\n") for raw in raws)
            values = dict(zip(self.files, texts, strict=True))
            if self.ids:
                name, index = self.ids
                values[name] = values[name].split("\t")[: index + 1][-1]
            yield Record(starts, raws[0], values)

    def schema(self, records: Iterable[Record]) -> pa.Schema:
        for _ in records:
            pass
        translation, *others = self.files
        names = [name for name in others if self.ids and name == self.ids[0]]
        names = dict.fromkeys([*names, others[0], translation, *others])
        return pa.schema([(name, pa.string()) for name in names])

    def rewritten(self, record: Record, column: str, value: str) -> str:
        return record.raw.replace(record.values[column], value, 1)

    def _unequal(self) -> UnfitError:
        counts = [f"{sum(1 for _ in text.lines()):,} in {text.path}" for text in self.texts]
        return UnfitError(
            f"Line-aligned files need the same number of lines, and there are {', '.join(counts)}. "
            "Check that they belong together, and look for a lost or added line break."
        )


def open_aligned(path: str, partners: Mapping[str, str], reading: Reading) -> Aligned:
    """`path` holds the translations. `partners` has the other files by role, the source first."""
    names, files, ids = reading.names, {}, None
    for role, file in {"translation": path, **partners}.items():
        cjk = role not in ("translation", "reference")
        files[names[role]], opening = open_text(file, reading.encoding, cjk)
        if role == "doc_id":
            # WMT writes a domain and then the id. OPUS starts with the id, and has more fields.
            fields = opening.partition(files[names[role]].newline)[0].split("\t")
            ids = names[role], int(len(fields) == 2 and not fields[1].strip().isdigit())
    return Aligned(files, ids)
