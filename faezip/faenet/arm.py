"""One side of a top: its shoulder, armhole and side seam, and how a drawn sleeve hangs there."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from faezip.faenet.body import Body, filled
from faezip.faenet.finder import ARMPIT, HEM, NECK, SHOULDER
from faezip.faenet.views import SLEEVE_FRAME, SLEEVE_PINS
from faezip.photo.frame import Frame

_FAR = 4.0  # body widths: beyond any sleeve


@dataclass(frozen=True)
class Arm:
    """Points are in body widths, with x outwards on either side."""

    axes: Frame
    join: np.ndarray  # on the shoulder line, short of the tip
    shoulder: np.ndarray
    seam: np.ndarray  # (N, 2) from the armpit to the hem

    @classmethod
    def of(cls, body: Body, side: int, mask: np.ndarray, long: bool) -> Self:
        """`mask` is boolean. Only a `long` sleeve can hide the lower part of the seam."""
        flip = np.array([2 * side - 1, 1])
        neck, tip, armpit, hem = (
            body.points[p][side] * flip for p in (NECK, SHOULDER, ARMPIT, HEM)
        )
        armpit[1] = max(armpit[1], tip[1] + 0.36)
        other = body.points[HEM][1 - side] * flip * [-1, 1]
        if long and hem[1] > other[1] + 0.2:  # a cuff was taken for the hem
            hem = other
        hem[1] = max(hem[1], armpit[1] + 0.2)
        seam = _side_seam(body, flip, armpit, hem, mask, long)
        x = min(max(tip[0], neck[0] + 0.16, 0.42), seam[0, 0] - 0.01)
        xs = np.array([min(x - 0.1, tip[0] - 0.02), x])
        ys = body.top_edge(xs * flip[0], tip[1] + 0.3 * (xs - tip[0]), mask)
        ys[1] = ys[0] + np.clip(ys[1] - ys[0], 0, 0.7 * (x - xs[0]))
        join, shoulder = np.column_stack([xs, ys])
        return cls(body.frame(0, 0, flip[0], 1), join, shoulder, seam)

    @property
    def armpit(self) -> np.ndarray:
        return self.seam[0]

    @property
    def frame(self) -> Frame:
        """Where a sleeve view lies in the picture when its armhole is on this one."""
        run, drop = np.diff(SLEEVE_PINS, axis=0)[0]
        across, down = np.array([1, 0]), (self.armpit - self.shoulder - [run, 0]) / drop
        fit = Frame.of(self.shoulder - SLEEVE_PINS[0] @ [across, down], across, down)
        return SLEEVE_FRAME.within(fit).within(self.axes)

    def area(self, polygon: list | np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        return filled(self.axes.to_picture(np.array(polygon)), shape) > 0

    @property
    def beside(self) -> np.ndarray:
        """The polygon outside the armhole and the side seam."""
        top = self.shoulder - [0, 0.08]
        under = self.seam[-1] + [-0.1, 0.15]  # a cuff can hang below the hem
        far = [under, under, top] + _FAR * np.array([[0, 1], [1, 1], [1, -0.7]])
        return np.array([top, self.shoulder, *self.seam, under, *far])

    @property
    def yoke(self) -> np.ndarray:
        """The polygon inside the armhole, which a sleeveless top lacks in part."""
        inner = np.array([self.armpit, self.join]) + np.array([[-0.2, 0.05], [-0.02, 0.15]])
        return np.array([self.join, self.shoulder, self.armpit, *inner])

    @property
    def flank(self) -> np.ndarray:
        """The polygon just inside the side seam, as far down as a sleeve can have dented it."""
        seam = self.seam[:-4]
        return np.concatenate([seam - [0.008, 0], seam[::-1] - [0.2, 0]])

    @property
    def scale(self) -> float:
        """Of a sleeve that suits this armhole."""
        return float(np.clip((self.armpit - self.shoulder)[1] / 0.52, 0.85, 1.05))

    def hung(self, drawn: complex, wanted: complex) -> Frame:
        """Where a sleeve view lies when its cuff, off the shoulder, goes to `wanted`."""
        source, target = (
            np.array([[end.real, -side.imag], [end.imag, side.real]])
            for end, side in (
                (drawn, drawn / abs(drawn)),
                (wanted, self.scale * wanted / abs(wanted)),
            )
        )
        linear = target @ np.linalg.inv(source)
        swing = Frame(np.column_stack([linear, self.shoulder - linear @ SLEEVE_PINS[0]]))
        return SLEEVE_FRAME.within(swing).within(self.axes)


def _side_seam(
    body: Body, flip: np.ndarray, armpit: np.ndarray, hem: np.ndarray, mask: np.ndarray, long: bool
) -> np.ndarray:
    """Along the torso's own edge where that shows, and straight where a sleeve hides it."""
    rows, offsets = np.linspace(0, 1, 48), np.linspace(-0.25, 0.09, 69)
    line = armpit + rows[:, None] * (hem - armpit)
    inside = body.look_up((line[:, None] + offsets[:, None] * [1, 0]) * flip, mask)
    edge = offsets[inside.argmin(1)]
    shows = inside[:, 0] & ~inside.all(1) & (rows < 0.93)
    shows &= np.convolve(np.pad(shows, 2, "edge"), np.ones(5), "valid") == 5  # a crotch is rounded
    shows &= np.abs(np.gradient(edge)) < 0.6 * (hem - armpit)[1] / len(rows) + 0.004
    smooth = _smooth_course(rows, edge, shows)
    shows &= np.abs(edge - smooth) < 0.02  # a dent is a stripe or a shadow, taken for background
    found = smooth + np.interp(rows, [-1e-3, *rows[shows]], [0, *(edge - smooth)[shows]])
    if long:  # better to lose a sliver of the torso than to keep one of the sleeve
        hidden = np.pad(~shows[:-5], (6, 11), "edge")
        found -= 0.025 * np.convolve(hidden, np.full(13, 1 / 13), "valid")
    line[:, 0] += np.convolve(np.pad(found + 0.006 * shows, 2, "edge"), np.full(5, 0.2), "valid")
    # Below the sleeve's reach, what stands out is a flared skirt.
    clear = line[:, 1] > 2 if long else (shows.cumsum() > 2) | (line[:, 1] > armpit[1] + 0.4)
    line[:, 0] += np.where(
        clear, np.where(inside.all(1), 0.6, np.maximum(edge - found, 0) + 0.02), 0
    )
    return line


def _smooth_course(rows: np.ndarray, edge: np.ndarray, shows: np.ndarray) -> np.ndarray:
    """A gentle curve through most of the `edge` that `shows`, and near the landmarks elsewhere."""
    basis = np.column_stack([1 - rows, rows, 4 * rows * (1 - rows)])
    prior, stiffness = np.array([-0.015, -0.015, 0]), np.diag([0.4, 0.1, 1.0])
    course = np.full_like(rows, np.median(edge[shows]) if shows.any() else 0)
    for _ in range(6):
        weighted = basis.T * shows / (1 + ((edge - course) / 0.025) ** 2)
        course = basis @ np.linalg.solve(
            weighted @ basis + stiffness, weighted @ edge + stiffness @ prior
        )
    return course
