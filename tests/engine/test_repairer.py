import json
import random
import shutil
from itertools import pairwise

import pytest

from pronoun_repair.engine import Repairer
from pronoun_repair.engine.judges.classifiers.linear import LinearClassifier
from pronoun_repair.engine.stages import Engine
from pronoun_repair.schemas.errors import InputError, ModelError
from pronoun_repair.schemas.records import MAX_LINE_CHARS, Excerpt, Line
from pronoun_repair.schemas.settings import Settings

from support.corpus import REFERENCES, SOURCES, TRANSLATIONS, documents


def test_repairs_a_biography(tiny_pack):
    lines = Repairer(tiny_pack).repair(SOURCES, TRANSLATIONS)
    assert [line.repaired for line in lines] == REFERENCES
    [edit] = lines[1].edits
    assert (edit.before, edit.after, edit.outcome) == ("He", "She", "applied")


def test_a_proposal_below_the_threshold_is_recorded_but_not_applied(tiny_pack):
    lines = Repairer(tiny_pack, min_confidence=1).repair(SOURCES, TRANSLATIONS)
    assert [line.repaired for line in lines] == TRANSLATIONS
    assert [edit.reason for edit in lines[1].edits] == ["low_confidence"]


def test_unusable_lines_pass_through_with_a_reason(tiny_pack):
    long = "He is. " * MAX_LINE_CHARS
    lines = Repairer(tiny_pack).repair(["a", None, "b", "c"], [None, "He is.", " ", long])
    assert [line.repaired for line in lines] == [None, "He is.", " ", long]
    assert [line.skip_reason for line in lines] == ["null", "null", "empty", "too_long"]


def test_cutting_a_document_anywhere_changes_nothing(tiny_pack):
    lines = [Line(row["source"], row["translation"]) for row in documents(12, seed=2)]
    settings = Settings(model=str(tiny_pack))
    engine, (before, after, opening) = Engine(settings), settings.margins
    cuts = [0, *sorted(random.Random(0).sample(range(1, len(lines)), 8)), len(lines)]
    parts = [
        Excerpt(lines[a:b], lines[max(0, a - before) : a], lines[b : b + after], lines[:opening])
        for a, b in pairwise(cuts)
    ]
    [whole] = engine.repair([Excerpt(lines, opening=lines[:opening])])
    assert any(line.edits for line in whole)
    assert [line for part in engine.repair(parts) for line in part] == whole


def failing_on(monkeypatch, word):
    real = LinearClassifier.log_probabilities

    def flawed(self, window, ties):
        if word in window.line.translation:
            raise RuntimeError("flawed")
        return real(self, window, ties)

    monkeypatch.setattr(LinearClassifier, "log_probabilities", flawed)


def test_one_bad_line_does_not_cost_its_batch(tiny_pack, monkeypatch):
    failing_on(monkeypatch, "Osaka")
    lines = Repairer(tiny_pack).repair(SOURCES, TRANSLATIONS)
    assert (lines[3].repaired, lines[3].skip_reason) == (TRANSLATIONS[3], "error")
    assert lines[1].repaired == REFERENCES[1]


def test_a_classifier_that_always_fails_is_an_error(tiny_pack, monkeypatch):
    failing_on(monkeypatch, "")
    with pytest.raises(ModelError, match="fails on every line"):
        Repairer(tiny_pack).repair(SOURCES, TRANSLATIONS)


@pytest.fixture
def copy(tiny_pack, tmp_path):
    return shutil.copytree(tiny_pack, tmp_path / "pack")


def test_lines_without_a_pronoun_need_no_classifier(copy):
    (copy / "linear.safetensors").write_bytes(b"cut short")
    assert Repairer(copy).repair(["雨だ。"], ["Rain."])[0].repaired == "Rain."
    with pytest.raises(ModelError, match="can't be loaded"):
        Repairer(copy).repair(SOURCES, TRANSLATIONS)


def test_a_pack_from_a_newer_release_is_refused(copy):
    manifest = json.loads((copy / "pack.json").read_bytes())
    (copy / "pack.json").write_text(json.dumps(manifest | {"format": 3}))
    with pytest.raises(ModelError, match=r"newer release.*format"):
        Repairer(copy)


def test_the_fingerprint_follows_content_not_place(tiny_pack, copy):
    original = Engine(Settings(model=str(tiny_pack))).fingerprint()
    assert Engine(Settings(model=str(copy))).fingerprint() == original
    with (copy / "linear.safetensors").open("r+b") as file:
        file.seek(-1, 2)
        file.write(b"\x01")
    assert Engine(Settings(model=str(copy))).fingerprint() != original


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((["a"], ["b", "c"]), "1 sources but 2 translations"), (("ab", "cd"), "must be a list")],
)
def test_bad_arguments_are_explained(tiny_pack, arguments, message):
    with pytest.raises(InputError, match=message):
        Repairer(tiny_pack).repair(*arguments)


def test_an_unknown_pack_is_explained():
    with pytest.raises(ModelError, match=r"defualt is not a model pack.*one of: default"):
        Repairer("defualt")
