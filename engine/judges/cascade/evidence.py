"""What the decision model weighs: for each slot and each feature, one number for each person.

A pack stores a weight under each feature's name. Names that begin with `keep` speak for or against
the translator's own person, and those with `flip` concern he for she. Those that need an encoder
hold "classifier" or "second".
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ....schemas.pack import SourcePronouns
from ....schemas.records import Slot
from ...gender import OTHER_GENDER, predicated, stated_genders
from ...languages.grammar import Analyser
from ..classifiers.alignment import Tie
from ..windows import Text, Window
from .discourse import Discourse, Earlier
from .english import (
    SENTENCE_END,
    in_one_sentence,
    same_referent,
    sentence_before,
    spouse_of,
    unsure_of_quotes,
)
from .protagonist import Protagonist, protagonist_of
from .scores import GROUPS, HE_SHE, NOBODY, SHE_NOT_HE, SPEAKERS, THIRD, Row, Scores, one_hot
from .surroundings import OTHER_FORMS, OVERT, PREDICATED, SUBJECTS, LineFacts, Surroundings

# The lowest log probability that counts. Below it, a classifier's scores are noise.
_FLOOR = -8
_USUAL_CHARS = 33
_I, _YOU, _IT, _WE, _THEY = (one_hot(person) for person in ("I", "you", "it", "we", "they"))
_I_WE, _YOU_NOT_I = _I + _WE, _YOU - _I
# The order of the persons that exchanges I with you.
_OTHER_SPEAKER = [1, 0, 2, 3, 4, 5, 6]


@dataclass(frozen=True, slots=True)
class _Place:
    """A slot, and what several kinds of evidence ask about it.

    `own` marks the translator's person, and `kin` holds the indices of the slots that likely mean
    the same one. `free` says that its clause names no person as its subject, and `aloud` that it
    may be in a quotation. `written` is as in Surroundings, but 0 in a spoken sentence.
    """

    line: Text
    index: int
    slot: Slot
    tie: Tie
    own: np.ndarray
    kin: list[int]
    has_subject: bool
    free: bool
    aloud: bool
    written: float
    earlier: Sequence[Earlier]

    @property
    def is_subject(self) -> bool:
        return self.slot.role == "subject"

    @property
    def is_reported(self) -> bool:
        """Whether the grammar marks its clause as hearsay, or as a feeling seen from outside."""
        cues = self.tie.clause.cues | self.tie.sentence.clauses[-1].cues
        return self.has_subject and bool(cues & {"hearsay", "shown_feeling"})

    @property
    def length(self) -> float:
        """Of the source, on a log scale on which a usual line has 0."""
        return math.log((len(self.line.source) or 1) / _USUAL_CHARS)

    @property
    def flip(self) -> np.ndarray:
        return HE_SHE if self.slot.person in OTHER_GENDER else NOBODY


class SlotEvidence:
    def __init__(self, pronouns: SourcePronouns, analyse: Analyser) -> None:
        self._pronouns, self._analyse = pronouns, analyse
        self._facts = LineFacts(pronouns, analyse)

    def rows(self, window: Window, scores: Scores) -> list[Row]:
        """One for each slot."""
        line, around = window.line, Surroundings(window, self._facts)
        by_sentence = {tie.number: tie for tie in scores.ties}
        discourses = {n: Discourse(window, tie, self._analyse) for n, tie in by_sentence.items()}
        protagonist = protagonist_of(window.opening, self._analyse)
        lost_quotes = unsure_of_quotes(line)
        rows = []
        for index, (slot, tie) in enumerate(zip(line.slots, scores.ties, strict=True)):
            kin, discourse = same_referent(line, slot), discourses[tie.number]
            aloud = slot.quoted or lost_quotes or tie.clause.quoted
            place = _Place(
                line,
                index,
                slot,
                tie,
                own=one_hot(slot.person),
                kin=kin,
                has_subject=any(line.slots[n].role == "subject" for n in kin),
                free=not tie.subject or tie.subject.referent == "it",
                aloud=aloud,
                written=0 if aloud or tie.sentence.spoken else around.written,
                earlier=discourse.earlier,
            )
            rows.append(
                _classifiers(place, scores)
                | _predicate(place)
                | _nouns(place, discourse, self._pronouns)
                | _conversation(place, discourse, window)
                | _document(place, around)
                | _gender(place, around, protagonist, scores.she_over_he)
                | _translation(place)
            )
        return rows


def _classifiers(place: _Place, scores: Scores) -> Row:
    own, flip, written = place.own, place.flip, place.written
    linear, first = (np.maximum(rows, _FLOOR) for rows in (scores.linear, scores.classifier))
    cheap, read = linear[place.index], first[place.index]
    lead = read - own @ read
    row = {
        "linear": cheap,
        "linear_referent": _mean(linear, place.kin),
        "keep_linear": own * cheap,
        "linear_written": cheap * written,
        "flip_linear": flip * cheap,
        "classifier": read,
        "classifier_referent": _mean(first, place.kin),
        "classifier_sentences": read * (len(place.tie.sentences) > 1),
        "classifier_free": read * place.free,
        "classifier_length": read * place.length,
        "classifier_they": lead * _THEY,
        "classifier_we": lead * _WE,
        "classifier_from_I": read * (place.slot.person == "I"),
        "classifier_from_it": read * (place.slot.person == "it"),
        "classifier_gender_written": _gender_lead(read) * written,
        "classifier_lead": np.maximum(lead, 0),
        "keep_classifier": own * read,
        "keep_classifier_entropy": own * -(np.exp(read) @ read),
    }
    if scores.second is not None:
        second = np.maximum(scores.second, _FLOOR)
        row |= {"second": second[place.index], "second_referent": _mean(second, place.kin)}
    return row


def _predicate(place: _Place) -> Row:
    """What the form of the slot's own predicate says of its subject."""
    tie, role, is_subject = place.tie, place.slot.role, place.is_subject
    clause, main = tie.clause, tie.sentence.clauses[-1]
    cues = clause.cues
    sure = is_subject * (0.5 + tie.strength / 2)
    shape = tie.word.shape if tie.word else ()
    receiver = 1 if role == "object" else -1 if is_subject else 0
    return {
        "grammar_favours": one_hot(*clause.favours) * sure,
        "grammar_excludes": one_hot(*clause.excludes) * sure,
        "grammar_hearsay": (THIRD - _I) * place.is_reported,
        "grammar_honorific": _I_WE * (place.has_subject and "honorific" in cues),
        "grammar_humble": _I_WE * (place.has_subject and "humble" in cues),
        "grammar_appearance": _I_WE * (place.has_subject and "appearance" in cues),
        "grammar_question": _YOU_NOT_I * (is_subject and place.free and tie.sentence.asks),
        "grammar_ne": _YOU_NOT_I * (place.free and main.ending[-1:] == ("ね",)),
        "grammar_to_speaker": _I * (receiver * ("gives_to_speaker" in cues)),
        "grammar_from_speaker": _I * ((1 if is_subject else -1) * ("gives" in cues)),
        "grammar_polite_noun": _YOU_NOT_I
        * (role == "determiner" and ("御+" in shape or "+さん" in shape)),
    }


