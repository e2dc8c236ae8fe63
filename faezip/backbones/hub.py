"""Fetch an outside model."""

from typing import Any, TypeVar

from transformers import PreTrainedModel

from faezip.errors import FaezipError

M = TypeVar("M", bound=PreTrainedModel)


def pretrained(kind: type[M], name: str, revision: str, **options: Any) -> M:
    try:
        return kind.from_pretrained(name, revision=revision, use_safetensors=True, **options)
    except OSError as error:
        raise FaezipError(
            f"Could not load {name}. The first start downloads it from huggingface.co: check the"
            " connection and try again."
        ) from error
