"""A frozen linear layer that an x86 processor runs in 8-bit integers, at twice the speed."""

from functools import cached_property

import torch
import torch.nn.functional as F

from faezip.precision import int8_weights, runs_int8


class Int8Linear(torch.nn.Module):
    """Each token has its own scale, so nothing is calibrated and nothing is clipped."""

    def __init__(self, stock: torch.nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = stock.weight, stock.bias

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if not runs_int8(x):
            return F.linear(x, self.weight, self.bias)
        scales = (x.abs().amax(-1, keepdim=True) / 126).clamp_(min=1e-20)  # 127 could round up
        whole = (x / scales).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128)
        out = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 128, *self._weights, None, 1.0, 0, x.dtype, "none", [], ""
        )
        return torch.addcmul(self.bias, out, scales, out=out)

    @cached_property
    def _weights(self) -> tuple[torch.Tensor, ...]:
        whole, scales, zeros = int8_weights(self.weight, self.weight.dtype)
        return torch.ops.onednn.qlinear_prepack(whole, None), scales, zeros
