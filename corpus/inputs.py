"""Finds the input files and names their shards."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from ..schemas.columns import Columns, Reading
from ..schemas.errors import InputError
from ..schemas.messages import listed
from . import storage
from .formats.pairing import may_be_translations, paired
from .formats.reader import holds_lines
from .rows import InputFile, open_footer, open_text_input, stamps

_PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
_TEXT_SUFFIX = re.compile(r"\.(csv|tsv|tab|txt|jsonl|ndjson|json)(\.gz)?$", re.IGNORECASE)
_LAST_SUFFIX = re.compile(r"(\.[a-z]+)?(\.gz)?$", re.IGNORECASE)
_MOST_NOTES = 10


@dataclass(frozen=True)
class Inputs:
    # For each shard's name, its input's path, in file order.
    paths: dict[str, str]
    # The files in a folder or glob that are not taken as input.
    ignored: list[str]
    reading: Reading = field(default_factory=Reading)
    # For the path of each input that is text, the files that are line-aligned with it, by role.
    texts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def open(self, name: str) -> tuple[InputFile, pa.Schema]:
        path = self.paths[name]
        if path not in self.texts:
            return open_footer(path, name)
        return open_text_input(path, name, self.texts[path], self.reading)

    def key(self, name: str) -> str:
        """Changes with whatever `open` depends on, other than the input's own file."""
        if (partners := self.texts.get(self.paths[name])) is None:
            return ""
        return repr((self.reading, partners, stamps(list(partners.values()))))

    def notes(self, columns: Columns, files: Sequence[InputFile]) -> Iterator[str]:
        if self.ignored:
            yield f"note: Passing over {listed(self.ignored)}. To read such a file, name it."
        if columns.source != self.reading.names["source"]:
            yield f"note: Reading {columns.source} as source, {columns.translation} as translation."
        texts = (file.text for file in files if file.text)
        notes = list(dict.fromkeys(note for text in texts for note in text.notes(columns.doc_id)))
        yield from notes[:_MOST_NOTES]
        if rest := notes[_MOST_NOTES:]:
            yield f"note: ... and {len(rest):,} more like these."


def find_inputs(
    arguments: Sequence[str], output: str, reading: Reading | None = None, missing_ok: bool = False
) -> Inputs:
    """Expands files, folders and globs, and refuses any that `output` overlaps.

    With `missing_ok`, an argument may match nothing.
    """
    reading = reading or Reading()
    given = _given_partners(reading)
    expanded = {}
    for argument in arguments:
        with storage.reading(argument):
            expanded[argument] = _expand(argument, output)
    every = list(dict.fromkeys(path for _, paths, _ in expanded.values() for path in paths))
    named = {paths[0] for _, paths, problem in expanded.values() if problem is None}
    if "source" in given:
        pairs = {path: given for path in every if may_be_translations(path, path in named)}
    else:
        pairs = {path: partners | given for path, partners in paired(every, named).items()}
    partners = {path for files in (given, *pairs.values()) for path in files.values()}

    roots: dict[str, str] = {}
    texts: dict[str, Mapping[str, str]] = {}
    for argument, (root, paths, problem) in expanded.items():
        paths = [path for path in paths if path not in partners]
        with storage.reading(argument):
            taken = [path for path in paths if _claims_to_be_parquet(path)]
            if not taken:
                taken = paths if problem is None else _texts_among(paths, pairs, reading)
                texts |= {path: pairs.get(path, {}) for path in taken}
        if not taken and problem and not missing_ok and partners.isdisjoint(expanded[argument][1]):
            only = listed([posixpath.basename(path) for path in paths])
            raise InputError(
                f"{problem}{only and ', only '}{only}. Check the path. An input is Parquet, CSV, "
                "TSV or JSON Lines, or line-aligned text with names such as a.ja and a.en."
            )
        for path in taken:
            roots.setdefault(path, root)
    if given and not any(texts.values()) and (roots or not missing_ok):
        raise InputError(
            f"No input is line-aligned with {listed(list(given.values()))}. Give the English text "
            "file as the input, and the Japanese one with --source-file."
        )

    names = _with_parquet_suffixes(_shard_names(roots), texts)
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
    used = {*roots, *(path for files in texts.values() for path in files.values())}
    return Inputs(
        {name: names[name] for name in sorted(names, key=natural_order)},
        sorted(set(every) - used),
        reading,
        texts,
    )


