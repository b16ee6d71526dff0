"""Fine-tunes the second encoder on passages, through low-rank changes to its upper layers.

Unlike the first encoder's adapter, the changes act on every token, so the encoder can learn to
follow a subject through the source of earlier lines. Each step runs the whole encoder.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from ..engine.excerpts import whole
from ..engine.judges.classifiers.adapter import Adapter
from ..engine.judges.classifiers.backbone import Backbone, Linear
from ..engine.judges.classifiers.devices import choose_device
from ..engine.judges.classifiers.passage_prompts import PassagePrompter
from ..engine.judges.classifiers.prompts import MAX_TOKENS, Prompt
from ..engine.judges.classifiers.roberta import adapter_key
from ..engine.judges.windows import Text, texts_of
from ..schemas.errors import InputError
from ..schemas.pack import SourcePronouns
from ..schemas.persons import PERSONS
from .corpus import Document
from .examples import UNKNOWN
from .loop import descend
from .options import Options

Example = tuple[Prompt, list[int]]
# A passage ends with the line that brings it to this many tokens.
_PASSAGE_TOKENS = 180
_PASSAGES_PER_STEP, _LEARNING_RATE, _RANK = 5, 3e-4, 8
# The layers below this share of the depth stay as they are, which spares their backward pass.
_FROZEN_SHARE = 1 / 3
# The shares of passages that lose their speakers, and of lines that lose their source's pronouns.
_ANONYMOUS_RATE, _DROP_RATE = 0.5, 0.4
# oneDNN builds a kernel for each number of rows, so a step is padded to a multiple of this.
_ROW_STEP = 64


def fine_tune(
    corpora: Sequence[Sequence[Document]],
    pronouns: SourcePronouns,
    encoder: Path,
    options: Options,
    checkpoint: Path,
    output: Path,
) -> None:
    """Writes the changes to `output`. If that file exists, training goes on from its changes.

    Each epoch cuts and draws its passages anew.
    """
    prompter, device = PassagePrompter(encoder), choose_device(options.device)
    rng = random.Random(options.seed)
    examples = [
        example
        for _ in range(options.epochs)
        for corpus in corpora
        for example in passages_of(corpus, prompter, pronouns, options.tokens_per_file, rng)
    ]
    if not examples:
        raise InputError("No line of --second-corpus has a pronoun and fits the encoder. Check it.")
    backbone = Backbone(encoder, device, dtype=_fastest_dtype(device))
    head = Adapter(backbone, prompter.form_ids(), layers=1, rank=1).requires_grad_(False).eval()
    torch.manual_seed(options.seed)
    changes = Changes(backbone)
    if output.exists():
        changes.load_state_dict(load_file(output))

    def backward(batch: Sequence[Example]) -> Tensor:
        prompts = [prompt for prompt, _ in batch]
        tokens = sum(len(prompt.ids) for prompt in prompts)
        padding = [0] * (_ROW_STEP - tokens % _ROW_STEP)
        [states] = backbone.states([*(prompt.ids for prompt in prompts), padding], 1)
        gold = torch.tensor([label for _, labels in batch for label in labels], device=device)
        loss = functional.nll_loss(head([states[:tokens]], prompts), gold, ignore_index=UNKNOWN)
        loss.backward()
        return loss

    schedule = replace(
        options, epochs=1, batch_size=_PASSAGES_PER_STEP, learning_rate=_LEARNING_RATE
    )
    descend(changes, examples, backward, schedule, checkpoint, decay=True)
    save_file({name: value.half().cpu() for name, value in changes.state_dict().items()}, output)


class Changes(nn.Module):
    """Puts itself into the backbone's upper linear layers. Untrained, it changes nothing."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.down, self.up = nn.ParameterDict(), nn.ParameterDict()
        for name, linear in backbone.linears.items():
            if int(name.partition(".")[0]) >= int(backbone.depth * _FROZEN_SHARE):
                key, (outputs, inputs) = adapter_key(name), backbone.shapes[name]
                self.down[key] = nn.Parameter(torch.randn(_RANK, inputs) / inputs**0.5)
                self.up[key] = nn.Parameter(torch.zeros(outputs, _RANK))
                backbone.linears[name] = partial(self._changed, key, linear)
        self.to(backbone.device)

    def _changed(self, key: str, linear: Linear, x: Tensor) -> Tensor:
        narrow = functional.linear(x, self.down[key].to(x.dtype))
        return linear(x).addmm_(narrow, self.up[key].to(x.dtype).T)


def passages_of(
    documents: Sequence[Document],
    prompter: PassagePrompter,
    pronouns: SourcePronouns,
    tokens: int,
    rng: random.Random,
) -> Iterator[Example]:
    """One file's passages, up to a budget of tokens. Labels are used in place of a reference."""
    for document in rng.sample(documents, len(documents)):
        for passage in _cut(_labelled_lines(document), prompter, rng):
            anonymous, lines = rng.random() < _ANONYMOUS_RATE, []
            for line, _ in passage:
                if rng.random() < _DROP_RATE:
                    line = replace(line, source=pronouns.dropped(line.source) or line.source)
                lines.append(replace(line, speaker=None) if anonymous else line)
            prompt, gold = prompter.passage(lines), [n for _, labels in passage for n in labels]
            if len(prompt.ids) <= MAX_TOKENS and any(label != UNKNOWN for label in gold):
                yield prompt, gold
                if (tokens := tokens - len(prompt.ids)) <= 0:
                    return


def _labelled_lines(document: Document) -> Iterator[tuple[Text, list[int]]]:
    """Each line, and the index in PERSONS that each of its slots should have."""
    labels = document.labels
    lines = document.references if labels is None else document.translations or []
    for index, text in enumerate(texts_of(whole(lines))):
        if text:
            known = {s.start: (s.person,) for s in text.slots} if labels is None else labels[index]
            right = (known.get(slot.start) for slot in text.slots)
            yield text, [PERSONS.index(persons[0]) if persons else UNKNOWN for persons in right]


def _cut(
    lines: Iterator[tuple[Text, list[int]]], prompter: PassagePrompter, rng: random.Random
) -> Iterator[list[tuple[Text, list[int]]]]:
    """Passages vary in length, so that each epoch cuts a document at other places."""
    passage, room = [], 0.0
    for line in lines:
        if not passage:
            room = _PASSAGE_TOKENS * rng.uniform(0.7, 1.4)
        passage.append(line)
        if (room := room - prompter.length(line[0])) <= 0:
            yield passage
            passage = []
    if passage:
        yield passage


def _fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has instructions for it. Elsewhere 32 bits can be faster."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = any(map(torch.cpu.get_capabilities().get, ("amx_bf16", "avx512_bf16")))
    return torch.bfloat16 if native else torch.float32
