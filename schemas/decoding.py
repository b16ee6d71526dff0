"""Turns a file's bytes into text, and edits of that text back into bytes."""

import codecs
from collections.abc import Iterable
from dataclasses import dataclass

import chardet

from .errors import InputError

_JAPANESE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932"]
# Python's own codecs for these add or drop a BOM, and its Shift JIS lacks what Windows writes.
_EXACT = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le", "shift_jis": "cp932"}
_BOM = "\ufeff"


@dataclass(frozen=True)
class Decoded:
    """`text` is without the BOM, and keeps its line ends. `encoding` is a codec that adds none."""

    text: str
    encoding: str
    bom: bytes
    data: bytes

    def spliced(self, changes: Iterable[tuple[int, int, str]]) -> bytes:
        """The file with each (start, end, new text) of `text` replaced. They must not overlap.

        All other bytes are copied, since CP932 has two spellings for some characters.
        """
        pieces, position, offset = [self.bom], 0, len(self.bom)
        for start, end, new in sorted(changes, key=lambda change: change[:2]):
            stop = offset + len(self.text[position:start].encode(self.encoding))
            pieces += [self.data[offset:stop], new.encode(self.encoding)]
            position, offset = end, stop + len(self.text[start:end].encode(self.encoding))
        return b"".join([*pieces, self.data[offset:]])


def decode(
    data: bytes, name: str, encoding: str | None = None, *, japanese: bool = False
) -> Decoded:
    """Reads UTF-8, UTF-16, CP932 or Windows-1252, or else `encoding`. Errors name `name`.

    `japanese` says that the file holds Japanese, which rules out Windows-1252.
    """
    codec = exact_codec(encoding or detect(data, japanese), data)
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(codec, "replace").count("\n") + 1
        raise undecodable(f"{name}, line {line}", encoding) from error
    bom = _BOM.encode(codec) if text.startswith(_BOM) else b""
    return Decoded(text.removeprefix(_BOM), codec, bom, data)


def detect(data: bytes, japanese: bool) -> str:
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=_JAPANESE if japanese else [*_JAPANESE, "cp1252"],
        no_match_encoding="utf-8",
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


def exact_codec(encoding: str, start: bytes) -> str:
    """The codec that reads a BOM as a character, for a file that begins with `start`."""
    try:
        "".encode(encoding)
        codec = codecs.lookup(encoding).name
    except LookupError as error:
        raise InputError(
            f"There is no encoding {encoding!r}. Give one such as utf-8, utf-16, cp932 or cp1252."
        ) from error
    if codec == "utf-16" and start.startswith(codecs.BOM_UTF16_BE):
        return "utf-16-be"
    return _EXACT.get(codec, codec)


def undecodable(place: str, encoding: str | None) -> InputError:
    problem = f"not {encoding}" if encoding else "damaged, or in an encoding that was not expected"
    return InputError(
        f"{place}: the text is {problem}. Save it as UTF-8, or name its encoding with --encoding."
    )
