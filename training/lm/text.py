"""Finds and reads the text for a language model."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ...schemas.compression import COMPRESSED_SUFFIXES, READ_ERRORS, through_codec
from ...schemas.errors import InputError
from ..files import PARQUET_SUFFIXES, find_files

_SUFFIXES_IN_FOLDERS = (*PARQUET_SUFFIXES, ".txt", *(f".txt{s}" for s in COMPRESSED_SUFFIXES))


def find_texts(patterns: Iterable[str]) -> list[Path]:
    return find_files(patterns, _SUFFIXES_IN_FOLDERS)


def read_sentences(files: Iterable[Path], column: str) -> Iterator[str]:
    """The non-null values of `column` in Parquet files, and the lines of any other file."""
    for path in files:
        if path.suffix in PARQUET_SUFFIXES:
            yield from _parquet_values(path, column)
        else:
            yield from _text_lines(path)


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
