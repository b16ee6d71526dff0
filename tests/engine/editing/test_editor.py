import subprocess
import sys
from itertools import combinations, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pronoun_repair.engine.editing.editor import Editor
from pronoun_repair.engine.sentences import lines_to_judge
from pronoun_repair.engine.slots import find_slots
from pronoun_repair.engine.speech import spoken
from pronoun_repair.schemas.cast import Cast, Member
from pronoun_repair.schemas.persons import PERSONS
from pronoun_repair.schemas.records import Excerpt, Line, Verdict, spliced
from pronoun_repair.schemas.settings import Settings


def editor(**options):
    return Editor(**{"spacy_model": None, "min_confidence": 0.8, "lm_filter": None, **options})


def verdicts_for(text, wishes):
    """Each wish is a slot's (person, probability). The rest is its own person's, as is None."""
    found = []
    slots = find_slots(spoken(Line("文", text)).translation or "")
    for slot, wish in zip(slots, [*wishes, *[None] * len(slots)], strict=False):
        person, probability = wish or (slot.person, 1.0)
        found.append(Verdict(slot, {slot.person: 1 - probability, person: probability}))
    return found


def edit(*lines, **options):
    """Each line is its text and then the wishes for its slots."""
    excerpt = Excerpt([Line("文", text) for text, *_ in lines])
    return editor(**options).edit(excerpt, [verdicts_for(text, rest) for text, *rest in lines])


def reasons(result):
    return [edit.reason for edit in result.edits]


class Veto:
    def __init__(self, word=None):
        self.word, self.seen = word, []

    def accepts(self, before, after):
        self.seen.append((before, after))
        if self.word == "boom" and "boom" in before:
            raise RuntimeError("boom")
        return self.word is None or self.word not in after


HE, SHE, YOU, THEY = (("he", 0.9), ("she", 0.9), ("you", 0.9), ("they", 0.9))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (("I wash my car myself, don't I?", HE), "He washes his car himself, doesn't he?"),
        (("I think I should go.", None, YOU), "I think you should go."),
        (("I think I should go.", HE, ("he", 0.4)), "He thinks he should go."),
        (("I like hills. Great! I'm a swimmer.", YOU), "You like hills. Great! I'm a swimmer."),
        (("I lost my keys.", None, HE), "I lost his keys."),
        (("I lost my keys.", ("he", 0.4), HE), "He lost his keys."),
        (("I hurt myself.", None, HE), "He hurt himself."),
        (("His father was a poet.", SHE), "Her father was a poet."),
        (("Ken called me.", THEY), "Ken called them."),
        (("He told her.", SHE), "She told her."),
        (("I know he likes it.", ("we", 0.9), THEY), "We know they like it."),
        (("I said I was late.", HE, SHE), "He said she was late."),
        (('I said, "I know."', HE, None), 'He said, "I know."'),
        (('Ken said, "I know my way."', ("we", 0.9)), 'Ken said, "We know our way."'),
    ],
)
def test_each_referent_is_decided_by_itself(line, expected):
    assert edit(line)[0].repaired == expected


def test_captions_and_labels_stay_as_they_are():
    (result,) = edit(("HIS SON: He lost [he sighs] his keys.", SHE))
    assert result.repaired == "HIS SON: She lost [he sighs] her keys."
    assert result.edits[0].before == "He lost [he sighs] his"


def test_a_sentence_goes_on_after_a_line_with_a_label():
    results = edit(("KEN: I think that he", None, THEY), ("likes it.",), ("AKI: so do I.",))
    assert [r.repaired for r in results] == ["KEN: I think that they", "like it.", "AKI: so do I."]


def test_a_referent_is_one_edit_with_the_best_confidence():
    (result,) = edit(("Then I lose my keys.", HE, ("he", 0.95)))
    (only,) = result.edits
    assert (only.before, only.after, only.confidence) == ("I lose my", "he loses his", 0.95)
    assert (only.outcome, only.from_person, only.to_person, result.slots) == (
        "applied",
        "I",
        "he",
        2,
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (("I love you.", YOU), ["merges_referents"]),
        (("He is my father.", SHE), ["gender_clash"]),
        (("My uncle said he was hungry.", None, SHE), ["gender_clash"]),
        (("A female clerk in her thirties called.", HE), ["gender_clash"]),
        (("It is a silver coin.", YOU), ["thing_clash"]),
        (("It means a delay.", YOU), ["thing_clash"]),
        (("It is a good pen.", THEY), ["number_clash"]),
        (("Ken and Aki lost their way.", HE), ["number_clash"]),
        (("It is snowing.", HE), ["not_referring"]),
        (("It is snowing.", ("he", 0.6)), ["low_confidence"]),
        (("I sing.", ("he", 0.4)), []),
    ],
)
def test_dropped_proposals_say_why(line, expected):
    (result,) = edit(line)
    assert (result.repaired, reasons(result)) == (line[0], expected)
    assert not any(edit.splices for edit in result.edits)


def test_a_weak_proposal_can_be_accepted_later():
    (result,) = edit(("I sing.", ("he", 0.6)))
    assert (result.repaired, reasons(result)) == ("I sing.", ["low_confidence"])
    assert spliced("I sing.", result.edits[0].splices) == "He sings."


def test_two_edits_that_would_merge_referents_are_not_both_offered():
    (result,) = edit(("I like him.", YOU, ("you", 0.85)))
    assert (result.repaired, reasons(result)) == ("You like him.", ["model", "merges_referents"])


