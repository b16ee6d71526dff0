"""Keeps a judge from a source that it can't read, where it would go by the English alone."""

import re
from collections.abc import Iterable

from ..schemas.errors import InputError
from ..schemas.records import Excerpt
from .garbled import check_legible, damage
from .languages import LANGUAGES, SOURCE_LETTER, language_of

# Fewer may be only names and codes.
_ENOUGH_LETTERS = 80


def check_source(texts: Iterable[str | None], expected: str | None, name: str) -> None:
    """Refuses a sample of the source called `name` unless it may be in the language `expected`."""
    texts = list(texts)
    check_legible(texts, name)
    language = LANGUAGES.get(expected or "")
    if language is None:
        return
    text = "\n".join(filter(None, texts))
    found = language_of([text])
    foreign = len(re.findall(r"[^\W\d_]", text)) >= _ENOUGH_LETTERS
    if found not in (language, None) or (foreign and not SOURCE_LETTER.search(text)):
        what = f"in {found.name}" if found else f"not in {language.name}"
        raise InputError(
            f"{name} is {what}, and this pack reads only {language.name}. Have a language model "
            "judge it (--judge MODEL --judge-url URL), or give --model a pack for that language."
        )


def stray_lines(excerpt: Excerpt, indices: Iterable[int], expected: str | None) -> set[int]:
    """Those of these lines that are in another language, as a large corpus always has a few."""
    language, lines = LANGUAGES.get(expected or ""), excerpt.with_context
    stray = set()
    for index in indices if language else ():
        # A short line in characters that Chinese and Japanese share goes by its neighbours.
        near = lines[max(index - 4, 0) : index + 5]
        found = language_of([lines[index].source]) or language_of(line.source for line in near)
        if found not in (language, None):
            stray.add(index)
    return stray


def garbled_lines(excerpt: Excerpt, indices: Iterable[int]) -> set[int]:
    """Those of these lines whose source is garbled, as when one of several joined files was."""
    lines = excerpt.with_context
    return {index for index in indices if damage(lines[index].source or "")}
