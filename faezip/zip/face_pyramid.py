"""A photo at every scale, and the poses of squares in it.

A pose is two complex numbers x + iy: a square's centre, and its top edge from left to right.
"""

import cv2
import numpy as np
from PIL import Image

from faezip.photo.arrays import on_white
from faezip.photo.frame import Frame

OUTSIDE = 128  # the grey that is seen beyond a photo's edge
_MOST_PIXELS = 1_500_000


class Pyramid:
    """`levels` are (H, W, 3) bytes, each with half the pixels of the one before."""

    def __init__(self, image: Image.Image) -> None:
        self.size = np.array(image.size)
        shrink = max((self.size.prod() / _MOST_PIXELS) ** 0.5, 1)
        level = np.asarray(on_white(image.reduce(int(shrink)) if shrink >= 2 else image))
        self.levels: list[np.ndarray] = []
        while not self.levels or min(level.shape[:2]) > 18:
            level = cv2.resize(level, tuple(np.ceil(self.size / shrink).astype(int)))
            self.levels.append(level)
            shrink *= 2**0.5
        #: (levels, 2): each level's pixels to one of the photo's, across and down.
        self.scales = np.array([level.shape[1::-1] for level in self.levels]) / self.size

    def cut(self, poses: np.ndarray, size: int) -> np.ndarray:
        """(N, size, size, 3) bytes: the close-ups of (N, 2) `poses`, each from its own level."""
        close_ups = np.empty((len(poses), size, size, 3), np.uint8)
        for close_up, pose in zip(close_ups, poses, strict=True):
            index = abs(np.log(self.scales[:, 0] * abs(pose[1]) / (1.08 * size))).argmin()
            frame = Frame(frame_of(pose).matrix * self.scales[index, :, None])
            close_up[:] = frame.cut(self.levels[index], size, OUTSIDE)
        return close_ups


def frame_of(pose: np.ndarray) -> Frame:
    centre, across = pose
    parts = np.array([across, 1j * across, centre - (1 + 1j) * across / 2])
    return Frame(np.stack([parts.real, parts.imag]))


def moved(poses: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """(N, 2) poses after (N, 4) steps: right and down in their own sides, log scale, radians."""
    centres, across = poses.T
    right, down, growth, turn = steps.T
    return np.column_stack(
        [centres + across * (right + 1j * down), across * np.exp(growth + 1j * turn)]
    )


def groups(poses: np.ndarray, scores: np.ndarray, ratio: float = np.inf) -> list[np.ndarray]:
    """The indices of the best pose and of those that it overlaps, then likewise for the rest.

    Poses whose sides differ by more than `ratio` do not count as overlapping.
    """
    centres, sides = poses[:, 0], abs(poses[:, 1])
    left, found = np.argsort(-scores), []
    while len(left):
        best = left[0]
        larger, smaller = np.maximum(sides[left], sides[best]), np.minimum(sides[left], sides[best])
        apart = (abs(centres[left] - centres[best]) > 0.35 * larger) | (larger > ratio * smaller)
        found.append(left[~apart])
        left = left[apart]
    return found
