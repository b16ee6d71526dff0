import json
import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pronoun_repair.cli.main import main
from pronoun_repair.engine import Repairer
from pronoun_repair.engine.judges.classifiers.linear import log_softmax
from pronoun_repair.engine.judges.windows import Text, Window
from pronoun_repair.schemas.errors import ModelError
from pronoun_repair.schemas.persons import PERSONS
from pronoun_repair.training.build import source_pronouns
from pronoun_repair.training.calibration import Table, fit
from pronoun_repair.training.examples import augmented
from pronoun_repair.training.labels import exact_support, support
from pronoun_repair.training.options import options_for
from pronoun_repair.training.sgd import class_weights

from support.corpus import REFERENCES, SOURCES, TRANSLATIONS, documents
from support.encoders import tiny_bert
from support.optional import needs_kenlm

pytestmark = pytest.mark.slow

JAPANESE = source_pronouns(options_for("linear", source_language="ja"))


def train(corpus, output, *flags):
    train, dev, lm = corpus
    arguments = [train, "--dev", dev, "--lm", lm, "--output", output, "--device", "cpu", *flags]
    assert main(["train", "pack", *map(str, arguments)]) == 0
    return json.loads((output / "pack.json").read_bytes())


def test_a_masked_word_pack_resumes_to_the_same_weights_and_repairs(tiny_corpus, roberta, tmp_path):
    flags = ["--encoder", roberta, "--layers", "2", "--epochs", "2", "--min-confidence", "0.6"]
    flags += ["--second-encoder", roberta]
    resumed = [*flags, "--work-dir", tmp_path / "work"]
    stopped = train(tiny_corpus, tmp_path / "stopped", *resumed, "--max-minutes", "0")
    assert stopped["training"]["examples_seen"] == 32
    manifests = [
        train(tiny_corpus, tmp_path / "a", *resumed),
        train(tiny_corpus, tmp_path / "b", *flags),
    ]
    a, b, early = (
        (tmp_path / name / "adapter.safetensors").read_bytes() for name in ("a", "b", "stopped")
    )
    assert a == b != early
    assert manifests[0] == manifests[1]
    assert not [name for name in manifests[0]["gate"]["decision"] if "classifier" in name]
    assert "second" in manifests[0]["second_opinion"]["decision"]
    lines = Repairer(tmp_path / "a").repair(SOURCES, TRANSLATIONS)
    assert [line.repaired for line in lines] == REFERENCES


def test_a_fine_tuned_second_encoder_is_stored_and_passed_on(tiny_corpus, roberta, tmp_path):
    flags = ["--encoder", roberta, "--layers", "2", "--min-confidence", "0.6"]
    flags += ["--second-encoder", roberta, "--second-threshold", "0", "--source-language", "ja"]
    tuning = ["--second-corpus", tiny_corpus[0]]
    base = ["--base", tmp_path / "tuned"]
    for name, more in (("tuned", flags + tuning), ("kept", base), ("further", base + tuning)):
        assert train(tiny_corpus, tmp_path / name, *more)["second_opinion"]["fine_tuned"]
        lines = Repairer(tmp_path / name).repair(SOURCES, TRANSLATIONS)
        assert [line.repaired for line in lines] == REFERENCES
    tuned, kept, further = (
        tmp_path / name / "second-changes.safetensors" for name in ("tuned", "kept", "further")
    )
    assert tuned.read_bytes() == kept.read_bytes() != further.read_bytes()
    kept.unlink()
    with pytest.raises(ModelError, match=kept.name):
        Repairer(kept.parent).repair(SOURCES, TRANSLATIONS)


@needs_kenlm
def test_pryzants_classifier_overrides_the_translator_from_the_source(tiny_corpus, tmp_path):
    flags = ["--classifier", "sentence", "--encoder", tiny_bert(tmp_path / "bert")]
    quick = ["--left-context", "0", "--learning-rate", "5e-3", "--epochs", "10"]
    manifest = train(tiny_corpus, tmp_path / "pack", *flags, *quick, "--lm-threshold", "1e9")
    assert (manifest["decision"], manifest["min_confidence"]) == (None, 0)
    assert "it" not in manifest["classes"]
    lines = Repairer(tmp_path / "pack").repair(
        ["彼らは京都から来ました。", "それは京都にあります。"],
        ["He came from Kyoto.", "It is in Kyoto."],
    )
    assert [line.repaired for line in lines] == ["They came from Kyoto.", "It is in Kyoto."]


def test_the_sentence_preset_has_the_papers_hyperparameters():
    o = options_for("sentence")
    assert (o.left_context, o.right_context, o.batch_size, o.epochs) == (4, 0, 32, 3)
    assert (o.learning_rate, o.examples, o.class_weighting) == (3e-5, 200_000, 0)


