"""All that is particular to a source language, in one profile each."""

import re

from .chinese import CHINESE
from .detection import language_of
from .japanese import JAPANESE
from .korean import KOREAN
from .profile import Language

__all__ = [
    "JAPANESE",
    "LANGUAGES",
    "SOURCE_LETTER",
    "SOURCE_TAGS",
    "Language",
    "in_any_language",
    "language_of",
]

LANGUAGES = {language.code: language for language in (JAPANESE, CHINESE, KOREAN)}


def in_any_language(pattern: str) -> str:
    """A regular expression that matches what the field named `pattern` does in any profile."""
    return "(?:" + "|".join(getattr(language, pattern) for language in LANGUAGES.values()) + ")"


SOURCE_LETTER = re.compile(in_any_language("letter"))
# The words by which a file's or a column's name says that it holds a source language.
SOURCE_TAGS = "|".join(tag for language in LANGUAGES.values() for tag in language.tags)
