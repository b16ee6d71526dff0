"""Times XLM-R base in several runtimes, on one core and the same windows.

It needs `pip install ctranslate2 openvino nncf`. Those two run the plain encoder's 12 layers, and
the others 11 and the adapter. A runtime is independent if a window's result is the same, bit for
bit, in a batch and alone.
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"
# OpenVINO and NNCF then send no telemetry.
os.environ["CI"] = os.environ["NNCF_CI"] = "true"

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import ctranslate2
import nncf
import numpy as np
import openvino
import torch
from harness import documents, print_table
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer

from pronoun_repair.engine.excerpts import whole
from pronoun_repair.engine.judges.classifiers.backbone import Backbone
from pronoun_repair.engine.judges.classifiers.masked_word import ADAPTER, CHANNEL_STATS
from pronoun_repair.engine.judges.classifiers.onnx_predictor import OnnxPredictor
from pronoun_repair.engine.judges.classifiers.predictor import Predictor
from pronoun_repair.engine.judges.classifiers.prompts import MAX_TOKENS, Prompt, Prompter
from pronoun_repair.engine.judges.windows import cut_windows
from pronoun_repair.engine.packs.encoders import ensure_encoder
from pronoun_repair.engine.packs.pack import Pack
from pronoun_repair.schemas.settings import Settings

Runtime = Callable[[Sequence[Prompt]], Sequence]
# A multiplication and an addition for each weight of a layer's linear parts.
LAYER_OPERATIONS = 2 * 12 * 768**2
BATCH = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds ja-en")
    parser.add_argument("--windows", type=int, default=100)
    args = parser.parse_args()
    pack = Pack.open(Settings())
    encoder = ensure_encoder(pack.encoders[0])
    prompter = Prompter(encoder)
    windows = [
        window
        for document in documents(args.data, "news", "chat")
        for window in cut_windows(whole(document.translations or []), *pack.context).values()
    ]
    sample = windows[:: len(windows) // args.windows]
    prompts = sorted(filter(None, map(prompter.prompt, sample)), key=lambda p: len(p.ids))
    print_table(
        f"{len(prompts)} windows, {sum(len(prompt.ids) for prompt in prompts):,} tokens",
        ("Runtime", "Tokens a second", "Billion operations a second", "Independent"),
        (
            [name, *measured(runtime, layers, prompts)]
            for name, layers, runtime in runtimes(encoder, pack.weights, prompter.form_ids())
        ),
    )


def runtimes(encoder: Path, weights: Path, forms: list) -> Iterator[tuple[str, int, Runtime]]:
    adapter, stats = weights / ADAPTER, weights / CHANNEL_STATS
    yield "ONNX Runtime, 8 bits", 11, OnnxPredictor(encoder, forms, adapter, stats).score
    yield "ONNX Runtime, 32 bits", 11, OnnxPredictor(encoder, forms, adapter, None).score
    backbone = Backbone(encoder, torch.device("cpu"), load_file(stats))
    yield "torch with oneDNN, 8 bits", 11, Predictor(backbone, forms, adapter).score
    yield "CTranslate2, 8 bits", 12, with_ctranslate2(encoder)
    yield "OpenVINO, 8 bits", 12, with_openvino(encoder)


def with_ctranslate2(encoder: Path) -> Runtime:
    from transformers import AutoModelForSequenceClassification

    # Its converter knows XLM-R only as a classifier.
    with tempfile.TemporaryDirectory() as plain, tempfile.TemporaryDirectory() as converted:
        AutoModelForSequenceClassification.from_pretrained(encoder).save_pretrained(plain)
        AutoTokenizer.from_pretrained(encoder).save_pretrained(plain)
        converter = ctranslate2.converters.TransformersConverter(plain)
        converter.convert(converted, quantization="int8", force=True)
        model = ctranslate2.Encoder(converted, compute_type="int8", intra_threads=1)

    def run(prompts: Sequence[Prompt]) -> list[np.ndarray]:
        states = np.array(model.forward_batch([list(p.ids) for p in prompts]).last_hidden_state)
        return [state[prompt.masks] for state, prompt in zip(states, prompts, strict=True)]

    return run


def with_openvino(encoder: Path) -> Runtime:
    plain = AutoModel.from_pretrained(encoder, add_pooling_layer=False)
    length = {1: torch.export.Dim("length", min=2, max=MAX_TOKENS)}
    example = torch.ones(1, 8, dtype=torch.int64)
    graph = openvino.convert_model(torch.export.export(plain, (example,), dynamic_shapes=[length]))
    options = {"INFERENCE_NUM_THREADS": 1, "DYNAMIC_QUANTIZATION_GROUP_SIZE": 128}
    model = openvino.compile_model(nncf.compress_weights(graph), "CPU", options)
    return lambda prompts: [model(np.array([p.ids]))[0][0, p.masks] for p in prompts]


def measured(runtime: Runtime, layers: int, prompts: Sequence[Prompt]) -> list[str]:
    """The best of two passes with single windows, and two with batches of like length."""
    runtime(prompts[:BATCH])
    results, seconds = [], []
    for size in (1, BATCH) * 2:
        start = time.perf_counter()
        batches = (prompts[at : at + size] for at in range(0, len(prompts), size))
        results.append(np.concatenate([rows for batch in batches for rows in runtime(batch)]))
        seconds.append(time.perf_counter() - start)
    rate = sum(len(prompt.ids) for prompt in prompts) / min(seconds)
    independent = "Yes" if np.array_equal(*results[:2]) else "No"
    return [f"{rate:,.0f}", f"{rate * layers * LAYER_OPERATIONS / 1e9:.0f}", independent]


if __name__ == "__main__":
    main()
