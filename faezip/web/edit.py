"""What a visitor asks for. Each tab's subclass is its controls, and calls its pipeline."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

from PIL import Image
from pydantic import BaseModel, Field, ValidationError

from faezip.errors import FaezipError
from faezip.web.workshop import Bench

Box = tuple[float, float, float, float]  # left, top, right and bottom, in fractions of the photo


@dataclass(frozen=True)
class Findings:
    """What the page says of an analysed photo."""

    labels: Mapping[str, str | None] = field(default_factory=dict)
    as_source: Mapping[str, str | None] = field(default_factory=dict)  # what a transfer carries
    barred: Mapping[str, str] = field(default_factory=dict)  # why an attribute cannot be edited
    faces: tuple[Box, ...] = ()


@dataclass(frozen=True)
class Materials:
    """The analysed photos that an edit works on."""

    found: Any
    donor: Any  # FAE-Net's source or ZIP's reference, if there is one
    editors: tuple[Path, ...]


class Edit(BaseModel, frozen=True, extra="forbid"):
    TAB: ClassVar[str]

    seed: int = Field(default=0, ge=0, lt=2**53)

    def changed(self, controls: Mapping[str, Any]) -> Self:
        """With some controls set from a browser or a stored share, neither of which is trusted."""
        try:
            return self.model_validate(self.model_dump() | dict(controls))
        except ValidationError as error:
            problem = error.errors()[0]
            raise FaezipError(f"Check the {problem['loc'][0]}. {problem['msg']}.") from error

    def for_a_new_donor(self) -> Self:
        """Less whatever was asked of the last source or reference in particular."""
        return self

    def lacks(self, caption: str) -> list[str]:
        """What a share's caption names and these controls, restored from it, do not ask for."""
        return []

    @property
    @abstractmethod
    def asks(self) -> bool:
        """Whether there is anything to draw."""

    @property
    @abstractmethod
    def pick(self) -> Hashable:
        """Which of the photo's garments or faces is meant; None for the most prominent."""

    @abstractmethod
    def blank(self) -> Self:
        """The same pick, with nothing asked of it."""

    @abstractmethod
    def portable(self, donor: Findings | None) -> dict[str, Any]:
        """The controls that would ask the same of another photo."""

    @abstractmethod
    def variants(self, group: str, editors: list[str]) -> dict[str, Self]:
        """One edit for each label of a group of choices."""

    @abstractmethod
    def analyze(self, bench: Bench, photo: Any) -> Any:
        """`photo` is a file's bytes or, when there is a pick, their analysis without it."""

    @abstractmethod
    def findings(self, found: Any) -> Findings: ...

    @abstractmethod
    def apply(self, bench: Bench, materials: Materials) -> Any:
        """The pipeline's result."""

    @abstractmethod
    def caption(self, materials: Materials, result: Any) -> str: ...

    @abstractmethod
    def explain(self, bench: Bench, materials: Materials) -> dict[str, Image.Image]:
        """Pictures of how the model went about it, by their captions."""


@dataclass(frozen=True)
class Recipe:
    """All that a result depends on, so that it can be drawn again and need not be kept."""

    photo: Path
    edit: Edit
    donor: Path | None = None
    editors: tuple[Path, ...] = ()
