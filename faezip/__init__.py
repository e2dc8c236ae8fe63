"""Edit one attribute of a photo with a diffusion model, and leave the rest alone."""

from typing import TYPE_CHECKING, Any

from faezip.errors import FaezipError, InvalidManipulation

if TYPE_CHECKING:
    from faezip.faenet.pipeline import FaeNetPipeline

__all__ = ["FaeNetPipeline", "FaezipError", "InvalidManipulation"]


def __getattr__(name: str) -> Any:
    """The pipeline is imported on first use, so that `faezip --help` does not wait for torch."""
    if name == "FaeNetPipeline":
        from faezip.faenet.pipeline import FaeNetPipeline

        return FaeNetPipeline
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
