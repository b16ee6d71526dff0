"""An 8-bit linear layer for x86 processors whose result does not depend on the batch."""

import platform

import torch
from torch import Tensor

# Without VNNI, pairs of products are summed in 16 bits: 2 * 255 * 63 still fits.
_WEIGHT_RANGE = 63
# oneDNN keeps a kernel for each shape. With any number of rows they fragment the heap by 600 MB.
_BLOCK_ROWS, _ROW_STEP = 256, 16


def available() -> bool:
    return (
        platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()
    )


class Int8Linear:
    """Each token gets its own scale, and the sums are exact, so no token affects another.

    `stats` holds the mean and the standard deviation of each input channel. A few channels are
    far larger than the rest and would use up the range, so they are centred and shrunk first.
    `weight` is overwritten, since copies of it would be most of the time that loading takes.
    """

    def __init__(self, weight: Tensor, bias: Tensor, stats: Tensor) -> None:
        mean, deviation = stats.float()
        shrink = (deviation / deviation.median()).clamp(min=1) ** 0.75
        self._gain, self._offset = 1 / shrink, -mean / shrink
        self._bias = bias + weight @ mean
        weight.mul_(shrink)
        self._scales = _largest(weight)[:, 0] / _WEIGHT_RANGE
        rounded = weight.div_(self._scales[:, None]).round_().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(rounded, None)
        self._zeros = torch.zeros(len(weight), dtype=torch.int64)

    def __call__(self, x: Tensor) -> Tensor:
        y = torch.empty(len(x), len(self._bias))
        for rows, results in zip(x.split(_BLOCK_ROWS), y.split(_BLOCK_ROWS), strict=True):
            self._block(rows, results)
        return y

    def _block(self, x: Tensor, y: Tensor) -> None:
        x = (x * self._gain).add_(self._offset)
        scale = _largest(x) / 127
        rounded = torch.zeros(len(x) + -len(x) % _ROW_STEP, x.shape[1], dtype=torch.uint8)
        rounded[: len(x)] = x.div_(scale).add_(128.5)
        sums: Tensor = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, 128, self._packed, self._scales, self._zeros, None,
            1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        torch.mul(sums[: len(x)], scale, out=y).add_(self._bias)


def _largest(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-8)
