"""All that is particular to a source language, in one profile each."""

import re

from .japanese import JAPANESE
from .profile import Language

__all__ = ["JAPANESE", "LANGUAGES", "SOURCE_LETTER", "SOURCE_TAGS", "Language", "in_any_language"]

LANGUAGES = {language.code: language for language in (JAPANESE,)}


def in_any_language(pattern: str) -> str:
    """A regular expression that matches what the field named `pattern` does in any profile."""
    return "(?:" + "|".join(getattr(language, pattern) for language in LANGUAGES.values()) + ")"


SOURCE_LETTER = re.compile(in_any_language("letter"))
# The words by which a file's or a column's name says that it holds a source language.
SOURCE_TAGS = "|".join(tag for language in LANGUAGES.values() for tag in language.tags)
