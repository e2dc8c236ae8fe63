"""The geometry of a top, from its landmarks: where the close-ups sit and what each may redraw."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from faezip.faenet.finder import ARMPIT, HEM, NECK, SHOULDER, THROAT
from faezip.photo.arrays import rough_distance
from faezip.photo.frame import Frame
from faezip.photo.pieces import Pieces

LEFT, RIGHT = 0, 1
_FAR = 4.0  # body widths: beyond any sleeve or hood


@dataclass(frozen=True)
class Body:
    """Its own coordinates are in body widths, from between the neck points, x across and y down."""

    landmarks: np.ndarray  # (9, 2) in the picture

    @cached_property
    def axes(self) -> Frame:
        span = 0.6 * np.diff(self.landmarks[ARMPIT], axis=0)[0]
        span += 0.4 * np.diff(self.landmarks[SHOULDER], axis=0)[0]
        span = span if np.hypot(*span) > 8 else np.array([8.0, 0])
        return Frame.of(self.landmarks[NECK].mean(0), span, np.array([-span[1], span[0]]))

    @cached_property
    def points(self) -> np.ndarray:
        """The landmarks in the body's own coordinates."""
        return self.axes.to_frame(self.landmarks)

    @property
    def width(self) -> float:
        return self.axes.side

    def frame(self, x: float, y: float, width: float, height: float | None = None) -> Frame:
        """From its top corner. A negative width mirrors it."""
        across, down = self.axes.matrix[:, :2].T
        corner = self.axes.to_picture(np.array([x, y]))
        return Frame.of(corner, width * across, (height or width) * down)

    def top_edge(self, xs: np.ndarray, guesses: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The y of the boolean `mask`'s upper edge at each x, or the guess if none is near it."""
        ys = guesses + np.linspace(0.15, -0.25, 81)[:, None]
        inside = self.look_up(np.stack(np.broadcast_arrays(xs, ys), -1), mask)
        leaves = inside[:-1] & ~inside[1:]
        return np.where(leaves.any(0), ys[leaves.argmax(0), np.arange(len(xs))] - 0.002, guesses)

    def look_up(self, points: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """`mask` at (..., 2) body points."""
        places = self.axes.to_picture(points).astype(int).clip(0, np.subtract(mask.shape[::-1], 1))
        return mask[places[..., 1], places[..., 0]]

    def beyond_torso(self, side: int, seam: float = 0) -> np.ndarray:
        """The polygon beside the torso, let in by `seam` at the side."""
        out, down = np.array([_outward(side), 0.0]), np.array([0, 1.0])
        top, armpit, hem = (self.points[p][side] for p in (SHOULDER, ARMPIT, HEM))
        edge = [top - 0.1 * down, top, 0.25 * top + 0.75 * armpit, armpit - seam * out]
        edge += [hem - seam * out, hem - seam * out + _FAR * down]
        outside = [edge[-1] + _FAR * out, top + _FAR * (out - down)]
        return self.axes.to_picture(np.array(edge + outside))

    def armhole(self, side: int) -> np.ndarray:
        """The polygon just outside the line from shoulder to armpit."""
        shoulder, armpit = self.points[SHOULDER][side], self.points[ARMPIT][side]
        out = np.array([0.1 * _outward(side), 0])
        corners = [shoulder - out, shoulder + out, armpit + out, armpit - out]
        return self.axes.to_picture(np.array(corners))

    def side_seam(self, side: int) -> np.ndarray:
        """The polygon along the line from armpit to hem."""
        armpit, hem, out = self.points[ARMPIT][side], self.points[HEM][side], np.array([0.15, 0])
        return self.axes.to_picture(np.array([armpit - out, armpit + out, hem + out, hem - out]))

    def sleeve(self, side: int, mask: np.ndarray) -> np.ndarray:
        """The part of a boolean `mask` that hangs from one armhole: no bulge of the torso."""
        beyond = mask & (filled(self.beyond_torso(side, seam=-0.03), mask.shape) > 0)
        cores = Pieces(rough_distance(beyond) > 0.015 * self.width)
        attached = cores.chosen(cores.areas(filled(self.armhole(side), mask.shape) > 0) > 0)
        return beyond & (rough_distance(attached) > -0.05 * self.width)

    def opening(self, pointed: bool) -> np.ndarray:
        """The polygon within the neckband, through which the inside of the back shows."""
        (left, _), (right, _) = self.points[NECK]
        throat, steps = self.points[THROAT], np.linspace(-1, 1, 17)
        drop = 1 - np.abs(steps) ** (1.15 if pointed else 2.6)
        x = steps * ((right - left) / 2 - 0.03) + drop * throat[0]
        return self.axes.to_picture(np.column_stack([x, drop * (throat[1] - 0.03)]))

    def neckline(self, margin: float) -> np.ndarray:
        """The polygon that holds the neckline as it is, with its band, collar or hood."""
        half = np.abs(self.points[NECK, 0]).max() + margin
        x, depth = self.points[THROAT, 0], max(self.points[THROAT, 1], 0.1) + margin
        angles = np.linspace(0, np.pi, 17)
        sines = np.sin(angles).clip(0)
        bowl = np.column_stack([half * np.cos(angles) + x * sines, depth * sines**0.6])
        crown = [
            [-half - 0.3, -0.15],
            [-half - 0.3, -_FAR],
            [half + 0.3, -_FAR],
            [half + 0.3, -0.15],
        ]
        return self.axes.to_picture(np.concatenate([bowl, crown]))


def _outward(side: int) -> int:
    return -1 if side == LEFT else 1


def filled(polygon: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(H, W) float32: 1 inside an (N, 2) polygon in picture coordinates, 0 outside."""
    canvas = np.zeros(shape[:2], np.uint8)
    cv2.fillPoly(canvas, [np.round((polygon - 0.5) * 16).astype(np.int32)], 1, shift=4)
    return canvas.astype(np.float32)
