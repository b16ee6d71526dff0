"""The cast file, in which a user declares people and their pronouns. See docs/reference/cast.md."""

import hashlib
import io
import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from .decoding import decode
from .errors import InputError
from .persons import PERSON_OF, Person
from .sheets import find_header, is_empty, read_rows

CAST_VERSION = 1

_FIELDS = ("en", "ja", "pronouns", "doc_id")
_DECLARABLE = ("he", "she", "they", "it")
_NAME_SEPARATOR = re.compile(r"[|;,、，；｜\n]")


@dataclass(frozen=True, slots=True)
class Member:
    """One declared person. `doc_id` None declares them for every document."""

    en: tuple[str, ...]
    ja: tuple[str, ...]
    person: Person
    doc_id: str | None = None

    @property
    def names(self) -> frozenset[str]:
        return frozenset((*self.en, *self.ja))


@dataclass(frozen=True)
class Cast:
    members: tuple[Member, ...] = ()

    def members_of(self, doc_id: str | None) -> tuple[Member, ...]:
        """A document's own people, and those of the whole run who share no name with them."""
        shared = self._by_document.get(None, [])
        own = self._by_document.get(doc_id, []) if doc_id is not None else []
        taken = {name for member in own for name in member.names}
        return (*own, *(member for member in shared if taken.isdisjoint(member.names)))

    def digest(self, doc_id: str | None) -> str:
        """Changes only with what applies to this document, not with the file's format or order."""
        people = sorted((sorted(m.en), sorted(m.ja), m.person) for m in self.members_of(doc_id))
        return hashlib.sha256(json.dumps(people).encode()).hexdigest()

    @cached_property
    def _by_document(self) -> dict[str | None, list[Member]]:
        groups: dict[str | None, list[Member]] = {}
        for member in self.members:
            groups.setdefault(member.doc_id, []).append(member)
        return groups


def as_cast(cast: Cast | str | PathLike[str] | None) -> Cast | None:
    """What a `cast=` argument stands for."""
    return cast if cast is None or isinstance(cast, Cast) else read_cast(cast)


def read_cast(path: str | PathLike[str]) -> Cast:
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(
            f"{path}: can't read the cast file: {error.strerror}. Check the path."
        ) from error
    return parse_cast(data, str(path))


def parse_cast(data: bytes, name: str) -> Cast:
    """Reads a cast file's bytes. `name` gives the format by its suffix, and is named in errors."""
    readers = {".toml": _toml_entries, ".csv": _csv_entries, ".tsv": _csv_entries}
    reader = readers.get(Path(name).suffix.lower())
    if reader is None:
        raise InputError(
            f"{name}: a cast file is TOML or CSV. End its name in .toml, .csv or .tsv."
        )
    try:
        text = decode(data, name, japanese=True).text
    except InputError as error:
        raise InputError(
            f"{name}: the file is not UTF-8, UTF-16 or CP932. Save it again as UTF-8."
        ) from error

    members: dict[tuple[frozenset[str], str | None], Member] = {}
    for place, entry in reader(text, name):
        for member in _members(entry, place):
            earlier = members.setdefault((member.names, member.doc_id), member)
            if earlier.person != member.person:
                raise InputError(
                    f"{place}: {(*member.en, *member.ja)[0]} is declared as {member.person!r} "
                    f"here and as {earlier.person!r} above. Keep one, or give each a doc_id."
                )
    if not members:
        raise InputError(f"{name}: the file declares nobody. Add a person, or leave out the cast.")
    return Cast(tuple(members.values()))


def _toml_entries(text: str, name: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name}: not valid TOML: {error}. Correct it there.") from error
    _check_version(table.pop("version", CAST_VERSION), name)
    people = table.pop("people", [])
    if table or not isinstance(people, list) or not all(isinstance(p, dict) for p in people):
        found = (
            f"unknown key {next(iter(table))!r}" if table else "'people' is not a list of tables"
        )
        raise InputError(f"{name}: {found}. Put each person under a [[people]] heading.")
    for number, entry in enumerate(people, 1):
        place = f"{name}, person {number}"
        if unknown := [key for key in entry if key not in (*_FIELDS, "note")]:
            raise InputError(
                f"{place}: unknown key {unknown[0]!r}. Use {', '.join(_FIELDS)} or note."
            )
        yield place, entry


