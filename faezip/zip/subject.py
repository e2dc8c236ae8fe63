"""What is edited in a photo: a face aligned as the generator knows them, or a whole scene."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Self

import numpy as np
import torch
from PIL import Image

from faezip.diffusion.ddim import Inversion
from faezip.errors import FaezipError
from faezip.photo.arrays import mix, reduced, spread
from faezip.photo.frame import Frame
from faezip.photo.workspace import Workspace
from faezip.zip import editing
from faezip.zip.domains import Domain
from faezip.zip.edit_generator import EditGenerator, from_tensor, to_tensor
from faezip.zip.mouth import find_mouths

OVERHANG = 0.06  # how far past the generator's crop an edit may reach, in its sides
_WORKING_SIZE = 700
_PREVIEW_SIZE = 512


@dataclass(frozen=True)
class Subject:
    """Each slow part is computed at its first use and then kept."""

    image: Image.Image  # the upright input
    frames: Sequence[Frame]  # of every face, the largest first; of a scene, the whole photo
    index: int
    domain: Domain
    generator: EditGenerator

    def __post_init__(self) -> None:
        if not self.frames:
            raise FaezipError(
                "No face was found in this photo. Use one in which a face looks roughly at the"
                " camera and is at least 80 pixels wide."
            )
        if not isinstance(self.index, Integral) or not 0 <= self.index < len(self.frames):
            raise FaezipError(
                f"There is no face {self.index!r} in this photo. Its faces count from 0, the"
                f" largest, to {len(self.frames) - 1}."
            )

    @property
    def frame(self) -> Frame:
        return self.frames[self.index]

    def prepare(self) -> Self:
        """Compute the slow parts now."""
        _ = self.inversion, self.mouth, self.unedited, self.miniature
        return self

    @cached_property
    def miniature(self) -> "Subject":
        """The same subject in a small copy of the photo, for previews."""
        image = reduced(self.image, _PREVIEW_SIZE)
        scale = np.divide(image.size, self.image.size)[:, None]
        return replace(self, image=image, frames=[Frame(self.frame.matrix * scale)], index=0)

    @cached_property
    def workspace(self) -> Workspace:
        corners = self._crop.corners
        corners = corners + 2 * OVERHANG * (corners - corners.mean(0))
        return Workspace.of(self.image, np.stack([corners.min(0), corners.max(0)]), _WORKING_SIZE)

    @cached_property
    def place(self) -> Frame:
        """The generator's crop, within the workspace."""
        matrix = self._crop.matrix - np.column_stack([np.zeros((2, 2)), self.workspace.box[:2]])
        return Frame(matrix * self.workspace.scale[:, None])

    @cached_property
    def close_up(self) -> np.ndarray:
        """(size, size, 3). Where the photo ends inside the crop, its colours are carried on."""
        picture, size = self.workspace.picture, self.generator.size
        cover = self.place.cut(np.ones(picture.shape[:2], np.float32), size)
        inside = self.place.cut(picture, size) / np.maximum(cover, 0.01)[..., None]
        return mix(spread(inside, cover, 3), inside, cover)

    @cached_property
    def sample(self) -> torch.Tensor:
        return self.generator.encode(to_tensor(self.close_up))

    @cached_property
    def inversion(self) -> Inversion:
        return editing.invert(self.generator, self.domain, self.sample)

    @cached_property
    def mouth(self) -> torch.Tensor:
        return find_mouths(self.generator, self.sample)

    @cached_property
    def unedited(self) -> np.ndarray:
        """The close-up as the generator gives it back with no edit."""
        return from_tensor(self.generator.decode(self.sample))

    @property
    def _crop(self) -> Frame:
        left, top, side = self.domain.crop or (0, 0, 1)
        across, down = side * self.frame.matrix[:, :2].T
        return Frame.of(self.frame.to_picture(np.array([left, top])), across, down)
