"""Vetoes edits that make a line less fluent."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...schemas.persons import PERSON_OF
from .lm_file import kenlm_module, load_lm
from .lm_tokens import CLITICS, tokenise

# Forms that the neutral test can't tell apart. "her" mirrors both "him" and "his", and "his" both
# "her" and "hers", so those four are one class.
_GENDER_CLASSES = (("he", "she"), ("him", "his", "her", "hers"), ("himself", "herself"))
_CLASS_OF = {form: forms for forms in _GENDER_CLASSES for form in forms}

# A subject often follows these, whoever it is. The first is the start of the line.
_OPENERS = ("", "and", "but", "that", "when", "because", "if")

# The model's words that one token may stand for.
_Choices = tuple[str, ...]


class LmFilter:
    """Accepts an edit unless it raises the line's perplexity by more than `threshold`.

    With `neutral`, how common a pronoun is doesn't count against it. The probability of a line is
    summed over both genders of its pronouns, so "he" and "she" score the same under any model,
    and each pronoun's probability is divided by the prior of its person.
    """

    def __init__(self, path: Path, threshold: float, *, neutral: bool = True) -> None:
        self.threshold = threshold
        self._model = load_lm(path)
        self._new_state = kenlm_module().State
        self._neutral = neutral
        self._whole_contractions = self._prefers_whole_contractions()
        self._log_priors = self._estimate_priors() if neutral else {}

    def rise(self, before: str, after: str) -> float:
        """The relative rise in perplexity: 0.2 is 20% more, and a fall is negative."""
        return 10 ** (self._log_perplexity(after) - self._log_perplexity(before)) - 1

    def accepts(self, before: str, after: str) -> bool:
        return self.rise(before, after) <= self.threshold

    def _log_perplexity(self, text: str) -> float:
        tokens = tokenise(text, fold_case=False)
        lattice = self._lattice(tokens)
        prior = sum(self._log_priors.get(token.lower(), 0) for token in tokens)
        return (prior - self._log_probability([*lattice, ("</s>",)])) / (len(lattice) + 1)

    def _lattice(self, tokens: Sequence[str]) -> list[_Choices]:
        """Write the tokens the way that the model's own text was written."""
        units: list[tuple[str, str]] = []
        for token in tokens:
            if self._whole_contractions and units and token.lower() in CLITICS:
                word, clitics = units.pop()
                units.append((word, clitics + token))
            elif token[-1].isalnum() or token in self._model:  # speech models have no punctuation
                units.append((token, ""))
        return [self._choices(word, clitics) for word, clitics in units]

    def _choices(self, word: str, clitics: str = "") -> _Choices:
        folded = word.lower()
        if self._neutral and folded in PERSON_OF:
            # Every case too: some cased models keep a capital for "I" but not for "He".
            forms = _CLASS_OF.get(folded, (folded,))
            known = self._spellings(form + clitics.lower() for form in forms)
        else:
            known = self._spellings([word + clitics])[:1]
        return known or ("<unk>",)

    def _spellings(self, words: Iterable[str]) -> _Choices:
        """The cases in which the model knows the words, with the given one first."""
        cases = (
            case for word in words for case in (word, word.lower(), word.capitalize(), word.upper())
        )
        return tuple(case for case in dict.fromkeys(cases) if case in self._model)

    def _log_probability(self, lattice: Sequence[_Choices]) -> float:
        """log10 of the sum over all paths from the start of a line, by the forward algorithm."""
        start = self._new_state()
        self._model.BeginSentenceWrite(start)
        paths = {start: 0.0}
        for choices in lattice:
            arrivals = defaultdict(list)
            for state, score in paths.items():
                for word in choices:
                    following = self._new_state()
                    step = self._model.BaseScore(state, word, following)
                    arrivals[following].append(score + step)
            paths = {state: _log_sum(scores) for state, scores in arrivals.items()}
        return _log_sum(list(paths.values()))

    def _prefers_whole_contractions(self) -> bool:
        whole, split = self._spellings(["it's"]), self._spellings(["'s"])
        if not whole or not split:
            return bool(whole)
        return self._log_probability([whole]) > self._log_probability([self._choices("it"), split])

    def _estimate_priors(self) -> dict[str, float]:
        """For each pronoun form, log10 of its person's share of subjects, with 0 for an even share.

        Unigram probabilities won't do: under Kneser-Ney they count contexts rather than uses,
        and under Laplace smoothing they are all equal.
        """
        groups = ("I", "you", "he", "it", "we", "they")
        shares: dict[str, float] = dict.fromkeys(groups, 0.0)
        for opener in _OPENERS:
            context = [self._choices(opener)] if opener else []
            scores = [self._log_probability([*context, self._choices(group)]) for group in groups]
            total = _log_sum(scores)
            for group, score in zip(groups, scores, strict=True):
                shares[group] += (score - total + math.log10(len(groups))) / len(_OPENERS)
        shares["she"] = shares["he"]
        return {form: shares[person] for form, person in PERSON_OF.items()}


def _log_sum(scores: Sequence[float]) -> float:
    top = max(scores)
    return top + math.log10(sum(10 ** (score - top) for score in scores))