def _nouns(place: _Place, discourse: Discourse, pronouns: SourcePronouns) -> Row:
    """Whom the slot's source sentence names."""
    tie, own = place.tie, place.own
    subject = discourse.persons(tie.subject) if tie.subject else NOBODY
    person = subject * (1 - _IT)
    arguments = [a for a in tie.sentence.arguments if a.case != "address"]
    listeners = [a for a in arguments if discourse.names_listener(a)]
    absent = {a.referent for a in arguments if not a.is_pronoun and a not in listeners}
    overt = one_hot(*pronouns.overt(tie.sentence.text))
    in_line = one_hot(*pronouns.overt(place.line.source))
    return {
        "source_subject": person * (place.is_subject * (0.5 + tie.strength / 2)),
        "source_subject_other_form": person * (not place.is_subject),
        "source_thing": (_IT + _THEY) * (subject @ _IT * place.is_subject),
        "keep_source_subject": own * (not place.free),
        "names_listener": _YOU * bool(listeners),
        "noun_in_sentence": one_hot(*absent) * THIRD + HE_SHE * (("someone" in absent) / 2),
        "overt_sentence": overt,
        "keep_overt": own * overt,
        "overt_elsewhere": (1 - own) * in_line * (1 - overt),
    }


def _conversation(place: _Place, discourse: Discourse, window: Window) -> Row:
    """Whom the sentences before were about, and how this one follows them."""
    tie, earlier, free, spoken = place.tie, place.earlier, place.free, 1 - place.written
    last = earlier[0] if earlier else None
    new_line = last is not None and last.line is not place.line
    answers = bool(free and last and new_line and last.sentence.asks and not last.same_speaker)
    reacts = bool(free and last and new_line and last.same_speaker is False and not answers)
    topic = discourse.topic if free else NOBODY
    gender = discourse.gender * spoken if spoken else NOBODY
    unnamed = free * spoken
    thread, absent = (discourse.thread * unnamed, discourse.absent) if unnamed else (NOBODY, NOBODY)
    third = thread * THIRD
    neutral = not (tie.clause.favours or tie.sentence.clauses[-1].favours)
    echo = discourse.echo(tie) if free and not answers else 0
    asked = [slot.person for slot in last.line.slots[-2:]] if last and answers else []
    return {
        "topic_speaker": topic * SPEAKERS,
        "topic_third": topic * THIRD * spoken,
        "thread_third": third,
        "thread_speaker": thread * SPEAKERS,
        "thread_neutral": third * neutral,
        "asked": one_hot(*asked)[_OTHER_SPEAKER],
        "absent": absent * unnamed,
        "only_absent": discourse.only_absent * unnamed if unnamed and place.is_subject else NOBODY,
        "nobody_absent": HE_SHE * (unnamed * (absent @ HE_SHE == 0)),
        "recent_gender": gender,
        "flip_recent_gender": place.flip * gender,
        "echo_other": _YOU_NOT_I * echo,
        "answers": _I * answers,
        "reacts": _YOU_NOT_I * reacts,
        "keep_first": place.own * (not window.before),
    }


