"""Gradient descent with progress, checkpoints and resume."""

import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, nn
from tqdm import tqdm

from .options import Options

Example = TypeVar("Example")
CHECKPOINT_SECONDS = 300


def descend(
    model: nn.Module,
    examples: Sequence[Example],
    backward: Callable[[Sequence[Example]], Tensor],
    options: Options,
    checkpoint: Path,
    decay: bool,
) -> int:
    """Trains with Adam, and returns the number of examples seen, over all epochs.

    `backward` leaves a batch's gradients in the model and returns its loss. Each step has its own
    seed, so a run that resumes ends with the weights of one that never stopped.
    """
    steps: list[Sequence[Example]] = []
    for epoch in range(options.epochs):
        order = random.Random(f"{options.seed} {epoch}").sample(examples, len(examples))
        steps += [
            order[n : n + options.batch_size] for n in range(0, len(order), options.batch_size)
        ]
    optimizer = torch.optim.Adam(model.parameters(), options.learning_rate, fused=True)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
        done = saved["done"]

    def save() -> None:
        state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "done": done}
        torch.save(state, checkpoint.with_suffix(".partial"))
        checkpoint.with_suffix(".partial").replace(checkpoint)

    model.train()
    started = saved_at = time.monotonic()
    mean_loss = None
    with tqdm(total=len(steps), initial=done, desc="Training", unit="step", mininterval=5) as bar:
        for batch in steps[done:]:
            torch.manual_seed(options.seed * 1_000_003 + done)
            if decay:
                rate = min((done + 1) / (0.03 * len(steps)), 1 - done / len(steps))
                optimizer.param_groups[0]["lr"] = options.learning_rate * rate
            optimizer.zero_grad()
            loss = backward(batch).item()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            done += 1
            mean_loss = loss if mean_loss is None else 0.98 * mean_loss + 0.02 * loss
            bar.set_postfix(loss=f"{mean_loss:.3f}", refresh=False)
            bar.update()
            now = time.monotonic()
            if options.max_minutes is not None and now - started >= 60 * options.max_minutes:
                break
            if now - saved_at >= CHECKPOINT_SECONDS:
                save()
                saved_at = now
    save()
    model.eval()
    return sum(map(len, steps[:done]))
