"""Where heavy models run, and in which number format."""

from copy import deepcopy
from functools import cache
from typing import TypeVar

import torch

M = TypeVar("M", bound=torch.nn.Module)
X86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def fast_dtype(device: torch.device | str = "cpu") -> torch.dtype:
    """bfloat16 where the hardware has instructions for it; emulated, it is slower than float32."""
    if torch.device(device).type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        allowed = torch.ops.mkldnn._is_mkldnn_bf16_supported()  # this heeds ONEDNN_MAX_CPU_ISA
        native = torch.cpu._is_avx512_bf16_supported() and allowed
    return torch.bfloat16 if native else torch.float32


def autocast(device: torch.device | str = "cpu") -> torch.autocast:
    """Run float32 weights in `fast_dtype`."""
    dtype = fast_dtype(device)
    return torch.autocast(torch.device(device).type, torch.bfloat16, dtype == torch.bfloat16)


def fast_copy(model: M, device: torch.device | str) -> M:
    """A frozen copy in `fast_dtype`, which spares `autocast` from converting it at every call."""
    copy = deepcopy(model).requires_grad_(False).eval()
    return torch.nn.Module.to(copy, device, fast_dtype(device), memory_format=torch.channels_last)  # type: ignore[call-overload]


def runs_int8(x: torch.Tensor) -> bool:
    """Whether oneDNN's integer kernels can take `x`. They give no gradients."""
    return X86 and x.is_cpu and not x.requires_grad


def int8_weights(weight: torch.Tensor, dtype: torch.dtype) -> tuple[torch.Tensor, ...]:
    """The integers, and each output's scale and zero, where the other layers run in `dtype`."""
    # Processors that have bfloat16 have VNNI too. Without it, two products must fit 16 bits.
    levels = 127 if dtype == torch.bfloat16 else 64
    rows = weight.flatten(1)
    scales = rows.abs().amax(1).float().clamp(min=1e-30) / levels
    whole = (rows / scales[:, None]).round_().to(torch.int8).view(weight.shape)
    return whole, scales, torch.zeros(len(weight), dtype=torch.long)