def _document(place: _Place, around: Surroundings) -> Row:
    """The kind of text, and the persons that its other lines use."""
    own, written = place.own, place.written
    same, across = around.nearby(place.slot.quoted)
    narrated, told = around.narrated * (not place.aloud), np.log1p(around.unquoted)
    return {
        "nearby": np.log1p(same),
        "nearby_third": np.log1p(same + across) * THIRD * (1 - written),
        "across": np.log1p(across[_OTHER_SPEAKER]) * SPEAKERS,
        "in_document": told,
        "keep_narrated": own * narrated,
        "written_speaker": SPEAKERS * written,
        "written_I": _I * written,
        "written_he_she": HE_SHE * written,
        "keep_written": own * written,
        "keep_quoted": own * place.aloud,
    }


def _gender(
    place: _Place, around: Surroundings, protagonist: Protagonist, she_over_he: float
) -> Row:
    """The protagonist's gender counts only in prose, and where nobody else may be meant."""
    line, slot, tie, own, flip = place.line, place.slot, place.tie, place.own, place.flip
    view, is_subject, introduced = around.in_view, place.is_subject, protagonist.is_introduced
    forms, subjects = _lean(view[OTHER_FORMS]), _lean(view[SUBJECTS])
    genders = (view[SUBJECTS] + view[OTHER_FORMS]) * HE_SHE
    usual = genders @ own / (genders.sum() + 1)
    opening = SHE_NOT_HE * (max(-4, min(she_over_he, 4)) / 2)
    stated = SHE_NOT_HE * ((protagonist.gender == "she") - (protagonist.gender == "he"))
    rival = protagonist.has_rival_in(tie.sentence) or protagonist.has_rival_before(line, slot)
    rival_before = bool(place.earlier) and protagonist.has_rival_in(place.earlier[0].sentence)
    prose = max(place.written, 0.7 * around.narrated * (not place.aloud))
    about = prose * (not rival)
    biography = about * introduced
    known = (opening + stated) * biography
    rest = SENTENCE_END.split(line.translation[slot.start :])[0]
    said = {
        *predicated(rest)[:1],
        *([tie.clause.states] if tie.clause.states and place.free else []),
    }
    return {
        "protagonist_opening": opening * biography,
        "protagonist_stated": stated * about,
        "protagonist_rival": (opening * introduced + stated) * (prose * rival),
        "protagonist_rival_before": known * rival_before,
        "protagonist_other_form": known * (not is_subject),
        "protagonist_usual": flip * known * usual,
        "protagonist_forms_subject": forms * (biography * is_subject),
        "protagonist_subjects": subjects * about,
        "gender_said": _lean(view[PREDICATED]) * prose,
        "gender_subjects": subjects,
        "gender_overt": _lean(view[OVERT]),
        "own_predicate": one_hot(*said) * is_subject,
        "flip_antecedent": flip * one_hot(*stated_genders(sentence_before(line, slot))[-1:]),
        "flip_spouse": flip * one_hot(*spouse_of(line, slot)),
        "flip_named": flip * own * (prose * protagonist.has_name_before(line, slot)),
        "flip_rival": flip * own * rival,
        "flip_other_form": flip * own * ((not is_subject) * (1 - usual)),
        "flip_no_subject": flip * own * (not place.has_subject),
        "flip_spoken": flip * own * (1 - place.written),
        "keep_she": own * (slot.person == "she"),
    }


