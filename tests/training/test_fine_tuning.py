"""Fine-tuning the second encoder."""

import random

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from pronoun_repair.engine.judges.classifiers.backbone import Backbone
from pronoun_repair.engine.judges.classifiers.onnx_predictor import OnnxPredictor
from pronoun_repair.engine.judges.classifiers.passage_prompts import PassagePrompter
from pronoun_repair.engine.judges.classifiers.predictor import Predictor
from pronoun_repair.schemas.errors import InputError
from pronoun_repair.schemas.pack import SourcePronouns
from pronoun_repair.schemas.persons import PERSONS
from pronoun_repair.schemas.records import Line
from pronoun_repair.training.corpus import Document, read_documents
from pronoun_repair.training.examples import UNKNOWN
from pronoun_repair.training.fine_tuning import Changes, fine_tune, passages_of
from pronoun_repair.training.options import options_for

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("pronoun_repair.engine.packs.cache.user_cache_path", lambda _: tmp_path)


def passages(roberta, documents, tokens=10**6):
    prompter = PassagePrompter(roberta)
    return list(passages_of(documents, prompter, SourcePronouns(), tokens, random.Random(0)))


def scores(predictor, examples):
    return np.concatenate(predictor.score([prompt for prompt, _ in examples]))


def test_stored_changes_give_the_scores_that_training_saw(roberta, tiny_corpus, tmp_path):
    examples = passages(roberta, read_documents(tiny_corpus[1]), 500)
    forms, backbone = PassagePrompter(roberta).form_ids(), Backbone(roberta, CPU)
    plain, changes = scores(Predictor(backbone, forms), examples), Changes(backbone)
    assert np.array_equal(scores(Predictor(backbone, forms), examples), plain)
    for up in changes.up.values():
        torch.nn.init.normal_(up, std=0.1, generator=torch.manual_seed(0))
    trained = scores(Predictor(backbone, forms), examples)
    assert not np.allclose(trained, plain, atol=0.1)
    save_file(changes.state_dict(), file := tmp_path / "changes")
    for predictor in (
        Predictor(Backbone(roberta, CPU, changes=file), forms),
        OnnxPredictor(roberta, forms, None, None, file),
    ):
        assert np.allclose(scores(predictor, examples), trained, atol=1e-3)
    assert np.allclose(
        scores(OnnxPredictor(roberta, forms, None, None), examples), plain, atol=1e-3
    )


def test_it_learns_and_resumes_to_the_same_weights(roberta, tiny_corpus, tmp_path):
    corpus, dev = map(read_documents, tiny_corpus[:2])

    def train(name, checkpoint, **given):
        options = options_for("masked-word", epochs=4, device="cpu", **given)
        files = tmp_path / checkpoint, tmp_path / name
        fine_tune([corpus], SourcePronouns(), roberta, options, *files)
        return files[1].read_bytes()

    stopped = train("stopped", "shared.pt", max_minutes=0)
    assert stopped != train("resumed", "shared.pt") == train("unbroken", "own.pt")
    examples, forms = passages(roberta, dev), PassagePrompter(roberta).form_ids()
    gold = [label for _, labels in examples for label in labels]
    before, after = (
        scores(Predictor(Backbone(roberta, CPU, changes=file), forms), examples)
        for file in (None, tmp_path / "resumed")
    )
    assert after[range(len(gold)), gold].mean() > before[range(len(gold)), gold].mean() + 0.1


def test_labels_are_taught_in_place_of_the_translators_persons(roberta):
    lines = [Line("行った。", "I went."), Line("来た。", "He came, and I left.")]
    document = Document("d", lines, lines, [{0: ("she", "they")}, {13: ("I",)}])
    [(prompt, gold)] = passages(roberta, [document])
    assert gold == [PERSONS.index("she"), UNKNOWN, PERSONS.index("I")]
    assert len(prompt.masks) == 3


def test_a_corpus_without_pronouns_is_refused(roberta, tmp_path):
    corpus, options = [Document("d", [Line("雨だ。", "Rain.")], None)], options_for("masked-word")
    with pytest.raises(InputError, match="No line of --second-corpus has a pronoun"):
        fine_tune([corpus], SourcePronouns(), roberta, options, tmp_path / "c", tmp_path / "out")
