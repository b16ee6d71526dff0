"""Words with their tags and dependencies, and the questions that the rules ask of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, takewhile

from spacy.tokens import Doc

from .lexicon import ADVERBS, CLITICS

SUBJECT_DEPS = ("nsubj", "nsubjpass", "csubj", "csubjpass", "expl")
AUX_DEPS = ("aux", "auxpass")
# No rule looks further than this many words, so that time grows in step with a sentence's length.
REACH = 120

_STRETCH = re.compile(r"[^.!?:\"“”\[\]()]+")
_LOWER_I = re.compile(r"(?<![\w(.'/-])i(?![\w)/-]|\.\w)")


@dataclass(frozen=True, slots=True)
class Voice:
    """`turn` counts subtitle dashes. `quote` is 0 for narration, or numbers the quotation.

    A quotation is `direct` unless it is a phrase within the narrator's own sentence.
    """

    turn: int = 0
    quote: int = 0
    direct: bool = False


@dataclass(eq=False, slots=True)
class Word:
    """A token. Past either end of the text, and above a root, lies a word that is falsy."""

    text: str = ""
    low: str = ""
    tag: str = ""
    dep: str = ""
    start: int = -1
    index: int = -1
    sentence: int = -1
    shouted: bool = False
    voice: Voice = Voice()
    head: "Word" = field(init=False, repr=False)
    prev: "Word" = field(init=False, repr=False)
    next: "Word" = field(init=False, repr=False)
    subject: "Word" = field(init=False, repr=False)
    children: list["Word"] = field(default_factory=list, repr=False)

    def __post_init__(self) -> None:
        self.head = self.prev = self.next = self.subject = self

    def __bool__(self) -> bool:
        return self.index >= 0

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_verb(self) -> bool:
        return self.tag.startswith("VB") or self.tag == "MD"

    @property
    def is_noun(self) -> bool:
        return self.tag.startswith("NN")

    @property
    def is_adverb(self) -> bool:
        return self.low in ADVERBS or self.tag.startswith("RB")

    @property
    def is_break(self) -> bool:
        """Punctuation, a symbol, or the edge of the text."""
        return not any(char.isalnum() for char in self.text)

    @property
    def is_clitic(self) -> bool:
        return self.low.lstrip("'") in CLITICS and (self.low[0] == "'" or self.touches_previous)

    @property
    def touches_previous(self) -> bool:
        return bool(self.prev) and self.prev.end == self.start

    @property
    def opens_compound(self) -> bool:
        """As "double" does in "double-check"."""
        hyphen = self.next
        return hyphen.text == "-" and hyphen.touches_previous and hyphen.next.touches_previous

    @property
    def speaker(self) -> tuple[int, int]:
        """Equal for words that can be in one clause."""
        return self.voice.turn, self.voice.quote if self.voice.direct else 0

    @property
    def clause(self) -> "Word":
        """The main verb of an auxiliary. Any other word is its own."""
        return self.head if self.dep in AUX_DEPS else self

    def child(self, *deps: str) -> "Word":
        return next((child for child in self.children if child.dep in deps), NOTHING)

    def all(self, *deps: str) -> list["Word"]:
        return [child for child in self.children if child.dep in deps]

    def ancestors(self) -> Iterator["Word"]:
        word = self
        for _ in range(REACH):
            if not (word := word.head):
                return
            yield word

    def following(self) -> Iterator["Word"]:
        """The rest of the sentence."""
        word = self
        for _ in range(REACH):
            if (word := word.next).sentence != self.sentence or not word:
                return
            yield word

    def preceding(self) -> Iterator["Word"]:
        """The earlier words of the sentence, nearest first."""
        word = self
        for _ in range(REACH):
            if (word := word.prev).sentence != self.sentence or not word:
                return
            yield word

    def around(self) -> Iterator["Word"]:
        return chain(self.preceding(), self.following())

    def back_to(self, earlier: "Word") -> Iterator["Word"]:
        """The words between an earlier one and this, nearest first."""
        return takewhile(lambda word: word.index > earlier.index, self.preceding())

    def past_adverbs(self) -> "Word":
        word = self.next
        while word.is_adverb:
            word = word.next
        return word

    def before_adverbs(self) -> "Word":
        word = self.prev
        while word.is_adverb:
            word = word.prev
        return word

    def ahead(self, count: int) -> str:
        """This word and the next, `count` in all, in lower case with spaces between."""
        word, found = self, []
        while word and len(found) < count:
            found.append(word.low)
            word = word.next
        return " ".join(found)


NOTHING = Word()


def parser_input(text: str) -> str:
    """The text, at the same offsets, in the case that the parser was trained on."""
    chars = list(text)
    for start, end in _shouted_spans(text):
        lowered = "".join(char.lower() if char.isascii() else char for char in text[start:end])
        chars[start:end] = re.sub(r"[a-z]", lambda first: first[0].upper(), lowered, count=1)
    return _LOWER_I.sub("I", "".join(chars))


def words_of(doc: Doc, text: str) -> list[Word]:
    """The words of `text`, from the parse of `parser_input(text)`."""
    shouted = {at for span in _shouted_spans(text) for at in range(*span)}
    words: list[Word] = []
    for token in doc:
        written = text[token.idx : token.idx + len(token)]
        loud = token.idx in shouted
        words.append(
            Word(written, written.lower(), token.tag_, token.dep_, token.idx, token.i, 0, loud)
        )
    for token, word in zip(doc, words, strict=True):
        word.prev = words[word.index - 1] if word.index else NOTHING
        word.next = words[word.index + 1] if word.index + 1 < len(words) else NOTHING
        word.head = NOTHING if token.head.i == token.i else words[token.head.i]
        if word.head:
            word.head.children.append(word)
    for word in words:
        word.subject = (NOTHING, *word.all(*SUBJECT_DEPS))[-1]
    for token, word in zip(doc, words, strict=True):
        if word.prev:
            word.sentence = word.prev.sentence + bool(token.is_sent_start and _may_start(word))
    return words


def _may_start(word: Word) -> bool:
    """The parser also starts sentences in mid-clause, and "And wants more." has no subject."""
    if word.low in ("and", "but", "or") and word.past_adverbs().tag == "VBZ":
        return word.past_adverbs().clause.subject.index > word.index
    return word.prev.is_break and word.prev.text != "," and not word.is_clitic


def _shouted_spans(text: str) -> list[tuple[int, int]]:
    """Stretches of two words or more that are all capitals, or the whole text if it is."""
    whole = text.isupper() and sum(char.isalpha() for char in text) > 1
    return [
        stretch.span()
        for stretch in _STRETCH.finditer(text)
        if stretch[0].isupper()
        and (whole or (len(stretch[0].split()) > 1 and re.search("[A-Z]{2}", stretch[0])))
    ]
