"""Markup of subtitles and game scripts, which stays in the text but hidden from the models."""

import re

# What follows "<" where the brackets hold speech, as in <He left.> or <Me?>.
_SPEECH = (
    r"(?:(?i:s?he|we|they|you|him|her|them|me)\b(?![-:]|[^<>]*=)|"
    # Not <v Ken>, <font red>, <a href="x"> or a placeholder such as <your name>.
    r"(?!(?:v|lang|(?i:font))[.\s]|[^<>]*=|(?!it )[a-z_-]+ [a-z_-]+ ?/?>)"
    r"(?:[^<>]*?[A-Za-z](?:[.,!?…]*+(?:\s++|\\N)|['’])[A-Za-z]|[A-Za-z]+[.,!?…]+>))"
)
_TAG = rf"<(?:/|(?!{_SPEECH}))[A-Za-z][^<>]*>"
_GAME_CODE = (
    # RPG Maker's colours, icons and pauses. \N[1], \P[1] and \V[1] stand for words, so they stay.
    r"[\\¥](?![Nnh]|[PpVv]\[)[A-Za-z]{1,12}\[(?:[\d,. -]{1,24}|#\w{3,8})\]"
    r"|\\(?:[.|!^$}]|\{(?!\\))"
    # Ren'Py's tags, and BBCode.
    r"|\{/?(?:[ibuswp]|nw|fast|color|size|font|cps)(?:=[^{}]{1,80})?\}"
    r"|\[/?(?:[ibu]|color|size|font)(?:=[^\[\]]{1,80})?\]"
)
# Also WebVTT timestamps, ASS override blocks, and ASS line breaks and hard spaces.
MARKUP = re.compile(rf"{_TAG}|<\d[\d:.]+>|\{{\\[^{{}}]*\}}|{_GAME_CODE}|\\[Nnh]")
LINE_BREAK = re.compile(r"\\[Nn]|<(?i:br) ?/?>")


def strip_markup(text: str) -> str:
    return MARKUP.sub(lambda found: " " if parts_words(found[0]) else "", text)


def blank_markup(text: str) -> str:
    """Spaces in place of markup, so that offsets hold."""
    return MARKUP.sub(lambda found: " " * len(found[0]), text)


def parts_words(markup: str) -> bool:
    return markup == "\\h" or bool(LINE_BREAK.match(markup))
