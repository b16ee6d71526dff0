"""What each speaker says in a cue, with the place in the file of every character."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..engine.languages import SOURCE_LETTER, in_any_language
from ..engine.markup import LINE_BREAK, MARKUP
from ..engine.speech import DASH, RUBY, VOICE, asides
from ..schemas.records import MAX_LINE_CHARS
from .cues import Cue

Span = tuple[int, int]
# Says for each of the rows that a cue displays whether to read it.
RowFilter = Callable[[Sequence[str]], Sequence[bool]]

_TOKEN = re.compile(
    rf"(?P<newline>\r*\n|\r|{LINE_BREAK.pattern})|(?P<space>\\h)|(?P<entity>&#?\w{{1,8}};)"
    # An ASS drawing runs until it is switched off. Any other braces hold a tag or a comment.
    r"|(?P<tag>\{[^{}]*\\p[1-9][^{}]*\}.*?(?=\{[^{}]*\\p0|$)|\{[^{}]*\}"
    rf"|(?i:{RUBY.pattern})|{MARKUP.pattern})|."
)
_INVISIBLE = re.compile("[\0\x1a\u200b-\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
# Chinese ends a turn without a stop.
_DASH = re.compile(
    rf"(?:^|(?<=[.!?。！？] )|(?<={SOURCE_LETTER.pattern}\s)(?P<unstopped>))"
    rf"[^\S\n]*+(?P<dash>{DASH}+)(?!\d)",
    re.M,
)
_FURIGANA_STYLE = re.compile(in_any_language("reading_style"), re.I)


@dataclass(frozen=True, eq=False)
class Turn:
    """`spans` is parallel to `text`, in which a line break is "\\n"."""

    text: str
    spans: list[Span]
    speaker: str | None


def displayed(text: str) -> list[str]:
    """The rows that a viewer sees of a cue's text."""
    return [row.strip() for row in "".join(char for char, _ in _characters(text)).split("\n")]


def turns_of(cue: Cue, keep: RowFilter | None = None) -> list[Turn]:
    chars, spans = _read(cue, keep)
    if len(chars) > MAX_LINE_CHARS:
        return [Turn("".join(chars), spans, cue.speaker)]
    speakers = {0: cue.speaker}
    for voice in VOICE.finditer(cue.text):
        speakers[sum(start < cue.at + voice.start() for start, _ in spans)] = voice[1].strip()
    for aside in asides("".join(chars), True):
        chars[aside.start : aside.end] = " " * (aside.end - aside.start)
        if aside.speaker:
            speakers[aside.start] = aside.speaker
    text = "".join(chars)
    for found in _DASH.finditer(text):
        # "my sister / - who was ill - came" is one turn.
        is_new = found["unstopped"] is None and not _is_lower(text[found.end() :])
        if is_new or text.lstrip().startswith(found["dash"]):
            chars[found.start("dash") : found.end()] = " " * len(found["dash"])
            speakers.setdefault(found.start("dash"), None)
    turns, waiting = [], None
    for start, stop in pairwise([*sorted(speakers), len(chars)]):
        waiting = speakers[start] or waiting
        if any(char.isalnum() for char in chars[start:stop]):
            turns.append(_tidied("".join(chars[start:stop]), spans[start:stop], waiting))
            waiting = None
    return turns


def captions_of(cue: Cue, keep: RowFilter | None = None) -> list[Turn]:
    """The words in brackets that `turns_of` leaves out, but for speaker labels."""
    chars, spans = _read(cue, keep)
    text = "".join(chars)
    found = asides(text, True) if len(text) <= MAX_LINE_CHARS else []
    return [_tidied(text[a:b], spans[a:b], None) for a, b, speaker in found if not speaker]


def _read(cue: Cue, keep: RowFilter | None) -> tuple[list[str], list[Span]]:
    """Each character that the cue displays, and its place. A row that is not kept is blank."""
    if _FURIGANA_STYLE.search(cue.style):
        return [], []
    traced = list(_characters(cue.text))
    chars = [char for char, _ in traced]
    if keep:
        rows = "".join(chars).split("\n")
        kept = zip(rows, keep(rows), strict=True)
        chars = list("\n".join(row if is_kept else " " * len(row) for row, is_kept in kept))
    return chars, [(cue.at + start, cue.at + end) for _, (start, end) in traced]


def _is_lower(text: str) -> bool:
    return text.lstrip()[:1].islower()


def _characters(text: str) -> Iterator[tuple[str, Span]]:
    for token in _TOKEN.finditer(text):
        if token["tag"]:
            continue
        shown = "\n" if token["newline"] else " " if token["space"] else token[0]
        if token["entity"] and len(shown := html.unescape(shown)) != 1:
            yield from ((text[at], (at, at + 1)) for at in range(*token.span()))
        elif not _INVISIBLE.match(shown):
            yield shown, token.span()


def _tidied(text: str, spans: list[Span], speaker: str | None) -> Turn:
    """A gap that is not a single space stays one, so that no contraction is made across it."""
    chars: list[str] = []
    kept: list[Span] = []
    for word in re.finditer(r"(\s*+)(\S+)", text.rstrip()):
        gap = "" if not chars else "\n" if "\n" in word[1] else " " * min(len(word[1]), 2)
        chars += gap + word[2]
        kept += spans[word.start(2) - len(gap) : word.end()]
    return Turn("".join(chars), kept, speaker)
