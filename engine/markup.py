"""Subtitle markup, which is kept in the text but hidden from the models."""

import re

# HTML-like tags, WebVTT timestamps, ASS override blocks, and ASS line breaks and hard spaces.
MARKUP = re.compile(r"</?[A-Za-z][^<>]*>|<\d[\d:.]+>|\{\\[^{}]*\}|\\[Nnh]")


def strip_markup(text: str) -> str:
    return MARKUP.sub(lambda found: " " if found[0].startswith("\\") else "", text)


def blank_markup(text: str) -> str:
    """Spaces in place of markup, so that offsets hold."""
    return MARKUP.sub(lambda found: " " * len(found[0]), text)
