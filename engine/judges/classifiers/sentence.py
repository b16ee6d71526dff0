"""Pryzant's classifier: BERT's [CLS] vector over a window of source sentences."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import AutoModel
from transformers.utils import logging

from ....schemas.persons import PERSONS, Person
from ...markup import strip_markup
from ..windows import Text, Window
from .batching import default_budget, score_in_batches
from .devices import within_memory
from .prompts import MAX_TOKENS
from .tokens import load_tokenizer, special_ids

WEIGHTS = "sentence.safetensors"
CLASSES: tuple[Person, ...] = ("I", "you", "he", "she", "they", "we")


class SentenceModel(nn.Module):
    """Reads `[CLS] left context [SEP] the line [SEP] right context`."""

    def __init__(self, encoder: Path) -> None:
        super().__init__()
        self.tokenizer = load_tokenizer(encoder)
        self._start, self._end = special_ids(self.tokenizer, "[CLS]", "[SEP]")
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self.bert = AutoModel.from_pretrained(
            encoder, add_pooling_layer=False, use_safetensors=True
        )
        self.head = nn.Linear(self.bert.config.hidden_size, len(CLASSES))

    def tokens(self, window: Window) -> list[int] | None:
        line = [self._end, *self._encode([window.line]), self._end]
        room = MAX_TOKENS - 1 - len(line)
        if room < 0:
            return None
        left = self._encode(window.left)
        left = left[max(0, len(left) - room) :]
        return [self._start, *left, *line, *self._encode(window.right)[: room - len(left)]]

    def _encode(self, lines: Sequence[Text]) -> list[int]:
        text = " ".join(strip_markup(line.source) for line in lines)
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def forward(self, sequences: Sequence[Sequence[int]]) -> Tensor:
        ids = [torch.tensor(sequence) for sequence in sequences]
        padded = nn.utils.rnn.pad_sequence(ids, True, -1).to(self.head.weight.device)
        states = self.bert(padded.clamp(min=0), attention_mask=padded >= 0).last_hidden_state
        return self.head(states[:, 0]).float().log_softmax(1)


class SentenceClassifier:
    """One prediction a line, which goes to the line's first pronoun of its six."""

    def __init__(
        self, folder: Path, encoder: Path, device: torch.device, batch_tokens: int | None = None
    ) -> None:
        self.model = SentenceModel(encoder)
        self.model.load_state_dict(load_file(folder / WEIGHTS))
        self.model.to(device, torch.float16 if device.type == "cuda" else torch.float32).eval()
        self._budget = batch_tokens or default_budget(device.type)

    def score(self, windows: Sequence[Window]) -> list[np.ndarray | None]:
        # Keeping each slot's own person is the answer wherever the model has nothing to say.
        scores: list[np.ndarray | None] = [_unchanged(window) for window in windows]
        asked = [n for n, w in enumerate(windows) if any(s.person in CLASSES for s in w.line.slots)]
        for index, row in zip(asked, self.predict([windows[n] for n in asked]), strict=True):
            scores[index] = None if row is None else overridden(windows[index], row)
        return scores

    def predict(self, windows: Sequence[Window]) -> list[np.ndarray | None]:
        """Log probabilities of CLASSES."""
        sequences = [self.model.tokens(window) for window in windows]
        return score_in_batches(sequences, len, self._budget, within_memory(self._score))

    @torch.no_grad()
    def _score(self, sequences: Sequence[Sequence[int]]) -> list[np.ndarray]:
        return list(self.model(sequences).cpu().numpy())


def _unchanged(window: Window) -> np.ndarray:
    own = [[person == slot.person for person in PERSONS] for slot in window.line.slots]
    return np.where(own, 0.0, -np.inf)


def overridden(window: Window, row: np.ndarray) -> np.ndarray:
    scores, slots = _unchanged(window), window.line.slots
    first = next((slot.person for slot in slots if slot.person in CLASSES), None)
    predicted = np.array([row[CLASSES.index(p)] if p in CLASSES else -np.inf for p in PERSONS])
    scores[[slot.person == first for slot in slots]] = predicted
    return scores
