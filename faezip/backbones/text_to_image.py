"""A diffusers text-to-image pipeline: the Visual Generator of the paper's domains."""

from pathlib import Path
from typing import Any

from faezip.backbones.hub import pretrained
from faezip.precision import fast_dtype

#: The paper's UniDiffuser (thu-ml/unidiffuser-v1) is deprecated in diffusers.
MODEL = "stable-diffusion-v1-5/stable-diffusion-v1-5"


def load_text_to_image(source: str | Path) -> Any:
    from diffusers import (
        DiffusionPipeline,
    )  # slow to import, and the bundled domain has no use for it

    return pretrained(
        DiffusionPipeline, str(source), None, use_safetensors=None, dtype=fast_dtype()
    )
