"""Tells what a line says from what a subtitler added: furigana, captions and speaker labels.

Prose has brackets and colons too, so a line that shows no sign of being a subtitle loses only what
prose is unlikely to have.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ..schemas.records import Line
from .languages import SOURCE_LETTER, in_any_language
from .markup import LINE_BREAK, MARKUP, strip_markup

DASH = r"(?:[-‐‑–—―－]|>>|≫)"
VOICE = re.compile(r"<v(?:\.[^\s<>]*)?[ \t]+([^<>]+)>")
RUBY = re.compile(r"<(r[tp]|ruby-text)\b[^<>]*>[^<]*(?:</\1>)?", re.I)

_WORTH_A_LOOK = re.compile(r"[(\[（［【〔《<{\\:：*≫]")
_SUBTITLE = re.compile(r"</?(?:[ibuvc]|font|ruby)\b[^<>]*>|\{\\|\\N|^[-–—] ?[A-Z(\[]", re.M)

_READING = re.compile(in_any_language("reading"))
_PROSE_READING = re.compile(in_any_language("prose_reading"))
_LONGEST_CUE = 40

_BRACKETED = re.compile(
    r"[(（][^()（）]{1,120}[)）]|[\[［][^\[\]［］]{1,120}[\]］]|[【〔][^【】〔〕]{1,40}[】〕]"
    r"|(?<![\w*])\*\w[^*\n]{1,40}\*(?![\w*])"
)
_SOUND = re.compile(
    r"(?:\w+ ){0,2}(?:(?:sigh|laugh|chuckl|giggl|cough|gasp|sob|groan|grunt|sniffl|scoff|scream"
    r"|whisper|exhal|inhal)(?:e?s|b?ing)|cries|laughter|applause|clears \w+ throat)(?: \w+){0,2}"
    f"|{in_any_language('sound')}",
    re.I,
)
_NO_NAME = re.compile(f"[、。！？!?…]|{in_any_language('not_a_name')}")
_WHOSE_VOICE = re.compile(in_any_language("voice_suffix"))
# Captions and labels are a few words, with no stop and nothing in the past tense.
_BRIEF = re.compile(r"[A-Za-z'’-]+(?: [A-Za-z'’-]+){0,5}(?: \d)?")
_BRIEF_SOURCE = re.compile(r"\d{0,2}[^\W\d](?:[^\W\d]|[・･ 　]){0,11}\d?")
# (1) and (1948 - ) are part of the text. At the start of a row, （２人） and [2 shots] are not.
_NO_DIGIT = re.compile(r"\D")
_WORDS = re.compile(r"\D|\d{1,2} ?[^\W\d]")
_NARRATES = re.compile(r"\b(?:was|were|had|did|is|are|has|\w{3,}ed)\b")

_ROW_OPENS = re.compile(rf"(?:^|\n)\s*+{DASH}?\s*+\Z")
_SENTENCE_OPENS = re.compile(rf"[.!?。！？…♪:][\"”」]?\s*+{DASH}?\s*+\Z")
_GOES_ON = re.compile(rf"\s*[a-z,.;、。]|{in_any_language('goes_on')}")
_LABEL = re.compile(
    rf"(?:^|(?<=[.!?] ))(?:[^\S\n]|{DASH})*+"
    r"(?P<name>[A-ZÀ-Þ][\w.'’-]{0,20}(?: [A-ZÀ-Þ#\d&][\w.'’-]{0,20}){0,3}"
    rf"|[^\W\d_A-Za-z][\w・]{{0,9}}(?: {SOURCE_LETTER.pattern}{{1,3}})?)"
    r"[^\S\n]*+(?:[(\[][^()\[\]]{1,30}[)\]])?(?:[：≫]|:(?![\d/]))",
    re.M,
)
_NO_LABEL = re.compile(
    r"\b(?:I|you|he|she|it|we|they|note|notice|warning|caution|update|important|p\.?s|n\.?b|source"
    rf"|photo|chapter|episode|part|step)\b|{in_any_language('heading')}",
    re.I,
)


class Aside(NamedTuple):
    """A span that nobody says. A label has the `speaker` that it names."""

    start: int
    end: int
    speaker: str | None = None


@lru_cache(maxsize=4096)
def spoken(line: Line) -> Line:
    """The line as the models should see it, which is empty if it is only a caption.

    The translation keeps its offsets and its tags. A label gives the speaker, unless one is known.
    """
    source, translation = line.source or "", line.translation or ""
    if line.skip_reason or not (_WORTH_A_LOOK.search(source) or _WORTH_A_LOOK.search(translation)):
        return line
    subtitle = bool(_SUBTITLE.search(translation) or _SUBTITLE.search(source))
    theirs, ours = _asides_in(source, subtitle), _asides_in(translation, subtitle)
    named = line.speaker and translation.lower().startswith(f"{line.speaker.lower()}:")
    if not subtitle and (named or any(aside.speaker for aside in (*theirs, *ours))):
        subtitle = True
        theirs, ours = _asides_in(source, True), _asides_in(translation, True)
    if theirs or subtitle:
        for aside in reversed(theirs):
            source = source[: aside.start] + source[aside.end :]
        source = " ".join(strip_markup(source).split())
    labels = [aside for aside in ours if aside.speaker]
    for aside in ours:
        # A dash still tells the rewriter that someone else is speaking.
        turns = aside in labels[1:] and not re.search(rf"{DASH}\s*$", translation[: aside.start])
        translation = _blanked(translation, aside, "-" * turns)
    if not strip_markup(translation).strip():
        translation = " " * len(translation)
    voices = [*VOICE.findall(line.translation or ""), *VOICE.findall(line.source or "")]
    sides = [a.speaker for a in theirs if a.speaker], [a.speaker for a in labels], voices
    names = next(filter(None, map(set, sides)), {None})
    return Line(source, translation, line.speaker or (names.pop() if len(names) == 1 else None))


def asides(text: str, subtitle: bool) -> list[Aside]:
    """Those of a text without markup, in order. None overlaps another."""
    found: list[Aside] = []
    for finder in (_readings, _labels, _brackets, _labels):
        for aside in finder(text, subtitle):
            found = [old for old in found if not aside.start <= old.start < aside.end]
            found.append(aside)
            text = _blanked(text, aside)
    return sorted(found, key=lambda aside: aside.start)


def _asides_in(marked_up: str, subtitle: bool) -> list[Aside]:
    ruby = [Aside(*found.span()) for found in RUBY.finditer(marked_up)]
    for aside in ruby:
        marked_up = _blanked(marked_up, aside)
    text = MARKUP.sub(lambda m: ("\n" * bool(LINE_BREAK.match(m[0]))).ljust(len(m[0])), marked_up)
    found = asides(text, subtitle)
    found += [r for r in ruby if not any(a.start <= r.start < a.end for a in found)]
    return sorted(found, key=lambda aside: aside.start)


def _blanked(text: str, aside: Aside, mark: str = "") -> str:
    return text[: aside.start] + mark.ljust(aside.end - aside.start) + text[aside.end :]


def _readings(text: str, subtitle: bool) -> Iterator[Aside]:
    if subtitle or len(_PROSE_READING.sub("", text)) <= _LONGEST_CUE:
        for found in (_READING if subtitle else _PROSE_READING).finditer(text):
            yield Aside(*found.span())


def _labels(text: str, subtitle: bool) -> Iterator[Aside]:
    if not re.search("[:：≫]", text):
        return
    for found in _LABEL.finditer(text):
        name, start = found["name"], found.start("name")
        capitals = name.isupper() and len(name) > 1 and not SOURCE_LETTER.search(name)
        signs = capitals + subtitle + bool(_ROW_OPENS.search(text[:start]))
        if signs >= 2 and not _NO_LABEL.search(name):
            yield Aside(start, found.end(), name.title() if capitals else name)


def _brackets(text: str, subtitle: bool) -> Iterator[Aside]:
    for found in _BRACKETED.finditer(text):
        inside, mark = " ".join(found[0][1:-1].split()), found[0][0]
        before, after = text[: found.start()], text[found.end() :]
        in_source = bool(SOURCE_LETTER.search(inside))
        opens_row = bool(_ROW_OPENS.search(before))
        apart = (opens_row or _SENTENCE_OPENS.search(before)) and not _GOES_ON.match(after)
        if _SOUND.fullmatch(inside):
            aside = Aside(*found.span())
        elif mark == "*" or not (_WORDS if opens_row else _NO_DIGIT).match(inside):
            continue
        else:
            if subtitle:
                hidden = apart or opens_row or mark in "[［" or inside.isupper()
            elif in_source:
                hidden = apart and opens_row and mark in "(（" and _BRIEF_SOURCE.fullmatch(inside)
            else:
                brief = _BRIEF.fullmatch(inside) and not _NARRATES.search(inside)
                hidden = apart and mark in "([" and brief
            if not hidden:
                continue
            # Without a colon, an English name can't be told from a sound.
            name = _WHOSE_VOICE.sub("", inside)
            is_label = in_source and opens_row and after.strip() and not _NO_NAME.search(name)
            aside = Aside(*found.span(), name.replace(" ", "") if is_label and name else None)
        text = _blanked(text, aside)
        yield aside