def _translation(place: _Place) -> Row:
    """How often translators err on a slot like this one, and towards whom."""
    line, slot, tie, own = place.line, place.slot, place.tie, place.own
    other, persons = 1 - own, {s.person for s in line.slots}
    beside = {s.person for s in line.slots if in_one_sentence(line, slot, s)} - {slot.person}
    return {
        "other_in_sentence": one_hot(*beside),
        "without_subject": other * (1 - place.flip) * (not place.has_subject),
        "keep_mixed": own * (len(persons) - 1),
        "keep_sentences": own * (len(tie.sentences) > 1),
        "keep_crowded": own * np.log(len(line.slots)),
        "keep_length": own * place.length,
        "speaker_to_he_she": HE_SHE * (own @ SPEAKERS),
        "keep_tied": own * tie.strength,
        "keep_free_translation": own * (tie.likeness < 0.15),
        **_exchanges(slot.person),
    }


@cache
def _exchanges(person: str) -> Row:
    own = one_hot(person)
    keep = {f"keep_{name}": own * group for name, group in GROUPS.items()}
    return keep | {f"to_{name}": (1 - own) * group for name, group in GROUPS.items()}


def _mean(rows: np.ndarray, indices: Sequence[int]) -> np.ndarray:
    return rows[indices[0]] if len(indices) == 1 else rows[list(indices)].mean(0)


def _gender_lead(scores: np.ndarray) -> np.ndarray:
    """How far he or she trails the other. A classifier's guess at gender can so count for less."""
    return HE_SHE * (scores - scores[HE_SHE > 0].max())


def _lean(counts: np.ndarray) -> np.ndarray:
    """Towards the gender that was counted more often."""
    return SHE_NOT_HE * (SHE_NOT_HE @ np.log1p(counts))
