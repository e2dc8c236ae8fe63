"""A frame: a square close-up placed anywhere in a picture, at any scale, tilt or handedness."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

_NEVER = 8  # a logit


@dataclass(frozen=True)
class Frame:
    """`matrix` (2, 3) takes x, y in the unit square to picture coordinates.

    Picture coordinates run from the corner of the first pixel, whose centre is (0.5, 0.5).
    """

    matrix: np.ndarray

    @classmethod
    def of(cls, corner: np.ndarray, across: np.ndarray, down: np.ndarray) -> Self:
        return cls(np.column_stack([across, down, corner]).astype(np.float64))

    @classmethod
    def square(cls, centre: np.ndarray, side: float) -> Self:
        return cls.of(centre - side / 2, np.array([side, 0]), np.array([0, side]))

    @classmethod
    def around(cls, points: np.ndarray, margin: float = 0.0) -> Self:
        """The upright square that holds (N, 2) `points`, with `margin` of its side on each side."""
        low, high = points.min(0), points.max(0)
        return cls.square((low + high) / 2, float((high - low).max()) * (1 + 2 * margin))

    @classmethod
    def whole(cls, picture: np.ndarray) -> Self:
        return cls.around(np.array([[0, 0], picture.shape[1::-1]]))

    @property
    def side(self) -> float:
        return float(abs(np.linalg.det(self.matrix[:, :2])) ** 0.5)

    def scaled(self, scale: float) -> Self:
        """The same frame in a copy of the picture that is `scale` times as large."""
        return type(self)(self.matrix * scale)

    def within(self, axes: "Frame") -> Self:
        """This frame, given in the coordinates of `axes`, in the picture."""
        return type(self)(axes.matrix @ np.vstack([self.matrix, [0, 0, 1]]))

    @property
    def corners(self) -> np.ndarray:
        """(4, 2) picture coordinates, in order round the frame."""
        return self.to_picture(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]))

    def to_picture(self, points: np.ndarray) -> np.ndarray:
        return points @ self.matrix[:, :2].T + self.matrix[:, 2]

    def to_frame(self, points: np.ndarray) -> np.ndarray:
        return (points - self.matrix[:, 2]) @ np.linalg.inv(self.matrix[:, :2]).T

    def cut(self, picture: np.ndarray, size: int, outside: float = 0.0) -> np.ndarray:
        """The (size, size, ...) close-up of a float32 picture; `outside` fills what it lacks."""
        matrix = self.matrix
        if (shrink := self.side / size) > 1.3:
            shape = np.array(picture.shape[1::-1])
            smaller = np.maximum(np.round(shape / shrink), 1).astype(int)
            picture = cv2.resize(picture, tuple(smaller), interpolation=cv2.INTER_AREA)
            matrix = matrix * (smaller / shape)[:, None]
        return cv2.warpAffine(
            picture,
            _between_pixels(matrix, size),
            (size, size),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderValue=(outside,) * 4,
        )

    def paste(
        self, close_up: np.ndarray, shape: tuple[int, ...], border: int = cv2.BORDER_CONSTANT
    ) -> np.ndarray:
        """The inverse of `cut`, on a picture of `shape` that is by default 0 elsewhere."""
        close_up = _reduced(close_up, self.side)
        matrix = _between_pixels(self.matrix, len(close_up))
        return cv2.warpAffine(
            close_up, matrix, (shape[1], shape[0]), flags=cv2.INTER_CUBIC, borderMode=border
        )

    def paste_logits(self, logits: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """Negative elsewhere. Against a border of 0 they would ring, in a line round the frame."""
        return self.paste(logits.clip(-_NEVER) + _NEVER, shape) - _NEVER

    def tile(self, close_up: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """`close_up` repeated from this frame over a whole picture of `shape`."""
        return tiled(close_up, self.places(shape), self.side)

    def places(self, shape: tuple[int, ...]) -> np.ndarray:
        """(H, W, 2): `to_frame` of every pixel of a picture of `shape`."""
        return cv2.transform(pixel_centres(shape), cv2.invertAffineTransform(self.matrix))


def pixel_centres(shape: tuple[int, ...]) -> np.ndarray:
    """(H, W, 2) picture coordinates."""
    return cv2.merge(np.meshgrid(*(np.arange(n, dtype=np.float32) + 0.5 for n in shape[1::-1])))


def tiled(tile: np.ndarray, places: np.ndarray, side: float) -> np.ndarray:
    """A repeating `tile` read at (H, W, 2) `places`, in tiles that are about `side` pixels wide."""
    tile = _reduced(tile, side)
    # OpenCV 5 wraps only near the tile, so the places are wrapped here.
    within = ((places - np.floor(places)) * len(tile) - 0.5).astype(np.float32, copy=False)
    return cv2.remap(tile, within, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)


def _reduced(close_up: np.ndarray, side: float) -> np.ndarray:
    """No finer than `side` pixels can show."""
    if side > 0.8 * len(close_up):
        return close_up
    return cv2.resize(close_up, (max(round(side), 4),) * 2, interpolation=cv2.INTER_AREA)


def _between_pixels(matrix: np.ndarray, size: int) -> np.ndarray:
    """The same map between pixel indices, as OpenCV counts."""
    linear = matrix[:, :2] / size
    return np.column_stack([linear, matrix[:, 2] + linear.sum(1) / 2 - 0.5])
