"""The trained part of the masked-word classifier.

Only the slots pass through it. Each starts from its mask's state, climbs the encoder's top layers
with low-rank changes to their weights, attending to the frozen states of the window, and leaves
through the pronouns' rows of the masked-word head. Untrained, it is the encoder's own prediction.
As the window's states never change, training encodes each example once, however many epochs follow.
"""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .attention import Attention, attention_for
from .backbone import Backbone
from .prompts import Prompt
from .roberta import EXPAND, HEAD, KEY, MIX, QUERY, REDUCE, VALUE, adapter_key


class Adapter(nn.Module):
    def __init__(
        self, backbone: Backbone, form_ids: Sequence[Sequence[int]], layers: int, rank: int
    ) -> None:
        super().__init__()
        self._backbone, self.depth = backbone, layers
        self._layers = range(backbone.depth - layers, backbone.depth)
        parts = (QUERY, KEY, VALUE, MIX, EXPAND, REDUCE)
        names = [HEAD, *(f"{layer}.{part}" for layer in self._layers for part in parts)]
        kinds = ("weight", "bias")
        stored = backbone.weights(f"{name}.{kind}" for name in names for kind in kinds)
        self._frozen = {
            name: [stored[f"{name}.{kind}"].float() for kind in kinds] for name in names
        }
        self.down, self.up = nn.ParameterDict(), nn.ParameterDict()
        for name, (weight, _) in self._frozen.items():
            outputs, inputs = weight.shape
            self.down[adapter_key(name)] = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
            self.up[adapter_key(name)] = nn.Parameter(torch.zeros(outputs, rank))
        self.shift = nn.Linear(backbone.width, len(form_ids))
        nn.init.zeros_(self.shift.weight)
        nn.init.zeros_(self.shift.bias)
        self.dropout = nn.Dropout(0.1)
        ids = [id for forms in form_ids for id in forms]
        self._form_counts = [len(forms) for forms in form_ids]
        self._rows = backbone.words(torch.tensor(ids, dtype=torch.int64)).float()
        self._row_bias = backbone.weight("lm_head.bias")[ids].float()
        self.to(backbone.device)

    @classmethod
    def from_weights(
        cls, backbone: Backbone, form_ids: Sequence[Sequence[int]], weights: Mapping[str, Tensor]
    ) -> Self:
        layers = sum(name.startswith("up.") and name.endswith("query") for name in weights)
        adapter = cls(backbone, form_ids, layers, len(weights["down.lm_head_dense"]))
        adapter.load_state_dict(weights)
        return adapter

    def forward(
        self,
        states: Sequence[Tensor],
        prompts: Sequence[Prompt],
        attention: Attention | None = None,
    ) -> Tensor:
        """Log probabilities of the persons, a row a slot, from `Backbone.states` of the prompts."""
        lengths = [len(prompt.ids) for prompt in prompts]
        counts = [len(prompt.masks) for prompt in prompts]
        starts = torch.tensor([0, *lengths]).cumsum(0).tolist()
        masks = [starts[n] + mask for n, prompt in enumerate(prompts) for mask in prompt.masks]
        attention = attention or attention_for(lengths, self._backbone.device)
        norm, heads = self._backbone.norm, self._backbone.heads
        x = states[0][masks].float()
        for layer, state in zip(self._layers, states, strict=True):
            # Folding the key and value weights into the query's side spares projecting each token.
            query = self._linear(f"{layer}.{QUERY}", x).view(len(x), heads, -1)
            key, value = (self._by_head(f"{layer}.{part}") for part in (KEY, VALUE))
            probes = torch.einsum("nhd,hdw->nhw", query / query.shape[-1] ** 0.5, key)
            seen = torch.einsum("nhw,hdw->nhd", attention.read(probes, counts, state), value)
            seen = seen.flatten(1) + self._frozen[f"{layer}.{VALUE}"][1]
            x = x + self.dropout(self._linear(f"{layer}.{MIX}", seen))
            x = norm(f"{layer}.attention.output.LayerNorm", x)
            inner = functional.gelu(self._linear(f"{layer}.{EXPAND}", x))
            x = x + self.dropout(self._linear(f"{layer}.{REDUCE}", inner))
            x = norm(f"{layer}.output.LayerNorm", x)
        x = norm("lm_head.layer_norm", functional.gelu(self._linear(HEAD, x)))
        forms = functional.linear(x, self._rows, self._row_bias).split(self._form_counts, 1)
        persons = torch.stack([logits.logsumexp(1) for logits in forms], 1)
        return (persons + self.shift(x) / 8).log_softmax(1)

    @torch.no_grad()
    def by_prompt(self, states: Sequence[Tensor], prompts: Sequence[Prompt]) -> list[np.ndarray]:
        rows: Tensor = self(states, prompts).cpu()
        return [part.numpy() for part in rows.split([len(prompt.masks) for prompt in prompts])]

    def _linear(self, name: str, x: Tensor) -> Tensor:
        change = functional.linear(
            functional.linear(x, self.down[adapter_key(name)]), self.up[adapter_key(name)]
        )
        return functional.linear(x, *self._frozen[name]) + change

    def _by_head(self, name: str) -> Tensor:
        weight = torch.addmm(
            self._frozen[name][0], self.up[adapter_key(name)], self.down[adapter_key(name)]
        )
        return weight.view(self._backbone.heads, -1, self._backbone.width)
