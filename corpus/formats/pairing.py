"""Tells by their names which line-aligned files belong together."""

import re
from collections.abc import Collection, Mapping, Sequence

from ...engine.languages import SOURCE_TAGS

_ROLES = {
    "source": SOURCE_TAGS,
    "translation": "en|eng|english",
    "doc_id": "ids|docs|docids|doc-ids",
}
_NAME = re.compile(
    "(?P<stem>.*[/._-])(?:"
    + "|".join(f"(?P<{role}>{tags})" for role, tags in _ROLES.items())
    + r")(?:\.txt)?(?:\.gz)?",
    re.IGNORECASE,
)


def may_be_translations(path: str, is_named: bool) -> bool:
    if match := _NAME.fullmatch(path):
        return match.lastgroup == "translation"
    return is_named or path.lower().endswith((".txt", ".txt.gz"))


def paired(paths: Sequence[str], named: Collection[str]) -> dict[str, dict[str, str]]:
    """For each file of translations, its partners by role.

    Partners differ only in their tag, as corpus.ja and corpus.en do. But if the user `named` just
    one source, it and the one file of ids serve all the translations that they named.
    """
    tagged: dict[str, dict[str, str]] = {role: {} for role in _ROLES}
    for path in paths:
        if match := _NAME.fullmatch(path):
            tagged[str(match.lastgroup)][path] = match["stem"]
    translations = tagged.pop("translation")
    by_stem = {role: {stem: path for path, stem in files.items()} for role, files in tagged.items()}
    only = {role: _only(files, named) for role, files in tagged.items()}

    pairs = {}
    for path, stem in translations.items():
        partners = {
            role: partner
            for role in tagged
            if (
                partner := by_stem[role].get(stem)
                or (only["source"] and path in named and only[role])
            )
        }
        if "source" in partners:
            pairs[path] = partners
    return pairs


def _only(files: Mapping[str, str], named: Collection[str]) -> str | None:
    found = set(files).intersection(named)
    return found.pop() if len(found) == 1 else None
