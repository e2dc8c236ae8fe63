"""Fetch an outside model."""

from typing import Any

from faezip.errors import FaezipError


def pretrained(kind: Any, name: str, revision: str | None, **options: Any) -> Any:
    """`kind` is a class of transformers or of diffusers."""
    try:
        return kind.from_pretrained(name, revision=revision, **{"use_safetensors": True} | options)
    except OSError as error:
        raise FaezipError(
            f"Could not load {name}. The first start downloads it from huggingface.co: check the"
            " connection and try again."
        ) from error