def _csv_entries(text: str, name: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
    lines = list(io.StringIO(text, newline=""))
    found = find_header(lines, (*_FIELDS, "version"), lambda cells: "pronouns" in cells)
    if found is None:
        raise InputError(
            f"{name}: no header has a 'pronouns' column. Start with the line en,ja,pronouns."
        )
    header, dialect = found
    _check_header(header.cells, f"{name}, line {header.line}")
    _, *rows = read_rows(lines[header.line - 1 :], replace(dialect, spaced=True), name, header.line)
    for row in rows:
        place = f"{name}, line {row.line}"
        cells = [cell.strip() for cell in row.cells]
        if any(cells[len(header.cells) :]):
            raise InputError(
                f"{place}: more cells than the header has. Put | between a person's names."
            )
        if not is_empty(row):
            yield place, _csv_entry(dict(zip(header.cells, cells, strict=False)), place)


def _check_header(header: list[str], place: str) -> None:
    """Other columns are ignored, but not a misspelt doc_id: it would declare for every document."""
    for column in header:
        if column in _FIELDS and header.count(column) > 1:
            raise InputError(f"{place}: the column {column!r} is there twice. Keep one.")
    if "en" not in header and "ja" not in header:
        raise InputError(f"{place}: no column holds names. Call one en or ja.")
    for column in header:
        if column.lower().startswith("doc") and "doc_id" not in header:
            raise InputError(f"{place}: unknown column {column!r}. Call it doc_id.")


def _csv_entry(cells: Mapping[str, str], place: str) -> dict[str, Any]:
    _check_version(cells.get("version") or CAST_VERSION, place)
    return {
        "en": _NAME_SEPARATOR.split(cells.get("en", "")),
        "ja": _NAME_SEPARATOR.split(cells.get("ja", "")),
        "pronouns": cells.get("pronouns", ""),
        "doc_id": cells.get("doc_id") or [],
    }


def _check_version(found: object, place: str) -> None:
    if str(found) != str(CAST_VERSION):
        raise InputError(
            f"{place}: the cast format's version is {found!r}, and this release reads "
            f"{CAST_VERSION}. Upgrade pronoun-repair, or correct the version."
        )


def _members(entry: Mapping[str, Any], place: str) -> list[Member]:
    en, ja = (_strings(entry, key, place) for key in ("en", "ja"))
    if not en and not ja:
        raise InputError(f"{place}: the person has no name. Give one under en, ja or both.")
    person = _person(entry.get("pronouns", ""), place)
    return [Member(en, ja, person, doc_id) for doc_id in _strings(entry, "doc_id", place) or [None]]


def _strings(entry: Mapping[str, Any], key: str, place: str) -> tuple[str, ...]:
    value = entry.get(key, [])
    values = value if isinstance(value, list) else [value]
    allowed = (str, int) if key == "doc_id" else (str,)
    if any(type(item) not in allowed for item in values):
        raise InputError(f"{place}: {key} is {value!r}. Give a quoted string or a list of them.")
    texts = (str(item).strip() if key == "doc_id" else " ".join(item.split()) for item in values)
    return tuple(dict.fromkeys(filter(None, texts)))


def _person(pronouns: object, place: str) -> Person:
    persons = {PERSON_OF.get(form) for form in re.findall(r"\w+", str(pronouns).lower())}
    person = persons.pop() if len(persons) == 1 else None
    if person is None or person not in _DECLARABLE:
        raise InputError(
            f"{place}: pronouns is {pronouns!r}. Give one of {', '.join(_DECLARABLE)}, "
            "or its forms, such as they/them."
        )
    return person
