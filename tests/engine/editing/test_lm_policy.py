"""Where kenlm is not installed."""

import json
import shutil
import sys

import pytest

from pronoun_repair.engine import Repairer
from pronoun_repair.engine.editing import lm_file, lm_policy
from pronoun_repair.engine.stages import Engine
from pronoun_repair.schemas.errors import ModelError
from pronoun_repair.schemas.settings import Settings

from support.corpus import REFERENCES, SOURCES, TRANSLATIONS


@pytest.fixture(autouse=True)
def _without_kenlm(monkeypatch):
    monkeypatch.setitem(sys.modules, "kenlm", None)
    lm_file.kenlm_module.cache_clear()
    lm_policy._say_filter_is_off.cache_clear()
    yield
    lm_file.kenlm_module.cache_clear()


def test_the_default_filter_is_off_and_the_user_is_told_once(tiny_pack, caplog):
    lines = Repairer(tiny_pack).repair(SOURCES, TRANSLATIONS)
    assert [line.repaired for line in lines] == REFERENCES
    fingerprint = Engine(Settings(model=tiny_pack)).fingerprint()
    assert "lm" not in fingerprint
    assert "kenlm" not in fingerprint["libraries"]
    assert caplog.text.count("filter is off") == 1


@pytest.mark.parametrize("pack", ["default", "fast"])
def test_the_bundled_packs_do_without(pack, caplog):
    Engine(Settings(model=pack))
    assert "filter is off" in caplog.text


@pytest.mark.parametrize("lm", [{"neutral": False}, {"threshold": 0.1}])
def test_a_pack_that_needs_the_filter_is_refused(tiny_pack, tmp_path, lm):
    pack = shutil.copytree(tiny_pack, tmp_path / "pack")
    manifest = json.loads((pack / "pack.json").read_text())
    manifest["lm"] |= lm
    (pack / "pack.json").write_text(json.dumps(manifest))
    with pytest.raises(ModelError, match=r"The pack .* needs the perplexity filter.*pip install"):
        Repairer(pack)


def test_asking_for_the_filter_is_refused(tiny_pack, tiny_corpus):
    with pytest.raises(ModelError, match="--lm-threshold needs"):
        Repairer(tiny_pack, lm_threshold=0.2)
    with pytest.raises(ModelError, match="--lm needs"):
        Repairer(tiny_pack, lm=tiny_corpus[2])
    with pytest.raises(ModelError, match="needs kenlm"):
        lm_file.load_lm(tiny_corpus[2])
