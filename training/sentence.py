"""Trains Pryzant's classifier: all of BERT, on lines whose reference has one pronoun of its six."""

import random
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

from ..engine.judges.classifiers.batching import batches, default_budget
from ..engine.judges.classifiers.devices import choose_device
from ..engine.judges.classifiers.sentence import CLASSES, WEIGHTS, SentenceModel
from ..engine.judges.windows import Window
from ..schemas.errors import InputError
from .corpus import Document
from .examples import draw
from .loop import descend
from .options import Options
from .sgd import class_weights


def sole_pronoun(window: Window) -> int | None:
    """Its index in CLASSES, if the line has just one of those six words."""
    found = [s.person for s in window.line.slots if s.role == "subject" and s.person in CLASSES]
    return CLASSES.index(found[0]) if len(found) == 1 else None


def train_sentence(
    documents: Sequence[Document], encoder: Path, options: Options, checkpoint: Path, output: Path
) -> int:
    torch.manual_seed(options.seed)
    device = choose_device(options.device)
    model = SentenceModel(encoder).to(device)
    context = options.left_context, options.right_context
    usable = (
        (tokens, label)
        for window in draw(documents, *context, random.Random(options.seed), balance=0)
        if (label := sole_pronoun(window)) is not None and (tokens := model.tokens(window))
    )
    examples = list(islice(usable, options.examples))
    if not examples:
        raise InputError(f"No reference has exactly one of {', '.join(CLASSES)}. Give more text.")
    gold = [label for _, label in examples]
    weights = torch.from_numpy(class_weights(gold, len(CLASSES), options.class_weighting))

    def backward(batch: Sequence[tuple[list[int], int]]) -> Tensor:
        # In parts of like length, which spares padding and memory and gives the same gradient.
        total = torch.zeros(())
        for part in batches([len(tokens) for tokens, _ in batch], default_budget(device.type)):
            scores = model([batch[n][0] for n in part]).cpu()
            labels = torch.tensor([batch[n][1] for n in part])
            loss = functional.nll_loss(scores, labels, weights, reduction="sum") / len(batch)
            loss.backward()
            total += loss.detach()
        return total

    seen = descend(model, examples, backward, options, checkpoint, decay=False)
    save_file({k: v.half().cpu() for k, v in model.state_dict().items()}, output / WEIGHTS)
    return seen