def is_hidden(name: str) -> bool:
    return any(part.startswith(("_", ".")) for part in name.split("/"))


def _given_partners(reading: Reading) -> dict[str, str]:
    paths = {role: storage.normalised(path) for role, path in reading.aligned.items()}
    for role, path in paths.items():
        with storage.reading(path):
            if not storage.is_file(path):
                raise InputError(f"There is no file {reading.aligned[role]}. Check the path.")
    return paths


def _expand(argument: str, output: str) -> tuple[str, list[str], str | None]:
    """The folder that shard names start from, the files, and what to say if none is an input.

    The last is None for an argument that names a file.
    """
    path = storage.normalised(argument)
    if storage.is_file(path):
        return posixpath.dirname(path), [path], None

    names = storage.names_under(path)
    if names or os.path.isdir(path):
        root, problem = path, f"The folder {argument} holds no input file"
        if storage.is_within(output, root):
            raise _overlap(argument, output)
    elif re.search(r"[*?[]", argument):
        root, problem = storage.fixed_folder(path), f"No input file matches {argument}"
        names = _matching_names(path, root)
        if _would_match_shards(path, names, output):
            raise _overlap(argument, output)
    else:
        root, problem = path, f"There is no file or folder {argument}"
    return root, [storage.join(root, name) for name in names if not is_hidden(name)], problem


def _texts_among(paths: list[str], pairs: Mapping[str, object], reading: Reading) -> list[str]:
    """Leaves out a README, a cast or a manifest. Tables that all lack the columns stay, to fail."""
    candidates = [path for path in paths if path in pairs or _TEXT_SUFFIX.search(path)]
    return [path for path in candidates if path in pairs or holds_lines(path, reading)] or [
        path for path in candidates if not re.search(r"\.(txt|json)(\.gz)?$", path, re.IGNORECASE)
    ]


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
    from apache_beam.io.filesystem import FileSystem

    match = re.compile(FileSystem.translate_pattern(pattern.replace("**/", "**"))).match
    ancestors = [output[: slash.start()] for slash in re.finditer("/", output + "/")]
    return any(map(match, ancestors + [storage.join(output, name) for name in names]))


def _claims_to_be_parquet(path: str) -> bool:
    if path.lower().endswith(_PARQUET_SUFFIXES):
        return True
    if _TEXT_SUFFIX.search(path) or not storage.is_file(path):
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


def _with_parquet_suffixes(names: dict[str, str], texts: Container[str]) -> dict[str, str]:
    """Makes lines.csv lines.parquet, or lines.csv.parquet if another input wants that name."""
    wanted = {
        name: _LAST_SUFFIX.sub(".parquet", name, count=1) if path in texts else name
        for name, path in names.items()
    }
    counts = Counter(wanted.values())
    renamed = {
        f"{name}.parquet" if path in texts and counts[wanted[name]] > 1 else wanted[name]: path
        for name, path in names.items()
    }
    if lost := set(names.values()) - set(renamed.values()):
        raise InputError(f"The shard of {min(lost)} would have another's name. Rename it.")
    return renamed


def natural_order(name: str) -> tuple[list[str | int], str]:
    """Puts part-2 before part-10."""
    pieces = re.split(r"([0-9]+)", name)
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name


def _overlap(input_path: str, output: str) -> InputError:
    return InputError(
        f"The output folder {output} overlaps the input {input_path}, so shards would overwrite "
        "input or be read as input. Give --output a folder apart from the input."
    )
