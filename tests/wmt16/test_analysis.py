import numpy as np
import pytest
import torch
from transformers import AutoModelForMaskedLM

from pronoun_repair.wmt16.cases import find_cases
from pronoun_repair.wmt16.features.antecedent import antecedent_cues
from pronoun_repair.wmt16.features.source import source_cues
from pronoun_repair.wmt16.features.target import target_cues
from pronoun_repair.wmt16.gap_encoder import GapEncoder, GapPrompter
from pronoun_repair.wmt16.gap_lm import GapLm
from pronoun_repair.wmt16.syntax import Parser
from pronoun_repair.wmt16.task import DIRECTIONS, TaskLine
from pronoun_repair.wmt16.training.build import build_lines
from pronoun_repair.wmt16.training.parallel import AlignedLine
from pronoun_repair.wmt16.training.target_lm import build_target_lm, held_out_scores

from support.optional import needs_kenlm


def built(direction, german, english, links=None, doc_id="a"):
    """Word for word, unless `links` says otherwise."""
    german, english = tuple(german.split()), tuple(english.split())
    pairs = [tuple(map(int, link.split("-"))) for link in (links or "").split()]
    pairs = [(n, n) for n in range(len(german))] if links is None else pairs
    return build_lines([AlignedLine(doc_id, german, english, pairs)], DIRECTIONS[direction])[0]


@pytest.mark.parametrize(
    ("german", "english", "links", "label", "removed", "target"),
    [
        ("Er sieht sie", "He sees her", None, "he", "he|PRON", "REPLACE_0 see|VERB her|PRON"),
        ("Es ist gut", "That is good", None, "this", "that|PRON", "REPLACE_0 be|VERB good|ADJ"),
        ("Kommen Sie !", "Come !", "0-0 2-1", "OTHER", "NONE", "REPLACE_1 come|VERB !|."),
        ("Es ist gut", "It is good", "1-1 2-2", "it", "it|PRON", "REPLACE_0 be|VERB good|ADJ"),
        (
            *("Es gibt Wasser", "There is water", "0-1 1-0 2-2"),
            *("there", "there|PRON", "REPLACE_0 be|VERB water|NOUN"),
        ),
    ],
)
def test_a_subject_pronouns_translation_is_replaced(german, english, links, label, removed, target):
    line = built("de-en", german, english, links)
    assert (line.classes, line.removed, " ".join(line.target)) == ((label,), (removed,), target)
    assert line.gaps[0] in line.links


def test_an_inserted_placeholder_moves_the_links_after_it():
    line = built("de-en", "Kommen Sie !", "Come !", "0-0 2-1")
    assert line.links == ((0, 1), (1, 0), (2, 2))


def test_two_pronouns_never_share_a_placeholder():
    line = built("de-en", "Er kommt und er bleibt", "He comes and stays", "0-0 1-1 2-2 3-0 4-3")
    assert (line.classes, line.gaps) == (("he", "OTHER"), [(0, 0), (3, 3)])


@pytest.mark.parametrize(("doc_id", "expected"), [("a", ["Fem"]), ("b", [])])
def test_the_antecedents_gender_is_projected_within_a_document(doc_id, expected):
    lines = [
        built("en-de", "Die Lampe steht auf dem Tisch .", "The lamp stands on the table ."),
        built("en-de", "Sie leuchtet hell .", "It shines brightly .", doc_id=doc_id),
    ]
    (case,) = find_cases(lines, DIRECTIONS["en-de"])
    assert f"antecedent {expected} verb" in antecedent_cues(case).common
    assert ("previous subject Fem Sing" in antecedent_cues(case).common) == bool(expected)
    assert {"verb within 1 leuchten", "projected leuchten"} <= set(target_cues(case).lexical)


@pytest.mark.parametrize(
    ("direction", "german", "english", "cue"),
    [
        ("de-en", "Sie ist müde .", "She is tired .", "kind initial Sing"),
        ("de-en", "Aber sie sind müde .", "But they are tired .", "kind lower Plur"),
        ("de-en", "Aber Sie sind müde .", "But you are tired .", "kind capital Plur"),
        ("en-de", "Es regnet heute .", "It rains today .", "dummy True"),
        ("en-de", "Er bellt heute .", "It barks today .", "dummy False"),
    ],
)
def test_the_source_tells_its_pronouns_apart(direction, german, english, cue):
    (case,) = find_cases([built(direction, german, english)], DIRECTIONS[direction])
    assert cue in source_cues(case).common


def test_the_organisers_negation_is_parsed():
    (words,) = Parser("en").parse([("It", "doesn", "'t", "work", ".")]).values()
    assert [word.dep for word in words[:4]] == ["nsubj", "aux", "neg", "ROOT"]


def test_the_encoders_scores_are_those_of_its_masked_word_head(roberta):
    lines = [built("de-en", "Er lebt in Kyoto .", "He lives in Kyoto .")] * 2
    cases, prompter = find_cases(lines, DIRECTIONS["de-en"]), GapPrompter(roberta)
    scores = GapEncoder(roberta, ["he", "NONE", "she"], {}).scores(cases)
    model = AutoModelForMaskedLM.from_pretrained(roberta)
    for case, (he, none, she) in zip(cases, scores, strict=True):
        prompt = prompter.prompt(case)
        logits = model(torch.tensor([prompt.ids])).logits[0, prompt.masks[0]].detach()
        expected = [logits[prompter.form_ids(word)].logsumexp(0).item() for word in ("he", "she")]
        assert he - she == pytest.approx(expected[0] - expected[1], abs=1e-4)
        assert none < -20


def gapped(target, *classes):
    return TaskLine(classes, classes, ("it",), tuple(target.split()), ())


@needs_kenlm
def test_the_language_model_fills_neighbouring_gaps(tmp_path):
    target = "REPLACE_0 sagen|VERB REPLACE_0 regnen|VERB"
    lines = [gapped(target, "er", "es"), gapped("REPLACE_0 tanzen|VERB", "sie")]
    build_target_lm(lines * 5, tmp_path / "lm.arpa")
    scores = GapLm(tmp_path / "lm.arpa", ["er", "sie", "es", "NONE"]).scores(lines)
    assert scores.argmax(1).tolist() == [0, 2, 1]
    assert np.exp(scores).sum(1) == pytest.approx(1)


@needs_kenlm
def test_a_training_line_is_scored_by_a_model_that_has_not_read_it():
    lines = [gapped("REPLACE_0 tanzen", "sie")] * 20 + [gapped("ganz REPLACE_0 eigen", "er")]
    assert held_out_scores(lines, ["er", "sie"])[-1].argmax() == 1
