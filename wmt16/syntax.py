"""Tokenises, tags and parses German and English with spaCy's small models."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from spacy.language import Language as Pipeline
from spacy.tokens import Doc, Token
from tqdm import tqdm

from ..engine.packs.spacy_model import load_parser
from ..engine.rewriter.dummy_it import is_dummy
from ..engine.rewriter.syntax import words_of
from .task import Language

Tokens = tuple[str, ...]

SUBJECTS = frozenset({"nsubj", "nsubjpass", "expl", "sb", "ep"})
"""English and German dependency labels. `ep` is the "es" of "es gibt"."""

_MODELS: dict[Language, str] = {"de": "de_core_news_sm", "en": "en_core_web_sm"}


class Word(NamedTuple):
    """`pos` is a Universal Dependencies tag, and `tag` a Penn or STTS one. A root heads itself."""

    form: str
    lemma: str
    pos: str
    tag: str
    dep: str
    head: int
    gender: str
    number: str
    dummy: bool
    """An English "it" that refers to nothing."""


Sentence = tuple[Word, ...]


class Parser:
    """Loads its model on first use."""

    def __init__(self, language: Language) -> None:
        self.language: Language = language

    @property
    def _pipeline(self) -> Pipeline:
        return load_parser(_MODELS[self.language], ("ner", "senter"))

    def tokenise(self, texts: Iterable[str]) -> list[Tokens]:
        tokenizer = self._pipeline.tokenizer
        # The English lemmatiser would leave "’re" as it is, which gives its subject away.
        plain = (" ".join(text.replace("’", "'").split()) for text in texts)
        return [tuple(token.text for token in tokenizer(text)) for text in plain]

    def parse(self, lines: Iterable[Tokens]) -> dict[Tokens, Sentence]:
        """A word for each token, as the tokens are given."""
        distinct = sorted(set(lines), key=lambda tokens: (len(tokens), tokens))
        pipeline = self._pipeline
        docs = pipeline.pipe((Doc(pipeline.vocab, _respelled(t)) for t in distinct), batch_size=64)
        progress = tqdm(docs, f"Parsing {self.language}", len(distinct), leave=False, disable=None)
        return {tokens: self._words(doc) for tokens, doc in zip(distinct, progress, strict=True)}

    def genders(self, nouns: Sequence[str]) -> dict[str, str]:
        """Masc, Fem or Neut for German nouns, each analysed alone. Neut if the model is silent."""
        pipeline = self._pipeline
        # After a preposition it is clearly a noun, and no article suggests a gender.
        docs = (Doc(pipeline.vocab, ["mit", noun[:1].upper() + noun[1:]]) for noun in nouns)
        unneeded = [n for n in pipeline.pipe_names if n not in ("tok2vec", "morphologizer")]
        analysed = zip(nouns, pipeline.pipe(docs, disable=unneeded), strict=True)
        return {noun: _morph(doc[1], "Gender") or "Neut" for noun, doc in analysed}

    def _words(self, doc: Doc) -> Sentence:
        its = [t for t in doc if self.language == "en" and t.lower_ == "it"]
        words = words_of(doc, doc.text) if its else []
        dummies = {t.i for t in its if is_dummy(words[t.i], t.dep_ in SUBJECTS)}
        return tuple(
            Word(
                token.text,
                # The German lemma of any punctuation mark is "--".
                token.text if token.lemma_ in ("", "--") else token.lemma_,
                token.pos_,
                token.tag_,
                token.dep_,
                token.head.i,
                _morph(token, "Gender"),
                _morph(token, "Number"),
                token.i in dummies,
            )
            for token in doc
        )


def _morph(token: Token, name: str) -> str:
    return "".join(token.morph.get(name, [])[:1])


def _respelled(tokens: Tokens) -> list[str]:
    """The organisers' files have "doesn 't", and spaCy learned "does n't"."""
    words = list(tokens)
    for at, (first, second) in enumerate(pairwise(tokens)):
        if second == "'t" and len(first) > 1 and first.endswith("n"):
            words[at : at + 2] = first[:-1], "n't"
    return words
