"""Who has just been talked about, by the source of the lines before a slot."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...gender import stated_genders
from ...languages.grammar import Analyser, Argument, Referent, Sentence
from ..classifiers.alignment import Tie
from ..windows import Text, Window
from .scores import HE_SHE, NOBODY, THIRD, one_hot

# How many lines back anyone is remembered, and how much of a mention outlasts each sentence.
_LINES, _FADING, _LASTING = 8, 0.7, 0.85
_NOT_ABSENT = frozenset(["it", "I", "you", "we"])


@dataclass(frozen=True, slots=True)
class Earlier:
    """A sentence before the slot's. `same_speaker` is None where nobody is named."""

    sentence: Sentence
    line: Text
    same_speaker: bool | None
    weight: float


class Discourse:
    """What came before one sentence of the window's line, which `tie` points to.

    It gives a number for each person, as the speaker of that line says it.
    """

    def __init__(self, window: Window, tie: Tie, analyse: Analyser) -> None:
        self._line = line = window.line
        self._sentence = tie.sentence
        before = window.before[-_LINES:]
        near = (*before, *window.after[:2])
        self._others = {text.speaker for text in near if text.speaker} - {line.speaker}

        def sentences() -> Iterator[tuple[Sentence, Text, bool | None]]:
            yield from ((s, line, True) for s in reversed(tie.sentences[: tie.number]))
            for text in reversed(before):
                same = text.speaker == line.speaker if text.speaker and line.speaker else None
                yield from ((s, text, same) for s in reversed(analyse(text.source)))

        # Nearest first.
        self.earlier = [Earlier(*found, _FADING**n) for n, found in enumerate(sentences())]

    def persons(self, argument: Argument, same_speaker: bool | None = True) -> np.ndarray:
        """The name of someone who takes part stands for "you", or for "I"."""
        if self._names(argument, self._line.speaker):
            return one_hot("I")
        if self.names_listener(argument):
            return one_hot("you")
        return heard_as(argument.referent, same_speaker)

    def names_listener(self, argument: Argument) -> bool:
        return bool(self._others) and any(self._names(argument, other) for other in self._others)

    @cached_property
    def topic(self) -> np.ndarray:
        """The last person who was a subject, in words or by the predicate's form."""
        for found in self.earlier:
            for clause in reversed(found.sentence.clauses):
                subject = clause.subject
                if subject and (persons := self.persons(subject, found.same_speaker))[4] == 0:
                    return persons * found.weight
        return NOBODY

    @cached_property
    def thread(self) -> np.ndarray:
        """Whom the talk has been about, followed from sentence to sentence.

        A subject in words takes the thread over. A person who is mentioned in passing takes half
        of it, and so does a predicate that suits only the speaker or the listener.
        """
        thread = NOBODY
        for found in reversed(self.earlier):
            thread = thread * _LASTING
            same, main = found.same_speaker, found.sentence.clauses[-1]
            people = [a for a in found.sentence.arguments if a.referent != "it"]
            for argument in people:
                if argument.case != "address":
                    share = 0.9 if argument.case in ("topic", "subject") else 0.5
                    thread = thread * (1 - share) + self.persons(argument, same) * share
            if not people and main.favours and main.favours <= {"I", "we", "you"}:
                said = "you" if main.favours == {"you"} else "I"
                thread = (thread + heard_as(said, same)) / 2
        return thread

    @cached_property
    def absent(self) -> np.ndarray:
        """How lately each third person was mentioned, in any part of a sentence."""
        lately = NOBODY
        for found in self.earlier:
            for argument in _talked_about(found.sentence):
                persons = self.persons(argument, found.same_speaker) * THIRD
                lately = np.maximum(lately, persons * found.weight)
        return lately

    @cached_property
    def only_absent(self) -> np.ndarray:
        """The one absent person in the talk, if there is just one. Unknown gender counts half."""
        mentions = [
            (argument, persons, found.weight)
            for found in (Earlier(self._sentence, self._line, True, 1), *self.earlier)
            for argument in _talked_about(found.sentence)
            if (persons := self.persons(argument, found.same_speaker) * HE_SHE).any()
        ]
        genders = {argument.referent for argument, _, _ in mentions}
        heads = {argument.head for argument, _, _ in mentions if not argument.is_pronoun}
        if len(genders) != 1 or len(heads) > 1:
            return NOBODY
        _, persons, weight = mentions[0]
        return persons / persons.sum() * weight**0.25

    @cached_property
    def gender(self) -> np.ndarray:
        """The last one that a word states, such as "sister", in either language."""
        for found in self.earlier:
            told = [argument.referent for argument in _talked_about(found.sentence)]
            told += [clause.states for clause in found.sentence.clauses]
            if found.line is not self._line:
                told += stated_genders(found.line.translation)
            if genders := [gender for gender in ("he", "she") if gender in told]:
                return one_hot(*genders) / len(genders) * found.weight**0.5
        return NOBODY

    def echo(self, tie: Tie) -> float:
        """From 0 to 1: how much of the clause repeats another speaker's words."""
        lemmas = {word.lemma for word in tie.clause.words if word.is_specific}
        shares = [0.0]
        for found in self.earlier:
            if found.same_speaker is False:
                said = {word.lemma for clause in found.sentence.clauses for word in clause.words}
                share = min(1.0, 2 * len(lemmas & said) / (len(lemmas) + 1))
                shares.append(share * found.weight**0.5)
        return max(shares)

    @staticmethod
    def _names(argument: Argument, speaker: str | None) -> bool:
        if not speaker or argument.is_pronoun or not argument.head:
            return False
        return argument.head == speaker or (argument.is_name and argument.head in speaker)


def _talked_about(sentence: Sentence) -> list[Argument]:
    """Those who may be absent people."""
    return [a for a in sentence.arguments if a.referent not in _NOT_ABSENT and a.case != "address"]


def heard_as(referent: Referent, same_speaker: bool | None) -> np.ndarray:
    """Another speaker's "I" is this one's "you", and the reverse."""
    if referent == "someone":
        return HE_SHE * 0.7
    if same_speaker or referent not in ("I", "you"):
        return one_hot(referent)
    if same_speaker is None:
        return one_hot("I", "you") / 2
    return one_hot("you" if referent == "I" else "I")
