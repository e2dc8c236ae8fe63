"""One neck or sleeve, traced on its photo and reduced to the view that the denoiser learns."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from faezip.faenet import views
from faezip.faenet.attributes import CUTS
from faezip.faenet.body import RIGHT, Body, filled
from faezip.faenet.finder import ARMPIT, SHOULDER
from faezip.faenet.views import SIZE
from faezip.photo.arrays import blur, mix, ramp, resized, signed_distance, spread
from faezip.photo.frame import Frame

_FINE = 3 * SIZE  # polygons are filled at this size, for smooth edges
_CONTRAST = 0.1  # the root mean square of a piece's own shading


@dataclass(frozen=True)
class Tracing:
    """(N, 2) points of a picture. tracings.toml says what each part is."""

    pins: np.ndarray
    piece: np.ndarray
    inside: list[np.ndarray] = field(default_factory=list)
    erased: list[np.ndarray] = field(default_factory=list)
    seams: list[np.ndarray] = field(default_factory=list)
    cords: list[np.ndarray] = field(default_factory=list)
    buttons: list[np.ndarray] = field(default_factory=list)

    @classmethod
    def guessed(cls, label: str, body: Body, mask: np.ndarray) -> Self:
        """For a photo that is not listed, from its landmarks and boolean outline."""
        if label in ("sleeveless", "short", "long"):
            pins = np.array([body.points[SHOULDER][RIGHT], body.points[ARMPIT][RIGHT]])
            pins[0, 0] += 0.07 * (label == "sleeveless")  # a strap ends short of the shoulder tip
            return cls(body.axes.to_picture(pins), _contour(mask))
        neck = mask & (filled(body.neckline(0.05), mask.shape) > 0)
        inside = [body.opening(pointed=label == "v")] if label in ("round", "v") else []
        return cls(
            body.axes.to_picture(views.NECK_PINS), _contour(neck if neck.any() else mask), inside
        )

    def neck_view(self, shading: np.ndarray, mask: np.ndarray, hood: bool) -> np.ndarray:
        """The piece on average shoulders, with the shadows that it casts."""
        axes = _similarity(views.NECK_PINS, self.pins)
        frame = views.neck_frame(hood).within(axes)
        unit = _FINE * axes.side / frame.side  # pixels in a body width
        cords = _lines(self.cords, frame, 0.017 * unit)
        piece, inside = _area([self.piece], frame), _area(self.inside, frame)
        shoulders = _area([axes.to_picture(views.SHOULDERS)], frame)
        alpha, front = np.maximum(piece, shoulders), np.maximum(piece - inside, cords)
        shade = self._shading(shading, mask, frame, alpha, piece, unit)
        shade *= ramp(signed_distance(np.maximum(piece, cords) > 0.5), -0.06 * unit, -0.01 * unit)
        contact = 0.3 * blur(front, 0.006 * unit) + 0.1 * blur(front, 0.02 * unit)
        shade += 0.1 * cords - (1 - front) * (contact * (1 + inside) + 0.08 * inside)
        buttons = _lines([point.repeat(2, 0) for point in self.buttons], frame, 0.028 * unit)
        shade = mix(shade - 0.6 * blur(buttons, 0.006 * unit), 0.35, buttons)
        parts = np.maximum(piece, cords) + inside
        return views.undyed(*(resized(x, (SIZE, SIZE)) for x in (shade, alpha, parts)))

    def sleeve_view(self, shading: np.ndarray, mask: np.ndarray, mirrored: bool) -> np.ndarray:
        axes = _similarity(views.SLEEVE_PINS, self.pins, mirrored)
        frame = views.SLEEVE_FRAME.within(axes)
        unit = _FINE * axes.side / frame.side
        alpha = _area([self.piece], frame)
        taught = _area([axes.to_picture(_BESIDE_TORSO)], frame)
        shade = self._shading(shading, mask, frame, alpha, alpha * taught, unit)
        shade = shade * blur(taught, 0.03 * unit) - 0.2 * _area(self.inside, frame)
        return views.undyed(*(resized(x, (SIZE, SIZE)) for x in (shade, alpha)))

    def _shading(
        self,
        shading: np.ndarray,
        mask: np.ndarray,
        frame: Frame,
        alpha: np.ndarray,
        piece: np.ndarray,
        unit: float,
    ) -> np.ndarray:
        """Within `frame`: clear of background, labels and uneven light, and even in strength."""
        shade, cloth = cv2.split(frame.cut(np.dstack([shading, mask]).astype(np.float32), _FINE))
        clear = ramp(signed_distance(alpha * cloth > 0.5), 0.005 * unit, 0.012 * unit)
        clear *= 1 - _area(self.erased, frame)
        shade = clear * shade + (1 - clear) * spread(shade, clear + 1e-9, 0.008 * unit)
        outer = clear * (1 - _area(self.inside, frame))
        shade = (shade - spread(shade, outer + 1e-9, 0.07 * unit)).clip(-0.8, 0.3)
        contrast = np.sqrt(np.average(shade**2, weights=piece + 1e-9))
        shade *= np.clip(_CONTRAST / (contrast + 1e-6), 0.7, 1.8)
        return shade - 0.17 * _lines(self.seams, frame, 0.011 * unit)


_BESIDE_TORSO = np.array([[0.33, -1], [0.36, 0.45], [0.48, 0.62], [0.5, 3], [3, 3], [3, -1]])


def listed() -> dict[str, dict[str, Tracing]]:
    """By attribute and file name, in the order of tracings.toml."""

    def points(text: str) -> np.ndarray:
        return np.array([pair.split(",") for pair in text.split()], float)

    tables = tomllib.loads(Path(__file__).with_name("tracings.toml").read_text())
    return {
        name: {
            table.pop("file"): Tracing(
                points(table.pop("pins")),
                points(table.pop("piece")),
                **{part: [points(text) for text in texts] for part, texts in table.items()},
            )
            for table in tables[name]
        }
        for name in CUTS
    }


def _similarity(wanted: np.ndarray, actual: np.ndarray, mirrored: bool = False) -> Frame:
    """The axes in which two `actual` points have the `wanted` coordinates."""
    sign = -1 if mirrored else 1
    (a, b), (c, d) = wanted @ [sign, 1j], actual @ [1, 1j]
    turn = (d - c) / (b - a)
    return Frame.of(*(np.array([v.real, v.imag]) for v in (c - turn * a, sign * turn, 1j * turn)))


def _area(polygons: list[np.ndarray], frame: Frame) -> np.ndarray:
    areas = [filled(frame.to_frame(polygon) * _FINE, (_FINE, _FINE)) for polygon in polygons]
    return np.max([np.zeros((_FINE, _FINE), np.float32), *areas], 0)


def _lines(lines: list[np.ndarray], frame: Frame, width: float) -> np.ndarray:
    canvas = np.zeros((_FINE, _FINE), np.uint8)
    points = [(frame.to_frame(line) * _FINE).astype(np.int32) for line in lines]
    cv2.polylines(canvas, points, False, 255, max(round(width) - 1, 1), cv2.LINE_AA)
    return canvas.astype(np.float32) / 255


def _contour(mask: np.ndarray) -> np.ndarray:
    contours, _ = cv2.findContours(
        mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    return max(contours, key=cv2.contourArea)[:, 0] + 0.5
