"""Fills placeholders with XLM-R's masked-word head, as it was pretrained."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from ..engine.judges.classifiers.adapter import Adapter
from ..engine.judges.classifiers.backbone import Backbone, load_backbone
from ..engine.judges.classifiers.batching import batches, default_budget
from ..engine.judges.classifiers.prompts import Prompt
from ..engine.judges.classifiers.tokens import load_tokenizer
from ..schemas.errors import ModelError
from .cases import Case
from .task import NONE, lemma_and_tag

_CPU = torch.device("cpu")
# Subword tokens on each side of the source pronoun and of the mask.
_SOURCE_LEFT, _SOURCE_RIGHT, _TARGET_LEFT, _TARGET_RIGHT = 12, 8, 14, 7
_AUXILIARIES = ("be", "have", "do")
_IMPOSSIBLE = -30.0


class GapPrompter:
    """`<s> source around the pronoun </s></s> target around the mask </s>`"""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = load_tokenizer(folder)
        special = [self._tokenizer.token_to_id(token) for token in ("<s>", "</s>", "<mask>")]
        if None in special:
            raise ModelError(f"{folder} has no <mask> token. Give an XLM-R or RoBERTa model.")
        self._start, self._end, self._mask = (id for id in special if id is not None)

    def form_ids(self, filler: str) -> list[int]:
        """The filler's spellings that are a single token. The empty word has none."""
        word = "" if filler == NONE else lemma_and_tag(filler)[0]
        spellings = [self._encode([form]) for form in sorted({word.lower(), word.capitalize()})]
        return [ids[0] for ids in spellings if len(ids) == 1]

    def prompt(self, case: Case) -> Prompt:
        lines = [*case.before[:1], case.line]
        source = [word.form for line in lines for word in line.source]
        target = [
            # The models know German nouns with their capital.
            lemma.capitalize() if tag == "NOUN" and case.pronoun in ("it", "they") else lemma
            for line in lines
            for lemma, tag in zip(line.lemmas, line.tags, strict=True)
        ]
        pronoun = len(source) - len(case.line.source) + case.gap.source
        gap = len(target) - len(case.line.lemmas) + case.gap.target
        # "<mask> be" calls for "to". Masked, the verb can take whatever form suits the pronoun.
        for at in (gap - 1, gap + 1):
            if 0 <= at < len(target) and target[at] in _AUXILIARIES:
                target[at] = "_"
        head = [
            self._start,
            *self._encode(source[:pronoun])[-_SOURCE_LEFT:],
            *self._encode(source[pronoun:])[: 1 + _SOURCE_RIGHT],
            self._end,
            self._end,
            *self._target(target[:gap])[-_TARGET_LEFT:],
        ]
        tail = self._target(target[gap + 1 :])[:_TARGET_RIGHT]
        return Prompt([*head, self._mask, *tail, self._end], [len(head)])

    def _target(self, lemmas: Sequence[str]) -> list[int]:
        runs = groupby(lemmas, "_".__eq__)
        parts = (
            [self._mask for _ in run] if hidden else self._encode([*run]) for hidden, run in runs
        )
        return [id for part in parts for id in part]

    def _encode(self, words: Sequence[str]) -> list[int]:
        text = "".join(w if w[:1] in ",.?!:;'" or w == "n't" else f" {w}" for w in words)
        return self._tokenizer.encode(text.strip(), add_special_tokens=False).ids


def measure_channels(folder: Path, cases: Sequence[Case]) -> dict[str, Tensor]:
    """What the encoder needs to run in 8 bits, from a few typical cases."""
    prompter = GapPrompter(folder)
    return Backbone(folder, _CPU).measure([prompter.prompt(case).ids for case in cases])


class GapEncoder:
    def __init__(
        self, folder: Path, fillers: Sequence[str], channel_stats: Mapping[str, Tensor]
    ) -> None:
        self._prompter = GapPrompter(folder)
        self._backbone = load_backbone(folder, _CPU, channel_stats)
        forms = [self._prompter.form_ids(filler) for filler in fillers]
        self._known = np.array([bool(ids) for ids in forms])
        if not self._known.any():
            raise ModelError(
                f"The encoder in {folder} has no token for any of {', '.join(fillers)}. "
                "Give a multilingual one, such as FacebookAI/xlm-roberta-base."
            )
        self._head = Adapter(self._backbone, list(filter(None, forms)), layers=1, rank=1).eval()

    def scores(self, cases: Sequence[Case]) -> np.ndarray:
        """The log probability of each filler, with a row for each case."""
        prompts = [self._prompter.prompt(case) for case in cases]
        scores = np.full((len(cases), len(self._known)), _IMPOSSIBLE)
        groups = list(batches([len(prompt.ids) for prompt in prompts], default_budget("cpu")))
        for rows in tqdm(groups, "Encoding", leave=False, disable=None):
            batch = [prompts[row] for row in rows]
            states = self._backbone.states([prompt.ids for prompt in batch], 1)
            scores[np.array(rows)[:, None], self._known] = np.concatenate(
                self._head.by_prompt(states, batch)
            )
        return scores
