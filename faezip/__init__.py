"""Edit one attribute of a photo with a diffusion model, and leave the rest alone."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from faezip.errors import FaezipError, InvalidManipulation

if TYPE_CHECKING:
    from faezip.faenet.pipeline import FaeNetPipeline
    from faezip.zip.pipeline import ZipPipeline

__all__ = ["FaeNetPipeline", "FaezipError", "InvalidManipulation", "ZipPipeline"]
_PIPELINES = {"FaeNetPipeline": "faezip.faenet.pipeline", "ZipPipeline": "faezip.zip.pipeline"}


def __getattr__(name: str) -> Any:
    """A pipeline is imported on first use, so that `faezip --help` does not wait for torch."""
    if name in _PIPELINES:
        return getattr(import_module(_PIPELINES[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
