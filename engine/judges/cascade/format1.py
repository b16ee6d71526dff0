"""The evidence that the decision models of a pack of format 1 weigh.

Such packs store their weights under these names, so nothing here may change its meaning.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from ....schemas.pack import SourcePronouns
from ....schemas.records import Slot
from ...gender import OTHER_GENDER, predicated, stated_genders
from ..windows import Text, Window
from .english import (
    SENTENCE_END,
    in_one_sentence,
    same_referent,
    sentence_before,
    unsure_of_quotes,
)
from .scores import GROUPS, SHE_NOT_HE, SPEAKERS, Scores, one_hot, weighted_counts

_SOURCE_SENTENCE = re.compile(r"[^。！？!?]+[。！？!?]*")


def evidence(
    window: Window, scores: Scores, pronouns: SourcePronouns
) -> list[dict[str, np.ndarray]]:
    line = window.line
    neighbours = [
        (text, distance)
        for side in (reversed(window.before), window.after)
        for distance, text in enumerate(side)
    ]
    overt = one_hot(*pronouns.overt(line.source))
    told = weighted_counts(
        (s.person, 1) for text, _ in neighbours for s in text.slots if not s.quoted
    )
    # Near 1 in news and biography, where I, you and we belong inside quotation marks.
    narrated = max(0.0, 1 - 4 * (told @ SPEAKERS + 0.5) / (len(neighbours) + 2))
    in_writing = narration(window, pronouns)
    any_aloud = unsure_of_quotes(line)
    several = len(_SOURCE_SENTENCE.findall(line.source)) > 1
    genders = [s.person for t in window.in_view for s in t.slots if s.person in OTHER_GENDER]
    shared = {
        # How often each person occurs outside quotes in the lines around.
        "in_document": np.log1p(told),
        **_gender(window, scores, pronouns),
    }
    rows = []
    for index, slot in enumerate(line.slots):
        own = one_hot(slot.person)
        kin = same_referent(line, slot)
        others = [
            s.person
            for s in line.slots
            if s.person != slot.person and in_one_sentence(line, slot, s)
        ]
        nearby = weighted_counts(
            (s.person, 0.6**distance)
            for text, distance in neighbours
            for s in text.slots
            if s.quoted == slot.quoted and text.speaker == line.speaker
        )
        score = scores.classifier[index].clip(-12)
        aloud = slot.quoted or any_aloud
        told_here, written = narrated * (not aloud), in_writing * (not aloud)
        overt_here = one_hot(*pronouns.overt(_source_sentence(line, slot)))
        flip = GROUPS["he_she"] * (slot.person in ("he", "she"))
        usual = genders.count(slot.person) / (len(genders) + 1)
        has_subject = any(line.slots[n].role == "subject" for n in kin)
        rows.append(
            {
                **shared,
                **_second_opinion(scores.second, index, kin, flip, written),
                # The encoder's log probability, and its mean over the slots of the same referent.
                "classifier": score,
                "classifier_referent": scores.classifier[kin].clip(-12).mean(0),
                # The linear model's log probability, over those slots too.
                "linear": scores.linear[kin].clip(-12).mean(0),
                # Persons in this speaker's neighbouring lines. Nearer lines count more.
                "nearby": np.log1p(nearby),
                # Persons that the sentence already uses for someone else.
                "other_in_sentence": one_hot(*others),
                # "narrated": the English around has few I, you or we outside quotes.
                "narrated_he_she": GROUPS["he_she"] * told_here,
                # "written": the source is in written style. Each scales other evidence by that.
                "written_speaker": SPEAKERS * written,
                "written_I": GROUPS["I"] * written,
                "written_he_she": GROUPS["he_she"] * written,
                "written_in_document": shared["in_document"] * (1 - SPEAKERS) * written,
                "classifier_written": score * written,
                # The encoder's probability; its entropy; its score in a line of many slots.
                "classifier_probability": np.exp(score),
                "classifier_entropy": own * -(np.exp(score) @ score),
                "classifier_crowded": score * np.log(len(line.slots)),
                # The slot's source sentence spells this person out; and it is the slot's own.
                "overt_sentence": overt_here,
                "keep_overt": own * overt_here,
                # Against changing the person of a referent that has no subject in the line.
                "without_subject": (1 - own) * (1 - flip) * (not has_subject),
                # How far the slot's own person lies below the encoder's best, past a margin.
                "classifier_doubt": own * min(0, score @ own - score.max() + 2),
                # The opening's gender, in written style.
                "opening_written": shared["opening_gender"] * written,
                # "flip_" features only choose between he and she, for a slot that is either:
                # by the encoder, a gendered noun earlier in the sentence, or a name before it.
                "flip_classifier": flip * score,
                "flip_antecedent": flip * _antecedent(line, slot),
                "flip_after_name": flip * own * _follows_a_name(line, slot),
                # Another person that the line already has; or that its source spells out, but in
                # another sentence.
                "other_in_line": (1 - own) * one_hot(*(s.person for s in line.slots)),
                "overt_elsewhere": (1 - own) * overt * (1 - overt_here),
                # "keep_" features favour the slot's own person: where the line has several
                # persons, or its source several sentences.
                "keep_mixed": own * (len({s.person for s in line.slots}) - 1),
                "keep_sentences": own * several,
                # The gender that the document's him, his and her lean to.
                "flip_forms": flip * shared["gender_forms"],
                # A gender that is rare in its document is more often another person's than wrong.
                "flip_usual": flip * own * usual,
                "flip_usual_opening": flip * usual * shared["opening_gender"],
                "flip_usual_classifier": flip * usual * score,
                "flip_other_form": flip * own * (slot.role != "subject") * (1 - usual),
                # The source line spells this gender out.
                "flip_overt": flip * overt,
                # Keeping in narration, by the slot's role, by how often its referent is repeated,
                # and by the number of slots in the line.
                "keep_narrated": own * told_here,
                "keep_subject": own * (slot.role == "subject"),
                "keep_object": own * (slot.role == "object"),
                "keep_repeated": own * np.log(len(kin)),
                "keep_crowded": own * np.log(len(line.slots)),
                # Priors: for keeping each person, and for changing to each.
                **{f"keep_{name}": own * group for name, group in GROUPS.items()},
                **{f"to_{name}": (1 - own) * group for name, group in GROUPS.items()},
            }
        )
    return rows


def narration(window: Window, pronouns: SourcePronouns) -> float:
    """How much of the source in view is in written style. Wrong pronouns can't sway this."""
    texts = [window.line, *window.before, *window.after]
    return sum(pronouns.narrates(text.source) for text in texts) / (len(texts) + 1)


