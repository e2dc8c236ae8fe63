"""The geometry of a top, from its landmarks: where the close-ups sit and what each may redraw."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from faezip.faenet.finder import ARMPIT, HEM, NECK, SHOULDER, THROAT
from faezip.photo.arrays import signed_distance
from faezip.photo.frame import Frame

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

    def arm_frame(self, side: int, inset: float, width: float, height: float) -> Frame:
        """From `inset` inside the armpit, outwards: so every sleeve points the same way."""
        x = self.points[ARMPIT][side, 0] - inset * _outward(side)
        return self.frame(x, self.points[SHOULDER][side, 1] - 0.2, width * _outward(side), height)

    def sleeve_frame(self, side: int) -> Frame:
        return self.arm_frame(side, 0.3, 1.15, 1.8)

    def neck_frame(self, hood: bool = False) -> Frame:
        return self.frame(-0.6, -0.74, 1.2) if hood else self.frame(-0.42, -0.29, 0.84)

    def beyond_torso(self, side: int, armhole: float = 0, seam: float = 0) -> np.ndarray:
        """The polygon outside one side of the torso, let in at the `armhole` and the side `seam`."""
        out = np.array([_outward(side), 0.0])
        neck, shoulder, armpit, hem = (self.points[p][side] for p in (NECK, SHOULDER, ARMPIT, HEM))
        armhole = min(armhole, 0.65 * abs(shoulder[0] - neck[0]))
        top, down = shoulder - armhole * out, np.array([0, 1.0])
        edge = [
            top - 0.1 * down,
            top,
            0.25 * shoulder + 0.75 * armpit - 1.2 * armhole * out,
            armpit - seam * out + armhole * down,
            hem - seam * out,
            hem - seam * out + _FAR * down,
        ]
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
        """The part of a boolean `mask` that hangs from one armhole, and is no bulge of the torso."""
        beyond = mask & (filled(self.beyond_torso(side, seam=-0.03), mask.shape) > 0)
        core = signed_distance(beyond) > 0.015 * self.width
        _, pieces = cv2.connectedComponents(core.astype(np.uint8))
        attached = np.unique(pieces[core & (filled(self.armhole(side), mask.shape) > 0)])
        return beyond & (signed_distance(np.isin(pieces, attached)) > -0.05 * self.width)

    def above_shoulders(self, reach: float) -> np.ndarray:
        """The polygon over the shoulder line and around the neck, `reach` past the neck points."""
        neck, shoulder = self.points[NECK], self.points[SHOULDER]
        edge = []
        for side in (LEFT, RIGHT):
            (x, y), (tip_x, tip_y) = neck[side] * [_outward(side), 1], shoulder[side]
            tip_x *= _outward(side)
            x_end = max(min(max(x, 0.2) + reach, tip_x - 0.03, 0.39), 0.05)
            y_end = y + (tip_y - y) * np.clip((x_end - x) / max(tip_x - x, 0.01), 0, 1)
            rim = [[x_end, y_end + 0.2], [x_end, y_end - 0.04], [tip_x + 0.2, tip_y - 0.2]]
            edge.append(np.array([*rim, [tip_x + 0.2, -_FAR]]) * [_outward(side), 1])
        throat = [[0, max(self.points[THROAT, 1], 0.25) + 0.08]]
        return self.axes.to_picture(np.concatenate([edge[LEFT][::-1], throat, edge[RIGHT]]))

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
    cv2.fillPoly(canvas, [np.round((polygon - 0.5) * 16).astype(np.int32)], 255, shift=4)
    return canvas.astype(np.float32) / 255
