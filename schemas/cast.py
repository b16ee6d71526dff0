"""The cast file, in which a user declares people and their pronouns. See docs/reference/cast.md."""

import hashlib
import io
import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from .cells import is_missing, label
from .decoding import decode
from .errors import InputError
from .persons import PERSON_OF, Person
from .sheets import find_header, is_empty, read_rows

# Version 2 added blank pronouns, `zh`, `ko` and a draft's remarks. Version 1 is a part of it.
CAST_VERSION = 2
CAST_SUFFIXES = (".toml", ".csv", ".tsv")
# The fields that hold names in a source language.
SOURCE_FIELDS = ("ja", "zh", "ko")

_NAME_FIELDS = ("en", *SOURCE_FIELDS)
_FIELDS = (*_NAME_FIELDS, "pronouns", "doc_id")
_REMARKS = ("speaks", "named", "evidence", "note")
_DECLARABLE = ("he", "she", "they", "it")
_NAME_SEPARATOR = re.compile(r"[|;,、，；｜\n]")

# A person's fields, with the place to name in an error.
_Entries = Iterator[tuple[str, Mapping[str, Any]]]


@dataclass(frozen=True, slots=True)
class Member:
    """One person of a cast.

    `ja` has the names that the source uses, in Japanese or another language. `person` is None where
    the pronouns were left blank. `doc_id` None declares the person for every document.
    """

    en: tuple[str, ...]
    ja: tuple[str, ...]
    person: Person | None
    doc_id: str | None = None

    @property
    def name(self) -> str:
        """What to call the person in a message."""
        return (*self.en, *self.ja)[0]

    @property
    def in_both_languages(self) -> str:
        return " ".join((*self.en[:1], *self.ja[:1]))

    @property
    def names(self) -> frozenset[str]:
        return frozenset((*self.en, *self.ja))


class Drafted(NamedTuple):
    """A person in a draft, with their numbers of lines and what shows their gender."""

    member: Member
    speaks: int
    named: int
    evidence: str


@dataclass(frozen=True)
class Cast:
    members: tuple[Member, ...] = ()

    def declared_for(self, doc_id: str | None) -> Sequence[Member]:
        """The people with exactly this `doc_id`. None gives those of the whole run."""
        return self._by_document.get(doc_id, ())

    def members_of(self, doc_id: str | None) -> tuple[Member, ...]:
        """A document's own people, and those of the whole run who share no name with them."""
        own = self.declared_for(doc_id) if doc_id is not None else ()
        taken = {name for member in own for name in member.names}
        return (*own, *(m for m in self.declared_for(None) if taken.isdisjoint(m.names)))

    def digest(self, doc_id: str | None) -> str:
        """Changes with the whole run's people and this document's, not with format or order."""
        own = self.declared_for(doc_id) if doc_id is not None else ()
        return _digest(own, self._shared_digest) if own else self._shared_digest

    @cached_property
    def _shared_digest(self) -> str:
        return _digest(self.declared_for(None))

    @cached_property
    def _by_document(self) -> dict[str | None, list[Member]]:
        groups: dict[str | None, list[Member]] = {}
        for member in self.members:
            groups.setdefault(member.doc_id, []).append(member)
        return groups


def _digest(members: Iterable[Member], base: str = "") -> str:
    people = sorted((sorted(m.en), sorted(m.ja), m.person or "") for m in members)
    return hashlib.sha256((base + json.dumps(people)).encode()).hexdigest()


# A cast file's path, its people as dicts, or all that a TOML cast holds as one mapping.
CastLike = Cast | str | PathLike[str] | Sequence[Mapping[str, Any]] | Mapping[str, Any]


def as_cast(cast: CastLike | None) -> Cast | None:
    """What a `cast=` argument stands for."""
    if cast is None or isinstance(cast, Cast):
        return cast
    if isinstance(cast, str | PathLike):
        return read_cast(cast)
    table = cast if isinstance(cast, Mapping) else {"people": cast}
    cure = 'Give a list of people, such as [{"en": "Aki", "ja": "亜紀", "pronouns": "she"}].'
    return _cast_of(_table_entries(table, "cast", cure), "cast")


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
    reader = _toml_entries if cast_suffix(name) == ".toml" else _csv_entries
    try:
        text = decode(data, name, japanese=True).text
    except InputError as error:
        raise InputError(
            f"{name}: the file is not UTF-8, UTF-16 or CP932. Save it again as UTF-8."
        ) from error
    return _cast_of(reader(text, name), name)


def cast_suffix(name: str) -> str:
    """The suffix that gives a cast file's format, in lower case."""
    suffix = Path(name).suffix.lower()
    if suffix not in CAST_SUFFIXES:
        raise InputError(
            f"{name}: a cast file is TOML or CSV. End its name in .toml, .csv or .tsv."
        )
    return suffix


