"""Times the default pack's encoders against Pryzant's classifier on a GPU.

It needs only torch and transformers, beside `pip install --no-deps .`. The tokens are random, in
lines as long as those of wmt21.dev, so tokenising is not timed: a run does that in its workers.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download

from pronoun_repair.engine.judges.classifiers.backbone import Backbone
from pronoun_repair.engine.judges.classifiers.masked_word import ADAPTER
from pronoun_repair.engine.judges.classifiers.predictor import Predictor
from pronoun_repair.engine.judges.classifiers.prompts import MAX_TOKENS, Prompt, Prompter
from pronoun_repair.engine.judges.windows import Text, Window

ROOT = Path(__file__).parents[1]
ENCODERS = {
    "FacebookAI/xlm-roberta-base": {"width": 768, "depth": 12, "tokens": 138, "share": 0.40},
    "FacebookAI/xlm-roberta-large": {"width": 1024, "depth": 24, "tokens": 256, "share": 0.24},
}
BASELINE_TOKENS, BASELINE_BATCH = 190, 32
VOCABULARY = 30_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", type=torch.device)
    parser.add_argument("--lines", default=20_000, type=int, help="lines with a pronoun")
    parser.add_argument("--random-weights", action="store_true", help="download nothing")
    args = parser.parse_args()
    print(torch.cuda.get_device_name() if args.device.type == "cuda" else "A processor")

    bert = transformers.BertModel(transformers.BertConfig(vocab_size=119_547)).eval()
    sequences = random_lines(max(1, args.lines // 10), BASELINE_TOKENS)
    baseline = rate(partial(pryzant, bert.to(args.device)), sequences)
    print(f"Baseline, 32-bit: {baseline:,.1f} lines/s")

    seconds = 0.0
    for number, (name, shape) in enumerate(ENCODERS.items()):
        with tempfile.TemporaryDirectory() as scratch:
            if args.random_weights:
                folder = random_encoder(Path(scratch), shape["width"], shape["depth"])
                forms = [[10 + person] for person in range(7)]
            else:
                files = ["config.json", "tokenizer.json", "model.safetensors"]
                folder = Path([hf_hub_download(name, file) for file in files][-1]).parent
                forms = Prompter(folder).form_ids()
            adapter = None if number else ROOT / "engine/packs/default" / ADAPTER
            usual, exact = (
                Predictor(Backbone(folder, args.device, dtype=dtype), forms, adapter)
                for dtype in (None, torch.float32)
            )
            lines = random_lines(max(1, round(args.lines * shape["share"])), shape["tokens"])
            prompts = [Prompt(ids, [len(ids) // 2, len(ids) - 2]) for ids in lines]
            speed = rate(usual.score, prompts)
            seconds += shape["share"] / speed
            same = agreement(
                usual, exact, prompts[:1000] if args.random_weights else examples(folder)
            )
            print(f"{name}: {speed:,.1f} lines/s; {same:.1%} of slots agree with 32-bit")
    print(
        f"The cascade: {1 / seconds:,.1f} lines/s, {1 / seconds / baseline:.1f} times the baseline"
    )


def random_lines(count: int, mean_tokens: float) -> list[list[int]]:
    rng = random.Random(0)
    lengths = (round(rng.gammavariate(6, mean_tokens / 6)) for _ in range(count))
    return [rng.choices(range(5, VOCABULARY), k=min(max(n, 8), MAX_TOKENS)) for n in lengths]


def random_encoder(folder: Path, width: float, depth: float) -> Path:
    config = transformers.XLMRobertaConfig(
        vocab_size=VOCABULARY,
        hidden_size=int(width),
        intermediate_size=4 * int(width),
        num_attention_heads=int(width) // 64,
        num_hidden_layers=int(depth),
        max_position_embeddings=MAX_TOKENS + 2,
    )
    transformers.XLMRobertaForMaskedLM(config).save_pretrained(folder)
    return folder


def examples(encoder: Path) -> list[Prompt | None]:
    """Each line of the examples, after every other as its context."""
    texts = []
    for path in sorted(ROOT.glob("examples/*.tsv")):
        header, *rows = (line.split("\t") for line in path.read_text("utf-8").splitlines())
        texts += [Text(r[header.index("source")], r[header.index("translation")]) for r in rows]
    prompter = Prompter(encoder)
    windows = (Window(a, (b,), left_context=1) for a in texts if a.slots for b in texts)
    return [prompter.prompt(window) for window in windows]


@torch.no_grad()
def pryzant(bert: transformers.BertModel, sequences: Sequence[list[int]]) -> None:
    for start in range(0, len(sequences), BASELINE_BATCH):
        batch = [torch.tensor(ids) for ids in sequences[start : start + BASELINE_BATCH]]
        ids = torch.nn.utils.rnn.pad_sequence(batch, batch_first=True).to(bert.device)
        bert(ids, attention_mask=ids > 0).pooler_output.cpu()


def rate(work: Callable[[Sequence], object], lines: Sequence) -> float:
    """After a warm-up. Each result comes back to the processor, which waits for the device."""
    work(lines[: max(1, len(lines) // 10)])
    start = time.perf_counter()
    work(lines)
    return len(lines) / (time.perf_counter() - start)


def agreement(one: Predictor, other: Predictor, prompts: Sequence[Prompt | None]) -> float:
    a, b = (np.concatenate(predictor.score(prompts)).argmax(1) for predictor in (one, other))
    return float((a == b).mean())


if __name__ == "__main__":
    main()
