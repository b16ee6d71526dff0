"""Works out how each pronoun would read in every person, since the page has no rewriter."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from ..engine.excerpts import whole
from ..engine.packs.code import code_digest
from ..engine.sentences import extents
from ..engine.slots import find_slots
from ..engine.speech import spoken
from ..schemas.digests import digest
from ..schemas.errors import ModelError
from ..schemas.persons import PERSON_OF, PERSONS, Person
from ..schemas.records import MAX_LINE_CHARS, Slot, Splice, spliced
from .lines import WORD, ReviewLine

if TYPE_CHECKING:
    from ..engine.rewriter import Mention, Reading

# One pronoun, as the page takes it:
#   start   where it is in its line
#   spans   all that changes with it, its own word first. Each is the line relative to its own, a
#           start in that line, and the text there for each of PERSONS
#   unsure  the persons for which the rewriter could not tell what the verbs must be
# Offsets count UTF-16 units, as JavaScript does.
Pronoun = dict[str, Any]

_CODE = "engine/rewriter/*.py", "engine/slots.py", "review/pronouns.py"
_STRESSED = re.compile(rf"\b(?!I\b)(?:{'|'.join(PERSON_OF).upper()})\b")
_BE = {"I": "'m", "he": "'s", "she": "'s", "it": "'s"}


def utf16(text: str, offset: int) -> int:
    return offset + sum(char > "\uffff" for char in text[:offset])


class Pronouns:
    """`known` has the results on an earlier page by their keys. Only other lines need the parser.

    If the parser can't be loaded, those lines get no pronouns, and `problem` says why.
    """

    def __init__(self, spacy_model: str | None, known: Mapping[str, list[Pronoun]]) -> None:
        self._spacy_model, self._known = spacy_model, dict(known)
        self._read = None
        self.problem: str | None = None

    def of(self, document: Sequence[ReviewLine]) -> Iterator[tuple[str | None, list[Pronoun]]]:
        """For each line, the key of its result, if it has pronouns, and the result."""
        for index, seen in sorted(_sentences(document)):
            own, lines = seen.index(index), [document[n] for n in seen]
            texts = list(map(_words, lines))
            if len(texts[own]) > MAX_LINE_CHARS or not (slots := _slots(texts[own])):
                yield None, []
                continue
            distances = [n - index for n in seen]
            key = digest(code_digest(*_CODE), texts, distances)[:12]
            if key not in self._known and (reading := self._reading("\n".join(texts))):
                originals = [line.plain.translation or "" for line in lines]
                self._known[key] = _pronouns(reading, originals, distances, slots)
            yield (key, self._known[key]) if key in self._known else (None, [])

    def _reading(self, text: str) -> "Reading | None":
        if self._read is None and self.problem is None:
            from ..engine.rewriter import Rewriter

            try:
                self._read = lru_cache(maxsize=1)(Rewriter(self._spacy_model).read)
            except ModelError as error:
                self.problem = f"Some pronouns can only be changed by retyping the line. {error}"
        return self._read and self._read(text)


def _sentences(document: Sequence[ReviewLine]) -> Iterator[tuple[int, list[int]]]:
    """Each line's index, with those of the lines that are parsed as one with it."""
    speech = [n for n, line in enumerate(document) if not line.is_caption]
    yield from ((n, [n]) for n, line in enumerate(document) if line.is_caption)
    for extent in extents(whole([document[n].plain for n in speech])):
        yield from ((speech[own], [speech[n] for n in extent.seen]) for own in extent.lines)


def _words(line: ReviewLine) -> str:
    """What the parser reads of the line, at the same offsets."""
    if line.is_caption:
        return f" {(line.translation or '')[1:-1]} "
    return spoken(line.plain).translation or ""


def _slots(text: str) -> Sequence[Slot]:
    """Also those in capitals for stress, which a repair leaves as it would "IT" and "US"."""
    return find_slots(text if text.isupper() else _STRESSED.sub(lambda x: x[0].lower(), text))


def _pronouns(
    reading: "Reading", texts: Sequence[str], distances: Sequence[int], slots: Sequence[Slot]
) -> list[Pronoun]:
    """`distances` say how far each of the `texts` is from the line that has the `slots`."""
    from ..engine.rewriter import Mention

    own = distances.index(0)
    joined, starts = "\n".join(texts), list(accumulate((len(t) + 1 for t in texts), initial=0))
    words = {reading.offset(word): word for word in reading.words}
    pronouns = []
    for slot in slots:
        at = starts[own] + slot.start
        if mention := reading.mention_at(at):
            group = reading.referent(mention, lambda _: False)
        elif at in words:
            # Such as the "it" of "it's cold", which no repair touches, and a reviewer may.
            group = [Mention(words[at], slot.person, slot.role)]
        else:
            continue
        options = {new: _splices(reading, group, new) for new in PERSONS if new != slot.person}
        changed = [splice for splices, _ in options.values() for splice in splices]
        spans = []
        for start, end in _spans(joined, [Splice(at, at + 1, ""), *changed]):
            line = max(n for n, first in enumerate(starts) if first <= start)
            forms = [
                _within(joined, start, end, options[person][0] if person in options else ())
                for person in PERSONS
            ]
            span = [distances[line], utf16(texts[line], start - starts[line]), forms]
            spans.insert(0 if start <= at < end else len(spans), span)
        unsure = [person for person, (_, is_sure) in options.items() if not is_sure]
        pronouns.append({"start": utf16(texts[own], slot.start), "spans": spans, "unsure": unsure})
    return pronouns


def _splices(
    reading: "Reading", group: Sequence["Mention"], new: Person
) -> tuple[list[Splice], bool]:
    """The change, and whether its verbs are sure to agree.

    Unlike a repair, it may pass through "You told you" on the way to "You told me".
    """
    from ..engine.rewriter import Declined
    from ..engine.rewriter.agreement import verb_changes
    from ..engine.rewriter.inflection import AGREEMENT
    from ..engine.rewriter.spelling import pronoun, splices_for

    changes, is_sure = {}, True
    for mention in group:
        word = mention.word
        changes[word] = pronoun(new, mention.role, mention.person in ("we", "they"))
        try:
            changes |= verb_changes(mention, AGREEMENT[new])
        except Declined:
            is_sure = False
            if word.next.low in ("'m", "'s", "'re"):
                changes[word.next] = _BE.get(new, "'re")
    with suppress(Declined):
        return splices_for(changes, reading.plain), is_sure
    return [], False


def _spans(text: str, splices: Sequence[Splice]) -> list[tuple[int, int]]:
    """The stretches of whole words that the splices touch."""
    touched = {(splice.start, splice.end) for splice in splices}
    words = [w.span() for w in WORD.finditer(text) if any(_meet(w.span(), s) for s in touched)]
    spans: list[tuple[int, int]] = []
    for start, end in sorted([*touched, *words]):
        if spans and start <= spans[-1][1]:
            start, last = spans.pop()
            end = max(end, last)
        spans.append((start, end))
    return spans


def _meet(one: tuple[int, int], other: tuple[int, int]) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]


def _within(text: str, start: int, end: int, splices: Sequence[Splice]) -> str:
    own = [
        Splice(s.start - start, s.end - start, s.text) for s in splices if start <= s.start < end
    ]
    return spliced(text[start:end], own)
