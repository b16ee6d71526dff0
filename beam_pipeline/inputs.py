"""Finds the input files and names their shards."""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from apache_beam.io.filesystem import FileSystem

from ..schemas.errors import InputError
from . import storage
from .terminal import listed

_SUFFIXES = (".parquet", ".parq", ".pq")


@dataclass(frozen=True)
class Found:
    # For each shard's name, its input's path, in file order.
    paths: dict[str, str]
    # Files in a folder or glob that neither are Parquet nor claim to be.
    ignored: list[str]


def find_inputs(arguments: Sequence[str], output: str) -> Found:
    """Expands files, folders and globs, and refuses any that `output` overlaps."""
    roots: dict[str, str] = {}
    ignored: list[str] = []
    for argument in arguments:
        with storage.reading(argument):
            root, paths, others = _expand(argument, output)
        for path in paths:
            roots.setdefault(path, root)
        ignored += others

    names = _shard_names(roots)
    for name, path in names.items():
        if storage.is_within(path, output):
            raise _overlap(path, output)
        if is_hidden(name):
            raise InputError(
                f"The shard of {path} would be {name}, and Parquet readers pass over names that "
                "start with _ or a dot. Rename it."
            )
        if path != path.encode(errors="replace").decode():
            raise InputError(f"The name of {path} is not UTF-8. Rename it.")
    return Found(
        {name: names[name] for name in sorted(names, key=_natural_order)},
        sorted(set(ignored) - set(roots)),
    )


def is_hidden(name: str) -> bool:
    return any(part.startswith(("_", ".")) for part in name.split("/"))


def _expand(argument: str, output: str) -> tuple[str, list[str], list[str]]:
    """The folder that shard names start from, the Parquet files, and the other files."""
    path = storage.normalised(argument)
    if storage.is_file(path):
        return posixpath.dirname(path), [path], []

    names = storage.names_under(path)
    if names or os.path.isdir(path):
        root, problem = path, f"The folder {argument} holds no Parquet file"
        if storage.is_within(output, root):
            raise _overlap(argument, output)
    elif re.search(r"[*?[]", argument):
        root, problem = storage.fixed_folder(path), f"No Parquet file matches {argument}"
        names = _matching_names(path, root)
        if _would_match_shards(path, names, output):
            raise _overlap(argument, output)
    else:
        raise InputError(f"There is no file or folder {argument}. Check the path.")

    paths, others = [], []
    for name in names:
        if not is_hidden(name):
            file = storage.join(root, name)
            (paths if _claims_to_be_parquet(file) else others).append(file)
    if not paths:
        only = f", only {listed([posixpath.basename(file) for file in others])}" if others else ""
        raise InputError(f"{problem}{only}. Check the path, or convert the data to Parquet.")
    return root, paths, others


def _matching_names(pattern: str, root: str) -> list[str]:
    paths = []
    for match in storage.matches(pattern):
        if os.path.isdir(match):
            paths += [storage.join(match, name) for name in storage.names_under(match)]
        else:
            paths.append(match)
    return [path.removeprefix(storage.join(root, "")) for path in dict.fromkeys(paths)]


def _would_match_shards(pattern: str, names: list[str], output: str) -> bool:
    """Whether the next run would take this run's shards as input."""
    match = re.compile(FileSystem.translate_pattern(pattern.replace("**/", "**"))).match
    ancestors = [output[: slash.start()] for slash in re.finditer("/", output + "/")]
    return any(map(match, ancestors + [storage.join(output, name) for name in names]))


def _claims_to_be_parquet(path: str) -> bool:
    if path.lower().endswith(_SUFFIXES):
        return True
    if not storage.is_file(path):
        return False
    with storage.open_file(path) as file:
        return file.read(4) == b"PAR1"


def _shard_names(roots: dict[str, str]) -> dict[str, str]:
    names = {path.removeprefix(storage.join(root, "")): path for path, root in roots.items()}
    folders = {name[: slash.start()] for name in names for slash in re.finditer("/", name)}
    if len(names) == len(roots) and folders.isdisjoint(names):
        return names
    # Two inputs want one name, so the names keep the folders that tell them apart.
    local = {path: "/" + path.replace("://", "/").lstrip("/") for path in roots}
    shared = posixpath.commonpath([posixpath.dirname(path) for path in local.values()])
    return {posixpath.relpath(local[path], shared): path for path in roots}


def _natural_order(name: str) -> tuple[list[str | int], str]:
    """Puts part-2 before part-10."""
    pieces = re.split(r"([0-9]+)", name)
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name


def _overlap(input_path: str, output: str) -> InputError:
    return InputError(
        f"The output folder {output} overlaps the input {input_path}, so shards would overwrite "
        "input or be read as input. Give --output a folder apart from the input."
    )
