"""The number format for heavy models."""

import torch


def fast_dtype(device: torch.device | str = "cpu") -> torch.dtype:
    """bfloat16 where the hardware has instructions for it; emulated, it is slower than float32."""
    if torch.device(device).type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def autocast() -> torch.autocast:
    """Run float32 weights on the CPU in `fast_dtype`."""
    return torch.autocast("cpu", enabled=fast_dtype() == torch.bfloat16)
