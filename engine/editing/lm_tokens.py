"""The tokeniser that the language model's training and its filter share."""

import re

from ..markup import strip_markup

CLITICS = frozenset({"n't", "'s", "'m", "'re", "'ve", "'ll", "'d"})

_PLAIN_QUOTES = str.maketrans("‘’ʼ＇´“”", "'''''\"\"")
_TOKEN = re.compile(
    r"""
      \w+?(?=n't\b) | n't\b              # do|n't
    | \w+
    | (?<=\w)'(?:s|m|re|ve|ll|d)\b       # he|'s
    | [^\s\x00-\x1f\x7f\ud800-\udfff]    # any other character that an ARPA file can hold
    """,
    re.VERBOSE | re.IGNORECASE,
)


def tokenise(text: str, *, fold_case: bool = True) -> list[str]:
    """Words, clitics and punctuation marks, so that a pronoun is always a token of its own."""
    text = strip_markup(text).translate(_PLAIN_QUOTES)
    return _TOKEN.findall(text.lower() if fold_case else text)