def test_a_possessive_goes_with_its_subject_whatever_its_own_verdict():
    (result,) = edit(("I lost my keys.", HE, ("she", 0.85)))
    assert (result.repaired, reasons(result)) == ("He lost his keys.", ["model", "overlaps_edit"])


def test_the_filter_sees_the_one_sentence_without_markup():
    veto = Veto("sings")
    (result,) = edit(("It rains. <i>I sing</i> well. Good.", None, HE), lm_filter=veto)
    assert veto.seen == [("I sing well.", "He sings well.")]
    assert reasons(result) == ["lm_filter"] and result.edits[0].splices


def test_a_sentence_over_three_lines_is_one():
    first, second, third = edit(("Every day I", HE), ("walk to work and",), ("eat my lunch.",))
    assert [r.repaired for r in (first, second, third)] == [
        "Every day he",
        "walks to work and",
        "eats his lunch.",
    ]
    assert [r.edits[0].anchor for r in (first, second, third)] == [None, (-1, 10), (-2, 10)]


def test_no_word_moves_between_lines():
    results = edit(("The truth is that he", ("I", 0.9)), ("isn't ready.",))
    assert [r.repaired for r in results] == ["The truth is that I", "am not ready."]


def test_a_line_that_continues_a_sentence_gets_no_capital():
    assert edit(("When it rains,",), ("I stay in.", HE))[1].repaired == "he stays in."


def test_a_longer_sentence_is_edited_only_where_no_other_line_must_change():
    tail = [("over the hill",), ("and past the mill",), ("to the sea.",)]
    assert edit(("I walk", HE), *tail)[0].repaired == "He walks"
    assert reasons(edit(("Then I", HE), ("walk",), *tail)[0]) == ["sentence_too_long"]


def test_another_speaker_starts_another_sentence():
    lines = [Line("文", "I sing", "Aki"), Line("文", "and dance", "Ken")]
    assert lines_to_judge(Excerpt(lines[:1], after=lines[1:])) == [0]


def test_skipped_and_failing_lines_cost_no_others():
    lines = [(None,), (" ",), ("I " * 1001,), ("I go boom.", HE), ("I sing.", HE)]
    results = edit(*lines, lm_filter=Veto("boom"))
    assert [r.skip_reason for r in results] == ["null", "empty", "too_long", "error", None]
    assert [r.repaired for r in results] == [*(line[0] for line in lines[:4]), "He sings."]


def test_swap_only_changes_no_verb_and_loads_no_parser():
    (result,) = edit(("I like my dog, and I run.", HE, HE, HE), swap_only=True, spacy_model="none")
    assert result.repaired == "He like his dog, and he run."


@pytest.mark.slow
def test_choosing_lines_imports_no_spacy():
    code = (
        "import sys, pronoun_repair.engine.sentences, pronoun_repair.engine.editing.names;"
        "sys.exit('spacy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


FRAGMENTS = [
    "I think he knows you.", "Aki came home.", "He was tired, wasn't he?", "Then we", "and",
    "like our work,", "<i>They</i> hurt themselves.", "but she is", 'I said, "I am."', "", None,
    "- You know it. - I do.", "it hurts and I cry",
]  # fmt: skip
WISHES = st.lists(st.none() | st.tuples(st.sampled_from(PERSONS), st.floats(0.3, 1)), max_size=3)
LINES = st.lists(st.tuples(st.sampled_from(FRAGMENTS) | st.text(max_size=12), WISHES), max_size=7)
CAST = Cast((Member(("Aki",), ("亜紀",), "they"),))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(LINES)
def test_nothing_changes_outside_the_reported_spans(document):
    results = edit(*((text, *wishes) for text, wishes in document), cast=CAST)
    for (text, _), result in zip(document, results, strict=True):
        assert result.skip_reason != "error"
        splices = sorted((s for e in result.edits for s in e.splices), key=lambda s: s.start)
        assert all(one.end <= other.start for one, other in pairwise(splices))
        applied = [s for e in result.edits if e.outcome == "applied" for s in e.splices]
        assert result.repaired == (spliced(text, applied) if applied else text)
        for one in result.edits:
            assert text[one.start : one.end] == one.before
            assert spliced(text, one.splices) == text[: one.start] + one.after + text[one.end :]


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(LINES, st.integers(0, 22))
def test_where_a_document_is_cut_changes_nothing(document, padding):
    document = [("Aki is here.", []), *[("Time passed.", [])] * padding, *document]
    lines = [Line("文", text) for text, _ in document]
    verdicts = [verdicts_for(text, wishes) for text, wishes in document]
    before, after, opening = Settings().margins
    one = editor(cast=CAST)
    whole = one.edit(Excerpt(lines, opening=lines[:opening]), verdicts)
    for at in range(len(lines)):
        start = max(0, at - before)
        excerpt = Excerpt([lines[at]], lines[start:at], lines[at + 1 :][:after], lines[:opening])
        judged = lines_to_judge(excerpt)
        size = len(excerpt.with_context)
        given_ = [verdicts[start + index] if index in judged else [] for index in range(size)]
        assert one.edit(excerpt, given_) == [whole[at]]


def test_any_choice_of_a_lines_edits_is_grammatical():
    text = "I know that he likes it."
    (result,) = edit((text, SHE, THEY))
    choices = [choice for size in range(3) for choice in combinations(result.edits, size)]
    assert [spliced(text, [s for e in choice for s in e.splices]) for choice in choices] == [
        text,
        "She knows that he likes it.",
        "I know that they like it.",
        "She knows that they like it.",
    ]
