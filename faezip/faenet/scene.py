"""A garment on its background, as one edit hands it to the next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faezip.faenet.body import Body, filled
from faezip.faenet.cloth import Cloth, folds, separate
from faezip.faenet.finder import NECK, bounds
from faezip.photo.arrays import signed_distance
from faezip.photo.fringe import defringed, unhung
from faezip.photo.matte import Matte, matte


@dataclass(frozen=True)
class Scene:
    picture: np.ndarray  # (H, W, 3)
    mask: np.ndarray  # (H, W) boolean: the garment
    detail: np.ndarray  # (H, W): how much of the full-size photo's grain still belongs here
    body: Body  # meaningless without a neckline: for trousers, skirts, shoes and worn clothes
    pattern: str | None
    neckline: str | None
    shoes: bool
    alone: bool  # with no wearer or other garment beside it

    @cached_property
    def size(self) -> float:
        """The side of a square of the garment's area, in pixels."""
        return float(np.sqrt(self.mask.sum()))

    @property
    def printed_all_over(self) -> bool:
        return self.pattern not in ("solid", "graphic")

    @cached_property
    def depth(self) -> np.ndarray:
        """(H, W) pixels from the outline: positive inside, negative outside."""
        return signed_distance(self.mask)

    @cached_property
    def matte(self) -> Matte:
        return matte(self.picture, self.depth)

    @cached_property
    def dye_matte(self) -> Matte:
        """For laying another cloth over this one."""
        ground = None if self.printed_all_over else self.cloth.lit
        found = defringed(self.picture, self.matte, self.depth, ground)
        return unhung(
            self.picture, found, self.cloth.ground, self._hanger_zone(), self.pattern != "solid"
        )

    def _hanger_zone(self) -> np.ndarray:
        """Between and above the neck points, or along the waistband of what has no neck."""
        if self.neckline:
            (left, _), (right, _) = self.body.points[NECK] + [[0.04], [-0.04]]
            corners = np.array([[left, -1], [right, -1], [right, 0.2], [left, 0.2]])
            return filled(self.body.axes.to_picture(corners), self.mask.shape) > 0
        return np.arange(len(self.mask))[:, None] < bounds(self.mask)[0, 1] + 0.12 * self.size

    @cached_property
    def cloth(self) -> Cloth:
        return separate(self.matte.front, self.mask, solid=self.pattern == "solid")

    @cached_property
    def folds(self) -> np.ndarray:
        return folds(self.cloth.shading, self.mask)


Edit = tuple[Scene, np.ndarray]  # the new scene, and coarse (h, w, 4) attention to the projections