def test_references_alone_in_another_language_are_enough(tmp_path):
    spanish = {"I": "Fui", "He": "Fue", "We": "Fuimos", "They": "Fueron"}
    rng = random.Random(0)
    rows = [
        {"doc_id": n // 4, "source": f"{spanish[p]} al mercado.", "reference": f"{p} went there."}
        for n in range(2000)
        for p in [rng.choice(list(spanish))]
    ]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "es.parquet")
    flags = ["--classifier", "linear", "--source-language", "es", "--output", str(tmp_path / "es")]
    assert main(["train", "pack", str(tmp_path / "es.parquet"), *flags]) == 0
    [line] = Repairer(tmp_path / "es").repair(["Fuimos al mercado."], ["I went there."])
    assert line.repaired == "We went there."


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        (lambda t: t.drop_columns("reference"), [], "no column 'reference'"),
        (lambda t: t.drop_columns("doc_id"), [], "one document"),
        (lambda t: t.slice(0, 0), [], "has no rows"),
        (lambda t: t, ["--epochs", "0"], "epochs is 0"),
        (lambda t: t, ["--gate-threshold", "2"], "gate_threshold is 2"),
        (lambda t: t, ["--second-encoder", "large"], "Only masked-word"),
        (lambda t: t, ["--second-corpus", "corpus.parquet"], "needs a second encoder"),
        (lambda t: t, ["--dev", "corpus.parquet"], "in both the corpus and --dev"),
        (lambda t: t, ["--output", "."], "is not empty"),
    ],
)
def test_bad_input_is_explained(tmp_path, monkeypatch, capsys, change, flags, message):
    monkeypatch.chdir(tmp_path)
    pq.write_table(change(pa.Table.from_pylist(documents(6))), "corpus.parquet")
    command = ["train", "pack", "corpus.parquet", "--classifier", "linear", "--output", "pack"]
    assert main(command + flags) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "pack").exists()


@pytest.mark.parametrize("dev", [False, True])
def test_the_second_encoder_is_not_trained_on_what_calibrates(tiny_corpus, tmp_path, capsys, dev):
    corpus, held = tiny_corpus[:2]
    flags = ["--dev", held, "--second-corpus", held] if dev else ["--second-corpus", corpus]
    command = [corpus, "--second-encoder", "large", "--output", tmp_path / "pack", *flags]
    assert main(["train", "pack", *map(str, command)]) == 1
    assert "every confidence" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("source", "overt", "dropped"),
    [
        ("彼女は彼の本を読んだ。", {"she", "he"}, "本を読んだ。"),
        ("私たちは私立の学校へ行く。", {"we"}, "私立の学校へ行く。"),
        ("田中君は彼岸に来た。", set(), "田中君は彼岸に来た。"),
    ],
)
def test_japanese_pronouns(source, overt, dropped):
    assert (JAPANESE.overt(source), JAPANESE.dropped(source)) == (overt, dropped)


def test_genders_are_swapped_only_where_nothing_tells_them():
    def versions(source, english):
        window, rng = Window(Text(source, english)), random.Random(0)
        return {augmented(window, JAPANESE, rng).line for _ in range(60)}

    assert versions("彼は医者だ。", "He is a doctor.") == {
        Text("彼は医者だ。", "He is a doctor."),
        Text("医者だ。", "He is a doctor."),
        Text("医者だ。", "She is a doctor."),
    }
    assert {t.translation for t in versions("母親だ。", "She is a mother.")} == {"She is a mother."}


def test_full_class_weighting_gives_each_class_the_same_total():
    assert class_weights([0, 0, 0, 1], 2, 1) * [3, 1] == pytest.approx([2, 2])


@pytest.mark.parametrize(
    ("translation", "reference", "expected"),
    [
        ("I saw him.", "She saw him.", [{"she"}, {"he"}]),
        ("I think I won.", "I think you won.", [{"I"}, {"you"}]),
        ("I left and I slept.", "I went and you rested.", [{"I", "you"}] * 2),
        ("It rained.", "Rain fell.", [set(PERSONS)]),
    ],
)
def test_what_a_reference_allows(translation, reference, expected):
    rows = support(translation, reference)
    assert [{PERSONS[n] for n in np.flatnonzero(row == 1)} for row in rows] == expected


def test_a_planted_error_has_one_answer():
    rows = exact_support("I left and I slept.", "I left and you slept.")
    assert [PERSONS[n] for row in rows for n in np.flatnonzero(row > 0.001)] == ["I", "you"]


def test_calibration_recovers_the_weights_that_made_the_data():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(5000, 2, 7))
    logits = log_softmax(np.array([1.5, -0.5]) @ features) + rng.gumbel(size=(5000, 7))
    table = Table(
        ["a", "b"], features, np.eye(7)[logits.argmax(1)] + 1e-9, np.ones(5000), np.arange(5000)
    )
    assert fit(table) == pytest.approx({"a": 1.5, "b": -0.5}, abs=0.08)