def _cast_of(entries: _Entries, name: str) -> Cast:
    members: dict[tuple[frozenset[str], str | None], Member] = {}
    for place, entry in entries:
        for member in _members(entry, place):
            earlier = members.setdefault((member.names, member.doc_id), member)
            if earlier.person is None:
                members[member.names, member.doc_id] = member
            elif member.person not in (None, earlier.person):
                raise InputError(
                    f"{place}: {member.name} is declared as {member.person!r} "
                    f"here and as {earlier.person!r} above. Keep one, or give each a doc_id."
                )
    if not members:
        raise InputError(f"{name}: it declares nobody. Add a person, or leave out the cast.")
    return Cast(tuple(members.values()))


def _toml_entries(text: str, name: str) -> _Entries:
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name}: not valid TOML: {error}. Correct it there.") from error
    return _table_entries(table, name, "Put each person under a [[people]] heading.")


def _table_entries(table: Mapping[str, Any], name: str, cure: str) -> _Entries:
    _check_version(table.get("version", CAST_VERSION), name)
    if unknown := [key for key in table if key not in ("version", "people")]:
        raise InputError(f"{name}: unknown key {unknown[0]!r}. {cure}")
    people = table.get("people", [])
    if not isinstance(people, list | tuple) or not all(isinstance(p, Mapping) for p in people):
        raise InputError(f"{name}: 'people' is not a list of tables. {cure}")
    for number, entry in enumerate(people, 1):
        place = f"{name}, person {number}"
        if unknown := [key for key in entry if key not in (*_FIELDS, *_REMARKS)]:
            raise InputError(
                f"{place}: unknown key {unknown[0]!r}. Use {', '.join(_FIELDS)} or note."
            )
        yield place, entry


def _csv_entries(text: str, name: str) -> _Entries:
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
    if not any(field in header for field in _NAME_FIELDS):
        raise InputError(f"{place}: no column holds names. Call one en, ja, zh or ko.")
    for column in header:
        if column.lower().startswith("doc") and "doc_id" not in header:
            raise InputError(f"{place}: unknown column {column!r}. Call it doc_id.")


def _csv_entry(cells: Mapping[str, str], place: str) -> dict[str, Any]:
    _check_version(cells.get("version") or CAST_VERSION, place)
    return {
        **{field: _NAME_SEPARATOR.split(cells.get(field, "")) for field in _NAME_FIELDS},
        "pronouns": cells.get("pronouns", ""),
        "doc_id": cells.get("doc_id") or [],
    }


def _check_version(found: object, place: str) -> None:
    if str(found) not in map(str, range(1, CAST_VERSION + 1)):
        raise InputError(
            f"{place}: the cast format's version is {found!r}, and this release reads 1 to "
            f"{CAST_VERSION}. Upgrade pronoun-repair, or correct the version."
        )


def _members(entry: Mapping[str, Any], place: str) -> list[Member]:
    en = _strings(entry, "en", place)
    source = tuple(dict.fromkeys(n for key in SOURCE_FIELDS for n in _strings(entry, key, place)))
    if not en and not source:
        raise InputError(f"{place}: the person has no name. Give one under en, ja, zh or ko.")
    if "pronouns" not in entry:
        raise InputError(f'{place}: pronouns is missing. Give them, or "" if they are not known.')
    person = _person(entry["pronouns"], place)
    documents = _strings(entry, "doc_id", place) or [None]
    return [Member(en, source, person, doc_id) for doc_id in documents]


def _strings(entry: Mapping[str, Any], key: str, place: str) -> tuple[str, ...]:
    value = entry.get(key)
    values = value if isinstance(value, list | tuple) else [value]
    # A table's records have None or NaN for an empty cell, and 7.0 for 7 in a column with one.
    allowed = (str, int, float) if key == "doc_id" else (str,)
    if any(type(item) not in allowed and not is_missing(item) for item in values):
        raise InputError(f"{place}: {key} is {value!r}. Give a quoted string or a list of them.")
    texts = (label(item) or "" for item in values)
    tidy = (text.strip() if key == "doc_id" else " ".join(text.split()) for text in texts)
    return tuple(dict.fromkeys(filter(None, tidy)))


def _person(pronouns: object, place: str) -> Person | None:
    if is_missing(pronouns) or not str(pronouns).strip():
        return None
    persons = {PERSON_OF.get(form) for form in re.findall(r"\w+", str(pronouns).lower())}
    person = persons.pop() if len(persons) == 1 else None
    if person is None or person not in _DECLARABLE:
        raise InputError(
            f"{place}: pronouns is {pronouns!r}. Give one of {', '.join(_DECLARABLE)}, "
            "or its forms, such as they/them."
        )
    return person
