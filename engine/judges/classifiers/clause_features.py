"""Hashed features of a slot that the source's grammar gives: its own clause, and what led to it."""

from collections.abc import Iterator, Sequence

from ...languages.grammar import Analyser, Clause, Sentence
from ..masking import SLOT, english_tokens
from ..windows import Window
from .alignment import Tie
from .features import Features, feature_group, joined_features, near_words

_STOPS = (".", "?", "!")


def clause_features(window: Window, ties: Sequence[Tie], analyse: Analyser) -> list[Features]:
    """Unlike `slot_features`, these leave out the line's other sentences."""
    line = window.line
    tokens = english_tokens(line.translation)
    context = feature_group(
        f"c{distance}{text.speaker == line.speaker}{slot.quoted}{slot.person}"
        for distance, text in enumerate(reversed(window.left))
        for slot in text.slots
    )
    places = [at for at, token in enumerate(tokens) if token == SLOT]
    features = []
    for at, slot, tie in zip(places, line.slots, ties, strict=True):
        role, main = slot.role[:3], tie.sentence.clauses[-1]
        start = max((n for n in range(at) if tokens[n] in _STOPS), default=-1) + 1
        stop = next((n for n in range(at, len(tokens)) if tokens[n] in _STOPS), len(tokens))
        first = SLOT not in tokens[start:at]
        sure = tie.strength > 0.3
        own = [f"{role} {name}" for name in _predicate(tie.clause)]
        own += [f"{role} main {tie.is_main} {name}" for name in _predicate(main)]
        own += [f"{role} {first} {sure} {cue}" for cue in tie.clause.cues]
        subject = tie.subject and (tie.subject.case, tie.subject.referent)
        nouns = [f"{role} subject {subject}", f"{role} {first} {sure} subject {subject}"]
        nouns += [f"{role} own {a.case} {a.referent}" for a in tie.clause.arguments]
        nouns += [f"{role} any {a.case} {a.referent}" for a in tie.sentence.arguments]
        nouns += [f"any {a.referent}" for a in tie.sentence.arguments]
        nouns += [f"{role} {tie.sentence.spoken} {slot.quoted} {first}"]
        if tie.word:
            nouns += [f"{role} word {part}" for part in (tie.word.lemma, *tie.word.shape)]
        nouns += [f"{role} {name}" for name in _lead_up(window, tie, analyse)]
        lemmas = [f"l{word.lemma}" for clause in tie.sentence.clauses for word in clause.words]
        lemmas += [f"o{word.lemma}{word.shape}" for word in tie.clause.words]
        features.append(
            joined_features(
                feature_group(own, 1.5),
                feature_group(nouns, 1.5),
                feature_group(lemmas),
                feature_group(f"w{token}" for token in tokens[start:stop]),
                feature_group(near_words(tokens, at, slot), 2),
                context,
            )
        )
    return features


def _predicate(clause: Clause) -> Iterator[str]:
    ending, asks = clause.ending, "question" in clause.cues
    yield f"p{clause.predicate}"
    yield f"p{clause.predicate}{ending[:1]}{asks}"
    yield f"f{sorted(clause.favours)}{sorted(clause.excludes)}"
    yield from (f"e{ending[-size:]}{asks}" for size in (1, 2, 3, 4))
    yield from (f"b{ending[at : at + 2]}" for at in range(len(ending)))
    yield from (f"u{cue}{asks}" for cue in clause.cues)


def _lead_up(window: Window, tie: Tie, analyse: Analyser) -> Iterator[str]:
    """The sentence before, for a clause that names no subject."""
    if tie.subject:
        return
    earlier: Sequence[Sentence] = tie.sentences[: tie.number]
    same: bool | None = True
    if not earlier and window.left:
        earlier = analyse(window.left[-1].source)
        same = window.left[-1].speaker == window.line.speaker if window.line.speaker else None
    for sentence in earlier[-1:]:
        where = f"before {bool(tie.number)} {same}"
        yield f"{where} {sentence.asks} {tie.sentence.asks}"
        for argument in sentence.arguments:
            if argument.case in ("topic", "subject"):
                yield f"{where} {argument.referent}"
