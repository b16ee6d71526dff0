"""Subtitle markup, which is kept in the text but hidden from the models."""

import re

# HTML-like tags, WebVTT timestamps, ASS override blocks, and ASS line breaks and hard spaces.
MARKUP = re.compile(r"</?[A-Za-z][^<>]*>|<\d[\d:.]+>|\{\\[^{}]*\}|\\[Nnh]")
LINE_BREAK = re.compile(r"\\[Nn]|<(?i:br) ?/?>")


def strip_markup(text: str) -> str:
    return MARKUP.sub(lambda found: " " if parts_words(found[0]) else "", text)


def blank_markup(text: str) -> str:
    """Spaces in place of markup, so that offsets hold."""
    return MARKUP.sub(lambda found: " " * len(found[0]), text)


def parts_words(markup: str) -> bool:
    return markup[0] == "\\" or bool(LINE_BREAK.match(markup))