def _second_opinion(
    scores: np.ndarray | None, index: int, kin: list[int], flip: np.ndarray, written: float
) -> dict[str, np.ndarray]:
    if scores is None:
        return {}
    score = scores[index].clip(-12)
    return {
        # As the "classifier" features, from the second encoder.
        "second": score,
        "second_referent": scores[kin].clip(-12).mean(0),
        "second_probability": np.exp(score),
        "second_written": score * written,
        "flip_second": flip * score,
    }


def _source_sentence(line: Text, slot: Slot) -> str:
    """The slot's sentence in the source: by count if both sides have as many, else by place."""
    sentences = _SOURCE_SENTENCE.findall(line.source) or [line.source]
    ends = [end.end() for end in SENTENCE_END.finditer(line.translation.rstrip())]
    number = bisect_right(ends, slot.start)
    if len(ends) + 1 != len(sentences):
        middle = sum([0, *ends, len(line.translation)][number : number + 2]) / 2
        place = middle / len(line.translation) * sum(map(len, sentences))
        number = bisect_right(list(accumulate(map(len, sentences))), place)
    return sentences[min(number, len(sentences) - 1)]


def _antecedent(line: Text, slot: Slot) -> np.ndarray:
    """The gender of a "wife" or a "husband" earlier in the sentence."""
    return one_hot(*stated_genders(sentence_before(line, slot))[-1:])


def _follows_a_name(line: Text, slot: Slot) -> bool:
    """Then it may be that person's, and not the document's subject's."""
    named = re.search(r"\s[A-Z][A-Za-z]", sentence_before(line, slot))
    return bool(named) and slot.role != "subject"


def _lean(persons: Sequence[str]) -> np.ndarray:
    return SHE_NOT_HE * np.log((persons.count("she") + 1) / (persons.count("he") + 1))


def _gender(window: Window, scores: Scores, pronouns: SourcePronouns) -> dict[str, np.ndarray]:
    """Evidence that holds a referent's gender steady through the document."""
    document = window.in_view
    stated = any(
        stated_genders(text.translation) or pronouns.overt(text.source) & {"he", "she"}
        for text in document
    )
    return {
        # The linear model's guess at the subject's gender, from the opening.
        "opening_gender": SHE_NOT_HE * np.clip(scores.she_over_he, -4, 4) / 2,
        # Statements such as "was the eldest son", in any line in view.
        "gender_said": _lean([p for text in document for p in predicated(text.translation)]),
        # A translator guesses at subjects most, so the other forms are better witnesses.
        "gender_forms": _lean([s.person for t in document for s in t.slots if s.role != "subject"]),
        "gender_subjects": _lean(
            [s.person for t in document for s in t.slots if s.role == "subject"]
        ),
        # Gendered pronouns that the source spells out; and that nothing states a gender.
        "gender_overt": _lean([p for text in document for p in pronouns.overt(text.source)]),
        "gender_unstated": GROUPS["he_she"] * (not stated),
    }


def possible_genders(window: Window, pronouns: SourcePronouns) -> set[str]:
    """The genders that one may become from the other.

    A pronoun or a word such as "daughter" must state it somewhere in view. And where the opening
    says "was the eldest son" of a pronoun, and nothing like it of a woman, no "he" becomes "she".
    """
    stated = {
        person
        for text in window.in_view
        for person in (
            *(slot.person for slot in text.slots),
            *pronouns.overt(text.source),
            *stated_genders(text.translation),
        )
    }
    said = {person for text in window.opening for person in predicated(text.translation)}
    return stated & (said or {"he", "she"})
