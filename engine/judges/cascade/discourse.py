"""Who has just been talked about, by the source of the lines before a slot."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...gender import stated_genders
from ...languages.grammar import Analyser, Argument, Referent, Sentence
from ..classifiers.alignment import Tie
from ..windows import Text, Window
from .scores import HE_SHE, NOBODY, THIRD, one_hot

# How many lines back anyone is remembered, and how much of a mention outlasts each sentence.
_LINES, _FADING, _LASTING = 8, 0.7, 0.85


@dataclass(frozen=True, slots=True)
class Earlier:
    """A sentence before the slot's. `same_speaker` is None where nobody is named."""

    sentence: Sentence
    line: Text
    same_speaker: bool | None
    weight: float


class Discourse:
    """Each method gives a number for each person, as the speaker of the window's line says it."""

    def __init__(self, window: Window, analyse: Analyser) -> None:
        self._line, self._analyse = window.line, analyse
        self._before = window.before[-_LINES:]
        near = (*self._before, *window.after[:2])
        self._others = {text.speaker for text in near if text.speaker} - {window.line.speaker}

    def earlier(self, tie: Tie) -> list[Earlier]:
        """Nearest first."""

        def sentences() -> Iterator[tuple[Sentence, Text, bool | None]]:
            yield from ((s, self._line, True) for s in reversed(tie.sentences[: tie.number]))
            for text in reversed(self._before):
                known = text.speaker and self._line.speaker
                same = text.speaker == self._line.speaker if known else None
                yield from ((s, text, same) for s in reversed(self._analyse(text.source)))

        return [Earlier(*found, _FADING**distance) for distance, found in enumerate(sentences())]

    def persons(self, argument: Argument, same_speaker: bool | None = True) -> np.ndarray:
        """The name of someone who takes part stands for "you", or for "I"."""
        if self._names(argument, self._line.speaker):
            return one_hot("I")
        if any(self._names(argument, speaker) for speaker in self._others):
            return one_hot("you")
        return heard_as(argument.referent, same_speaker)

    def names_listener(self, argument: Argument) -> bool:
        return any(self._names(argument, speaker) for speaker in self._others)

    def topic(self, earlier: Sequence[Earlier]) -> np.ndarray:
        """The last person who was a subject, in words or by the predicate's form."""
        for found in earlier:
            for clause in reversed(found.sentence.clauses):
                subject = clause.subject
                if subject and (persons := self.persons(subject, found.same_speaker))[4] == 0:
                    return persons * found.weight
        return NOBODY

    def thread(self, earlier: Sequence[Earlier]) -> np.ndarray:
        """Whom the talk has been about, followed from sentence to sentence.

        A subject in words takes the thread over. A person who is mentioned in passing takes half
        of it, and so does a predicate that suits only the speaker or the listener.
        """
        thread = NOBODY
        for found in reversed(earlier):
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

    def absent(self, earlier: Sequence[Earlier]) -> np.ndarray:
        """How lately each third person was mentioned, in any part of a sentence."""
        lately = NOBODY
        for found in earlier:
            for argument in found.sentence.arguments:
                if argument.case != "address":
                    persons = self.persons(argument, found.same_speaker) * THIRD
                    lately = np.maximum(lately, persons * found.weight)
        return lately

    def only_absent(self, tie: Tie, earlier: Sequence[Earlier]) -> np.ndarray:
        """The one absent person in the talk, if there is just one. Unknown gender counts half."""
        mentions = [
            (argument, persons, found.weight)
            for found in (Earlier(tie.sentence, self._line, True, 1), *earlier)
            for argument in found.sentence.arguments
            if argument.case != "address"
            and (persons := self.persons(argument, found.same_speaker) * HE_SHE).any()
        ]
        genders = {argument.referent for argument, _, _ in mentions}
        heads = {argument.head for argument, _, _ in mentions if not argument.is_pronoun}
        if len(genders) != 1 or len(heads) > 1:
            return NOBODY
        _, persons, weight = mentions[0]
        return persons / persons.sum() * weight**0.25

    def gender(self, earlier: Sequence[Earlier]) -> np.ndarray:
        """The last one that a word states, such as "sister", in either language."""
        for found in earlier:
            told = [a.referent for a in found.sentence.arguments if a.case != "address"]
            told += [clause.states for clause in found.sentence.clauses]
            if found.line is not self._line:
                told += stated_genders(found.line.translation)
            if (genders := one_hot(*{t for t in told if t}) * HE_SHE).any():
                return genders / genders.sum() * found.weight**0.5
        return NOBODY

    def echo(self, tie: Tie, earlier: Sequence[Earlier]) -> float:
        """From 0 to 1: how much of the clause repeats another speaker's words."""
        lemmas = {word.lemma for word in tie.clause.words if word.is_specific}
        shares = [0.0]
        for found in earlier:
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


def heard_as(referent: Referent, same_speaker: bool | None) -> np.ndarray:
    """Another speaker's "I" is this one's "you", and the reverse."""
    if referent == "someone":
        return HE_SHE * 0.7
    if same_speaker or referent not in ("I", "you"):
        return one_hot(referent)
    if same_speaker is None:
        return one_hot("I", "you") / 2
    return one_hot("you" if referent == "I" else "I")
