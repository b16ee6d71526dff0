"""The files of a RoBERTa or XLM-R encoder, read without torch."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file

from ....schemas.errors import ModelError

QKV = "attention.self"
QUERY, KEY, VALUE = (f"{QKV}.{part}" for part in ("query", "key", "value"))
MIX, EXPAND, REDUCE = "attention.output.dense", "intermediate.dense", "output.dense"
HEAD, WORDS = "lm_head.dense", "embeddings.word_embeddings.weight"


def adapter_key(name: str) -> str:
    """What an adapter's file calls a layer."""
    return name.replace(".", "_")


class Roberta:
    """A weight's name begins with its layer's number: `0.output.dense.bias`.

    `names` gives the stored name of each. `changes` is a file of low-rank changes from
    fine-tuning, with `up.NAME` and `down.NAME` for some linear layers.
    """

    def __init__(self, folder: Path, changes: Path | None = None) -> None:
        self._changes = load_file(changes) if changes else {}
        self.path = folder / "model.safetensors"
        try:
            config = json.loads((folder / "config.json").read_bytes())
            with safe_open(self.path, "np") as file:
                stored = file.keys()
        except (OSError, ValueError, SafetensorError) as error:
            raise ModelError(f"The encoder in {folder} can't be read ({error}).") from error
        if "roberta" not in config.get("model_type", "") or "lm_head.bias" not in stored:
            raise ModelError(
                f"{folder} holds no RoBERTa or XLM-R model with a masked-word head. "
                "Give the encoder that the pack names."
            )
        self.names = {n.removeprefix("roberta.").removeprefix("encoder.layer."): n for n in stored}
        self.depth: int = config["num_hidden_layers"]
        self.heads: int = config["num_attention_heads"]
        self.width: int = config["hidden_size"]
        self.epsilon: float = config["layer_norm_eps"]
        self.first_position: int = config["pad_token_id"] + 1

    def weight(self, name: str) -> np.ndarray:
        with safe_open(self.path, "np") as file:
            return file.get_tensor(self.names[name]).astype(np.float32, copy=False)

    def linear(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A layer's weight and bias. Those of QKV are its three parts, joined."""
        ends = (".query", ".key", ".value") if name.endswith(QKV) else ("",)
        weight, bias = (
            np.concatenate([self.weight(f"{name}{end}.{kind}") for end in ends])
            for kind in ("weight", "bias")
        )
        if (up := self._changes.get(f"up.{adapter_key(name)}")) is not None:
            down = self._changes[f"down.{adapter_key(name)}"]
            weight += up.astype(np.float32) @ down.astype(np.float32)
        return weight, bias

    def positions(self) -> np.ndarray:
        """What is added to the embedding of the word at each position."""
        positions = self.weight("embeddings.position_embeddings.weight")[self.first_position :]
        return positions + self.weight("embeddings.token_type_embeddings.weight")[0]

    def words(self, ids: Sequence[int]) -> np.ndarray:
        """Their embeddings. The vocabulary, two thirds of XLM-R base, stays on disk."""
        with safe_open(self.path, "np") as file:
            table = file.get_slice(self.names[WORDS])
            return np.array([table[id] for id in ids], np.float32).reshape(-1, self.width)
