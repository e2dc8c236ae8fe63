"""Edit a part of a photo at a modest size, and put the change back at the photo's own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from PIL import Image, ImageOps

from faezip.photo.arrays import (
    brightest,
    mix,
    on_white,
    per_channel,
    ramp,
    reduced,
    signed_distance,
    spread,
    to_array,
    to_image,
)

Box = tuple[int, int, int, int]  # left, top, right, bottom in the photo
_BAND = 128  # rows


@dataclass(frozen=True)
class Workspace:
    photo: Image.Image
    box: Box
    picture: np.ndarray  # (H, W, 3): that box, reduced
    turns: int = 0  # the quarter turns, anticlockwise, that `picture` has been given

    @classmethod
    def of(cls, photo: Image.Image, corners: np.ndarray, longest: int) -> Self:
        """The part between (2, 2) `corners`, as far as the photo has it."""
        left, top, right, bottom = map(int, corners.round().clip(0, photo.size).ravel())
        box = (left, top, right, bottom)
        return cls(photo, box, to_array(reduced(photo, longest, box)))

    def turned(self, turns: int) -> Self:
        """With the picture turned. What is put back or spread out is turned back first."""
        return replace(self, picture=np.rot90(self.picture, turns).copy(), turns=self.turns + turns)

    def unturned(self, picture: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.rot90(picture, -self.turns))

    @property
    def scale(self) -> np.ndarray:
        """The picture's pixels to one of the photo's, in x and y."""
        return np.array(self.unturned(self.picture).shape[1::-1]) / self._size

    @property
    def _size(self) -> np.ndarray:
        return np.subtract(self.box[2:], self.box[:2])

    def put_back(
        self, edited: np.ndarray, detail: np.ndarray, before: np.ndarray, after: np.ndarray
    ) -> tuple[Image.Image, Image.Image]:
        """The photo with `edited` in place of `picture`, and the mask of what changed.

        `detail` (H, W) is how much of the photo's finest grain, which `picture` is too small to
        hold, goes on top of the edit. `before` and `after` are the subject's boolean outlines.
        """
        if self.turns:
            pictures = map(self.unturned, (edited, detail, before, after))
            return self.turned(-self.turns).put_back(*pictures)
        change = brightest(np.abs(edited - self.picture))
        if transparent := self.photo.mode == "RGBA":
            old_alpha = self.photo.getchannel("A").crop(self.box)
            alpha, reshaped = _reshaped_alpha(old_alpha, before, after)
            change += reshaped
        changed = ramp(cv2.dilate(change, np.ones((5, 5))), 0.002, 0.008)
        result, mask = self.photo.copy(), self.spread_out(changed)
        gain = (detail.clip(0, 1.9) * 128).round().astype(np.uint8)
        rest = (edited - self.picture * per_channel(gain / np.float32(128))) * 255
        width, height = self._size.tolist()
        rest = cv2.resize(rest, (rest.shape[1], height), interpolation=cv2.INTER_CUBIC)
        gain = cv2.resize(gain, (width, height))
        for band in self._bands(changed > 0):
            patch = self._enlarged(band, gain, rest)
            if transparent:
                left, top, right, bottom = np.subtract(band, self.box[:2] * 2).tolist()
                patch = _off_white(patch, alpha.crop((left, top, right, bottom)))
            result.paste(patch, band, mask.crop(band))
        return result, mask

    def _bands(self, changed: np.ndarray) -> Iterator[Box]:
        """Boxes of the photo that hold all that has `changed`: a few rows each, to save memory."""
        x, y, width, height = cv2.boundingRect(changed.astype(np.uint8))
        corners = np.array([[x - 2, y - 2], [x + width + 2, y + height + 2]]) / self.scale
        corners = (corners + self.box[:2]).astype(int).clip(self.box[:2], self.box[2:])
        left, top, right, bottom = corners.ravel().tolist()
        for row in range(top, bottom if width else top, _BAND):
            yield left, row, right, min(row + _BAND, bottom)

    def _enlarged(self, band: Box, gain: np.ndarray, rest: np.ndarray) -> Image.Image:
        """One band of photo · detail + (edited - picture · detail), the last term being `rest`.

        `gain` is as large as the box, and `rest` as tall.
        """
        left, top, right, bottom = np.subtract(band, self.box[:2] * 2).tolist()
        rest = cv2.resize(
            rest[top:bottom], (gain.shape[1], bottom - top), interpolation=cv2.INTER_CUBIC
        )
        pixels, gain = np.asarray(on_white(self.photo.crop(band))), gain[top:bottom, left:right]
        carried = cv2.multiply(pixels, cv2.merge([gain] * 3), scale=1 / 128, dtype=cv2.CV_32F)
        return Image.fromarray(cv2.add(carried, rest[:, left:right], dtype=cv2.CV_8U))

    def spread_out(self, values: np.ndarray) -> Image.Image:
        """(H, W) values in [0, 1] as an "L" image of the whole photo, 0 outside the box."""
        left, top, right, bottom = self.box
        whole = np.zeros(self.photo.size[::-1], np.uint8)
        part = np.asarray(to_image(self.unturned(values)))
        whole[top:bottom, left:right] = cv2.resize(part, (right - left, bottom - top))
        return Image.fromarray(whole)


def _off_white(patch: Image.Image, alpha: Image.Image) -> Image.Image:
    """The RGBA picture that looks like `patch` when seen against white."""
    darkness = Image.merge("RGBa", (*ImageOps.invert(patch).split(), alpha)).convert("RGBA")
    return Image.merge("RGBA", (*ImageOps.invert(darkness.convert("RGB")).split(), alpha))


def _reshaped_alpha(
    alpha: Image.Image, before: np.ndarray, after: np.ndarray
) -> tuple[Image.Image, np.ndarray]:
    """A photo's `alpha` once its subject's outline has changed, and the (H, W) change's reach."""
    small = to_array(alpha.resize(before.shape[::-1]))
    behind = spread(small, (signed_distance(before) < -4).astype(np.float32), 4)
    reshaped = ramp(signed_distance(before != after), -6, -3)
    new = mix(behind, 1, ramp(signed_distance(after), 0, 2))
    new_image, where = (to_image(values).resize(alpha.size) for values in (new, reshaped))
    return Image.composite(new_image, alpha, where), reshaped
