"""Finds and reads the text for a language model."""

import glob
import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ..engine.compression import COMPRESSED_SUFFIXES, READ_ERRORS, through_codec
from ..schemas.errors import InputError

_PARQUET_SUFFIXES = (".parquet", ".pq")
_SUFFIXES_IN_FOLDERS = (*_PARQUET_SUFFIXES, ".txt", *(f".txt{s}" for s in COMPRESSED_SUFFIXES))


def find_texts(patterns: Iterable[str]) -> list[Path]:
    """The files that these files, folders and globs name, each once."""
    found: dict[Path, Path] = {}
    for pattern in patterns:
        matches = [pattern] if Path(pattern).exists() else glob.glob(pattern, recursive=True)
        files = [file for match in sorted(matches) for file in _files_at(Path(match))]
        if not files:
            raise InputError(
                f"Found no text at {pattern}. Give a file, a glob, or a folder with .parquet or "
                ".txt files."
            )
        for file in files:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def read_sentences(files: Iterable[Path], column: str) -> Iterator[str]:
    """The non-null values of `column` in Parquet files, and the lines of any other file."""
    for path in files:
        if path.suffix in _PARQUET_SUFFIXES:
            yield from _parquet_values(path, column)
        else:
            yield from _text_lines(path)


def _files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [
        file
        for file in sorted(path.rglob("*"))
        if file.name.endswith(_SUFFIXES_IN_FOLDERS)
        and file.is_file()
        and not any(part.startswith(("_", ".")) for part in file.relative_to(path).parts)
    ]


def _parquet_values(path: Path, column: str) -> Iterator[str]:
    try:
        with pq.ParquetFile(path) as file:
            names = file.schema_arrow.names
            if column not in names:
                raise InputError(
                    f"{path} has no column {column!r}. Name the English one with --column: "
                    f"{', '.join(names)}."
                )
            for batch in file.iter_batches(columns=[column]):
                for value in batch[0].to_pylist():
                    if isinstance(value, str):
                        yield value
                    elif value is not None:
                        raise InputError(
                            f"Column {column!r} of {path} holds {batch[0].type}, not text. Name "
                            "the English one with --column."
                        )
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(
            f"Can't read {path} as Parquet: {str(error).rstrip('. ')}. Replace it or leave it out."
        ) from error


def _text_lines(path: Path) -> Iterator[str]:
    try:
        with (
            path.open("rb") as file,
            io.TextIOWrapper(through_codec(file, path), encoding="utf-8-sig") as lines,
        ):
            yield from lines
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text. Convert it, or if it is Parquet, end its name in .parquet."
        ) from error
    except READ_ERRORS as error:
        raise InputError(f"Can't read {path}: {error}. Replace it or leave it out.") from error
