"""Turns a file's bytes into text, and edits of that text back into bytes."""

import codecs
from collections.abc import Iterable
from dataclasses import dataclass

import chardet

from .errors import InputError

# Python's own codecs for the first three add or drop a BOM. Its Shift JIS lacks what Windows
# writes, and its Shift JIS 2004 reads a backslash as ¥.
_EXACT = {
    "utf-8-sig": "utf-8",
    "utf-16": "utf-16-le",
    "utf-32": "utf-32-le",
    "shift_jis": "cp932",
    "shift_jis_2004": "cp932",
    "ascii": "utf-8",
}
_BOM = "\ufeff"
# Up to this confidence, chardet has recognised no language. That is so for damaged UTF-8, and for
# English from a Japanese Windows, where only the punctuation is CP932.
_CHANCE = 0.05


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
    """Reads `encoding`, or else the one that `detect` finds. Errors name `name`."""
    codec = exact_codec(encoding or detect(data, japanese), data)
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(codec, "replace").count("\n") + 1
        raise undecodable(f"{name}, line {line}", encoding) from error
    bom = _BOM.encode(codec) if text.startswith(_BOM) else b""
    return Decoded(text.removeprefix(_BOM), codec, bom, data)


def detect(data: bytes, cjk: bool = False) -> str:
    """The encoding that chardet finds likeliest for all of `data`.

    `cjk` says that the file holds Chinese, Japanese or Korean, which a few names are too little
    to show.
    """
    ranked = chardet.detect_all(
        data,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        compat_names=False,
    )
    expected = [found for found in ranked if cjk and found["language"] in ("zh", "ja", "ko")]
    best = (expected or ranked)[0]
    if expected or best["confidence"] > _CHANCE or best["encoding"] == "cp1252":
        return best["encoding"] or "utf-8"
    return "utf-8" if cjk else "cp932"


def exact_codec(encoding: str, start: bytes) -> str:
    """The codec that reads a BOM as a character, for a file that begins with `start`."""
    try:
        "".encode(encoding)
        codec = codecs.lookup(encoding).name
    except LookupError as error:
        raise InputError(
            f"There is no encoding {encoding!r}. Give one such as utf-8, utf-16, cp932 or cp1252."
        ) from error
    if codec in ("utf-16", "utf-32") and start.startswith(_BOM.encode(f"{codec}-be")):
        return f"{codec}-be"
    return _EXACT.get(codec, codec)


def undecodable(place: str, encoding: str | None) -> InputError:
    problem = f"not {encoding}" if encoding else "damaged, or in an encoding that was not expected"
    return InputError(
        f"{place}: the text is {problem}. Save it as UTF-8, or name its encoding with --encoding."
    )
