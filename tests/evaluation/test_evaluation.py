from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu import BLEU, CHRF
from sklearn import metrics

from pronoun_repair.evaluation.bootstrap import bootstrap
from pronoun_repair.evaluation.classification import classification_metrics
from pronoun_repair.evaluation.evaluate import ScoredLine, evaluate
from pronoun_repair.evaluation.repair_score import Tally, repair_score, tally_line
from pronoun_repair.schemas.errors import InputError

LINES = [
    ScoredLine("I was born in Nara.", "She was born in Nara.", "She was born at Nara.", 1, "a"),
    ScoredLine("He sold his shop.", "She sold her shop.", "She sold her shop early.", 1, "a"),
    ScoredLine("We will call again.", "I will call again.", "We will call again soon.", 2, "b"),
    ScoredLine("It rained all day.", "It rained all day.", "It rained on us all day.", 2, "b"),
    ScoredLine(None, None, "Nobody came.", 3, "b"),
]


@pytest.mark.parametrize(
    ("translation", "repaired", "reference", "expected"),
    [
        ("I won.", "He won.", "His win.", Tally(1, better=1, swappable=1, closer=2)),
        ("He won.", "I won.", "He's won.", Tally(1, worse=1, closer=-2)),
        ("I won.", "We won.", "He won.", Tally(1, neutral=1, swappable=1)),
        ("I won.", "We won.", None, Tally(1, neutral=1)),
        ("I did my bit.", "I did my bit.", "He helped.", Tally(1, swappable=1)),
        ("Won.", "He won.", "He won.", Tally(1, worse=1, closer=-2)),
        ("He, his, him.", "I.", "He, his, him.", Tally(1, worse=1, closer=-4)),
        (None, None, "He won.", Tally(1)),
    ],
)
def test_one_line(translation, repaired, reference, expected):
    assert tally_line(translation, repaired, reference) == expected


def test_a_line_that_lost_its_text_is_an_error():
    with pytest.raises(InputError, match="He won"):
        tally_line("He won.", "", "He won.")


def test_repair_score():
    assert asdict(repair_score(line[:3] for line in LINES)) == {
        "lines": 5,
        "changed": 3,
        "better": 2,
        "worse": 1,
        "neutral": 0,
        "precision": 0.667,
        "swappable": 3,
        "net_repaired": 0.667,
    }


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("bcd")), min_size=1),
    st.sampled_from([None, ["c", "a", "z"]]),
)
@pytest.mark.filterwarnings("ignore:A single label")
def test_classification_equals_scikit_learn(pairs, labels):
    gold, predicted = zip(*pairs, strict=True)
    result = classification_metrics(gold, predicted, labels)
    expected = metrics.precision_recall_fscore_support(
        gold, predicted, labels=labels, zero_division=0
    )
    ours = [(c.precision, c.recall, c.f1, c.support) for c in result.classes.values()]
    assert np.allclose(np.transpose(ours), expected)
    assert result.macro_recall == pytest.approx(expected[1].mean())
    assert result.macro_f1 == pytest.approx(expected[2].mean())
    assert result.accuracy == pytest.approx(metrics.accuracy_score(gold, predicted))
    matrix = metrics.confusion_matrix(gold, predicted, labels=list(result.confusion))
    assert [list(row.values()) for row in result.confusion.values()] == matrix.tolist()


def test_text_scores_equal_sacrebleu():
    text = evaluate(LINES).text
    for subset, lines in [("all_lines", LINES), ("changed_lines", LINES[:3])]:
        before, after, references = ([line[i] or "" for line in lines] for i in range(3))
        for name, metric in [("bleu", BLEU()), ("chrf", CHRF())]:
            assert asdict(text[subset][name]) == {
                "before": metric.corpus_score(before, [references]).score,
                "after": metric.corpus_score(after, [references]).score,
                "signature": str(metric.get_signature()),
            }


def test_pronoun_scores():
    pronouns = evaluate(LINES).pronouns
    before, after = pronouns.all_lines["before"], pronouns.all_lines["after"]
    assert {person: c.recall for person, c in before.classes.items()} == {
        "she": 0,
        "it": 1,
        "we": 0.5,
    }
    assert after.macro_recall == pytest.approx(2 / 3)
    single = pronouns.single_pronoun_lines["after"]
    assert (single.total, single.accuracy, single.confusion["we"]["I"]) == (2, 0.5, 1)


def test_a_group_scores_as_it_would_alone():
    alone = evaluate(line._replace(group=None) for line in LINES if line.group == "b")
    assert evaluate(LINES).groups["b"] == alone


def test_lines_without_a_reference_stay_out_of_text_and_pronoun_scores():
    result = evaluate([*LINES, ScoredLine("I go.", "We go.", None), ScoredLine("It", "It", " ")])
    assert (result.lines, result.neutral, result.lines_without_reference) == (7, 1, 2)
    assert (result.text, result.pronouns) == (evaluate(LINES).text, evaluate(LINES).pronouns)


def test_no_lines():
    result = evaluate([])
    assert (result.lines, result.precision, result.intervals["precision"]) == (0, 0, None)


def test_independent_lines_get_the_binomial_interval():
    documents = [Tally(1, better=1)] * 300 + [Tally(1, worse=1)] * 100
    margin = 1.96 * (0.75 * 0.25 / 400) ** 0.5
    expected = pytest.approx((0.75 - margin, 0.75 + margin), abs=0.006)
    assert bootstrap(documents)["precision"] == expected


def test_copies_within_a_document_do_not_narrow_the_interval():
    lines = [line._replace(document=i) for i, line in enumerate(LINES * 4)]
    once, thrice = (evaluate(lines * n, bleu=False).intervals for n in (1, 3))
    assert once["net_repaired"] == thrice["net_repaired"]


def test_intervals_depend_on_the_seed_but_not_on_order():
    documents = [Tally(9, better=n % 5, worse=n % 3) for n in range(30)]
    assert bootstrap(documents) == bootstrap(reversed(documents)) != bootstrap(documents, seed=1)


def test_no_interval_without_evidence():
    assert bootstrap([Tally(5, better=2)])["precision"] is None
    assert bootstrap([Tally(5), Tally(3)])["precision"] is None
    assert bootstrap([Tally(5), Tally(3, better=1)])["precision"] == (1, 1)
