"""Finds the local files that a training command names."""

import glob
from collections.abc import Iterable
from pathlib import Path

from ..schemas.errors import InputError

PARQUET_SUFFIXES = (".parquet", ".pq")


def find_files(patterns: Iterable[str], suffixes: tuple[str, ...]) -> list[Path]:
    """The files that these files, folders and globs name, each once. `suffixes` sifts folders."""
    found: dict[Path, Path] = {}
    for pattern in patterns:
        matches = [pattern] if Path(pattern).exists() else glob.glob(pattern, recursive=True)
        files = [file for match in sorted(matches) for file in _files_at(Path(match), suffixes)]
        if not files:
            raise InputError(
                f"Found no text at {pattern}. Give a file, a glob, or a folder with files that "
                f"end in {', '.join(suffixes)}."
            )
        for file in files:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def find_corpora(patterns: Iterable[str]) -> list[Path]:
    return find_files(patterns, PARQUET_SUFFIXES)


def _files_at(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [
        file
        for file in sorted(path.rglob("*"))
        if file.name.endswith(suffixes)
        and file.is_file()
        and not any(part.startswith(("_", ".")) for part in file.relative_to(path).parts)
    ]
