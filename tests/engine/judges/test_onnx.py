"""The encoder as a processor runs it."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from pronoun_repair.engine.judges.classifiers.adapter import Adapter
from pronoun_repair.engine.judges.classifiers.backbone import Backbone
from pronoun_repair.engine.judges.classifiers.onnx_predictor import OnnxPredictor
from pronoun_repair.engine.judges.classifiers.predictor import Predictor
from pronoun_repair.engine.judges.classifiers.prompts import Prompter
from pronoun_repair.engine.judges.windows import cut_windows
from pronoun_repair.schemas.errors import ModelError
from pronoun_repair.schemas.records import Excerpt, Line

from support.corpus import SOURCES, TRANSLATIONS


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    folder = tmp_path / "cache"
    monkeypatch.setattr("pronoun_repair.engine.packs.cache.user_cache_path", lambda _: folder)
    return folder


@pytest.fixture(scope="module")
def parts(roberta, tmp_path_factory):
    """Prompts, the persons' tokens, and the files of a random adapter and of channel statistics."""
    folder, prompter = tmp_path_factory.mktemp("weights"), Prompter(roberta)
    windows = cut_windows(Excerpt(list(map(Line, SOURCES, TRANSLATIONS))), 3, 0)
    prompts = [prompter.prompt(window) for window in windows.values()]
    backbone, random = Backbone(roberta, torch.device("cpu")), torch.manual_seed(0)
    weights = Adapter(backbone, prompter.form_ids(), 2, 4).state_dict()
    weights = {name: torch.randn(w.shape, generator=random) / 10 for name, w in weights.items()}
    save_file(weights, folder / "adapter")
    save_file(backbone.measure([prompt.ids for prompt in prompts]), folder / "stats")
    return prompts, prompter.form_ids(), folder / "adapter", folder / "stats"


@pytest.mark.parametrize("adapted", [True, False])
def test_it_gives_the_scores_that_torch_does(roberta, parts, adapted):
    prompts, forms, adapter, stats = parts
    adapter = adapter if adapted else None
    reference = Predictor(Backbone(roberta, torch.device("cpu")), forms, adapter, None)
    expected = np.concatenate(reference.score(prompts))
    for channel_stats, tolerance in ((None, 1e-4), (stats, 0.1)):
        found = OnnxPredictor(roberta, forms, adapter, channel_stats).score(prompts)
        assert np.allclose(np.concatenate(found), expected, atol=tolerance)


def test_a_score_does_not_depend_on_the_batch(roberta, parts):
    prompts, *weights = parts
    predictor = OnnxPredictor(roberta, *weights)
    together = predictor.score([None, *prompts])
    assert together[0] is None
    for prompt, scores in zip(prompts[::-1], together[:0:-1], strict=True):
        assert np.array_equal(predictor.score([prompt])[0], scores)


@pytest.mark.slow
def test_the_runtimes_telemetry_is_off_before_it_is_imported():
    code = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
def stop(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        sys.exit(print(os.environ.get("ORT_DISABLE_TELEMETRY")))
sys.addaudithook(stop)
import pronoun_repair.engine.judges.classifiers.onnx_predictor
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1\n"


def test_a_damaged_cache_is_named(roberta, parts, cache):
    OnnxPredictor(roberta, *parts[1:])
    [graph] = cache.glob("encoders/*/graph.onnx")
    graph.write_bytes(graph.read_bytes()[:100])
    with pytest.raises(ModelError, match=f"{graph.parent.name}.*Delete that folder"):
        OnnxPredictor(roberta, *parts[1:])


@pytest.mark.slow
def test_two_processes_prepare_one_graph_without_heavy_imports(roberta, parts, cache):
    prompts, forms, adapter, stats = parts
    code = f"""
import sys
from pathlib import Path
from pronoun_repair.engine.packs import cache
from pronoun_repair.engine.judges.classifiers.onnx_predictor import OnnxPredictor
from pronoun_repair.engine.judges.classifiers.prompts import Prompt
folder, encoder, *weights = map(Path, sys.argv[1:])
cache.user_cache_path = lambda _: folder
print(OnnxPredictor(encoder, {forms}, *weights).score({prompts}))
assert not {{"torch", "spacy", "apache_beam"}} & set(sys.modules)
"""
    command = [sys.executable, "-c", code, cache, roberta, adapter, stats]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (process.communicate()[0] for process in processes)
    assert [process.returncode for process in processes] == [0, 0]
    assert first == second
    assert sum(path.is_dir() for path in (cache / "encoders").iterdir()) == 1
