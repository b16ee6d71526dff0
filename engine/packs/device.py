"""Where a pack's encoders will run, and in what arithmetic. Only NVIDIA's driver imports torch."""

import ctypes
import platform
from functools import cache

from .pack import Pack


def precision(pack: Pack) -> str:
    """The arithmetic that the pack's classifier will use."""
    if uses_gpu(pack):
        return "fp16"
    if pack.manifest.classifier == "masked-word" and pack.settings.quantise:
        return "int8"
    return "fp32"


def uses_gpu(pack: Pack) -> bool:
    device = pack.settings.device
    return pack.encoder is not None and (device == "cuda" or (device == "auto" and has_gpu()))


@cache
def has_gpu() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if platform.system() == "Windows" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()
