"""Where and in what arithmetic an encoder runs."""

import torch

from ...schemas.errors import ModelError


def choose_device(name: str) -> torch.device:
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise ModelError("device is cuda, but torch finds no GPU. Set it to auto or cpu.")
    return torch.device("cuda")
