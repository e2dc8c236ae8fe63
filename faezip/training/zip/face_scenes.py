"""Made-up pictures for the face finder: clutter with no face in it, and views of close-ups."""

from collections.abc import Sequence
from string import ascii_letters, digits

import cv2
import numpy as np
import torch
import torch.nn.functional as F

from faezip.photo.arrays import blur
from faezip.zip.face_finder import INNER, VIEW
from faezip.zip.face_pyramid import OUTSIDE, frame_of

TILE = 256
_LUMA = np.array([0.299, 0.587, 0.114])
_SKIN = np.array([1.25, 0.95, 0.78])
_LANDMARKS_Y = -0.13  # the mean height of the eye corners and the nose, by which faces are aligned
_PADDINGS = ("border", "reflection")


class Clutter:
    """Endless pictures with no upright face, from `faces` and face-free `backgrounds` in bytes."""

    def __init__(
        self,
        faces: Sequence[np.ndarray],
        backgrounds: Sequence[np.ndarray],
        rng: np.random.Generator,
    ) -> None:
        self.faces, self.backgrounds = faces, backgrounds
        count = len(faces) // 4 + 1
        self.drawn = [self._leaves(rng) for _ in range(count)]
        self.drawn += [_muzzle(_fur(rng), rng) for _ in range(count)]
        self.drawn += [
            draw(_fur(rng), rng) for draw in (_strokes, _text) for _ in range(count // 3)
        ]

    def collage(self, rng: np.random.Generator, across: int = 4) -> np.ndarray:
        rows = [np.hstack([self._tile(rng) for _ in range(across)]) for _ in range(across)]
        return np.vstack(rows)

    def _tile(self, rng: np.random.Generator) -> np.ndarray:
        kind, tilt = rng.random(), rng.uniform(-0.6, 0.6)
        if kind < 0.05:
            tile = _piece(_any(self.faces, rng), rng.uniform(0.7, 1), np.pi + tilt, rng)
        elif kind < 0.4 or not self.backgrounds:
            tile = _piece(_any(self.drawn, rng), rng.uniform(0.8, 1), tilt, rng)
        else:
            tilt += rng.choice(4, p=(0.55, 0.15, 0.15, 0.15)) * np.pi / 2
            tile = _piece(_any(self.backgrounds, rng), rng.uniform(0.5, 0.9), tilt, rng)
        if rng.random() < 0.15:  # symmetry alone must not pass for a face
            tile[:, TILE // 2 :] = cv2.flip(tile[:, : TILE // 2], 1)
        colours = (np.eye(3), np.outer(np.ones(3), _LUMA), np.outer(_SKIN, _LUMA))
        matrix = colours[rng.choice(3, p=(0.55, 0.15, 0.3))] * (contrast := rng.uniform(0.9, 1.6))
        return cv2.transform(tile, np.column_stack([matrix, np.full(3, 110 * (1 - contrast))]))

    def _leaves(self, rng: np.random.Generator) -> np.ndarray:
        """Overlapping scraps of hair, skin, single features and cloth, too small to be a face."""
        picture = _fur(rng)
        for size in np.sort(rng.uniform(4, 12, 40) ** 2).astype(int)[::-1]:
            source = self.backgrounds if self.backgrounds and rng.random() < 0.3 else self.faces
            scrap = _piece(_any(source, rng), rng.uniform(0.2, 0.36), rng.normal(0, 0.8), rng, size)
            mask = np.zeros((size, size), np.float32)
            axes = (0.85 * size, size * rng.uniform(0.3, 0.85))
            cv2.ellipse(mask, ((size / 2, size / 2), axes, rng.uniform(0, 180)), (1,), -1)
            mask = blur(mask, size * rng.uniform(0, 0.05))
            x, y = rng.integers(TILE - size, size=2)
            under = picture[y : y + size, x : x + size]
            under[:] = cv2.blendLinear(scrap, under, mask, 1 - mask)
        return picture


def views(
    close_ups: np.ndarray, steps: np.ndarray, surroundings: np.ndarray, rng: np.random.Generator
) -> torch.Tensor:
    """(B, VIEW, VIEW, 3) views in [0, 1] of (B, S, S, 3) close-ups, each off by its (B, 4) step.

    A close-up is carried on past its edge, and gives way to one of the (B, VIEW, VIEW, 3)
    `surroundings` along an outline of any shape and softness, so the seam tells nothing.
    """
    count = len(close_ups)

    def uniform(low: float, high: float, chance: float = 1, other: float = 0) -> torch.Tensor:
        values = np.where(rng.random(count) < chance, rng.uniform(low, high, count), other)
        return torch.from_numpy(values).float().view(-1, 1, 1, 1)

    def smooth_noise(cells: int) -> torch.Tensor:
        return F.interpolate(torch.randn(count, 1, cells, cells), VIEW, mode="bilinear")

    right, down, growth, turn = torch.from_numpy(steps).float().T[..., None, None, None]
    line = ((torch.arange(VIEW) + 0.5) / VIEW - 0.5) * INNER
    x, y = (line - right) / growth.exp(), (line[:, None] - down) / growth.exp()
    x, y = _turned(x, y, -turn)  # from the close-up's centre, in its sides
    stretch = uniform(-0.045, 0.045).exp()  # other proportions, which dlib would frame the same
    x, y = x * stretch, (y - _LANDMARKS_Y) / stretch**2 + _LANDMARKS_Y
    grid = 2 * torch.stack([x * uniform(-1, 1).sign(), y], -1)[:, 0]
    sources, half = _channels_first(close_ups), count // 2
    pixels = torch.empty(count, 3, VIEW, VIEW)
    for part, padding in zip(np.split(rng.permutation(count), [half]), _PADDINGS, strict=True):
        pixels[part] = F.grid_sample(sources[part], grid[part], "bilinear", padding, False)

    square = torch.maximum(x.abs(), y.abs())
    radius = torch.lerp(square, (1.2 * x * x + y * y).sqrt(), uniform(0.5, 1, 0.75))
    radius += smooth_noise(5) * uniform(0, 0.05, 0.7)
    own = (uniform(0.44, 0.7) - radius) / uniform(0.1, 0.45).square() + 0.5
    covered = (x - uniform(-0.5, 0.5)).square() + (y - uniform(-0.5, 0.6)).square()
    own = torch.minimum(own, 40 * (covered.sqrt() - uniform(0.06, 0.2, 0.15, -1)))
    pixels = torch.lerp(_channels_first(surroundings), pixels, own.clamp(0, 1))

    grey = pixels.mean(1, keepdim=True)
    pixels = torch.lerp(grey, pixels, uniform(0.5, 1.4, 0.85)).clamp_min(1e-3)
    light = 0.07 * torch.randn(count, 3, 1, 1) + uniform(-1.1, 0.4, 0.4)
    light = light + smooth_noise(3) * uniform(0, 0.4, 0.5)
    pixels = (pixels.log() * uniform(-0.4, 0.35).exp() + light).exp() + uniform(0, 0.25, 0.2)
    soft = torch.from_numpy(rng.random(count) < 0.25)
    small = F.interpolate(pixels[soft], int(rng.integers(22, 44)), mode="bilinear")
    pixels[soft] = F.interpolate(small, VIEW, mode="bilinear")
    pixels += torch.randn(3, VIEW, VIEW) * uniform(0, 0.03, 0.3)

    x, y = _turned(x, y, uniform(-0.5, 0.5, 0.5))  # along the edges of a tightly cropped photo
    reach = uniform(0.3, 0.55, 0.25, 9)
    beyond = torch.maximum((x - uniform(-0.1, 0.1)).abs(), (y - uniform(-0.1, 0.1)).abs()) - reach
    pixels = pixels.clamp(0, 1).lerp(torch.tensor(OUTSIDE / 255), (VIEW * beyond).clamp(0, 1))
    return pixels.permute(0, 2, 3, 1).contiguous()


def _turned(
    x: torch.Tensor, y: torch.Tensor, angle: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    return x * angle.cos() - y * angle.sin(), x * angle.sin() + y * angle.cos()


def _channels_first(pictures: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(pictures).permute(0, 3, 1, 2).contiguous() / 255


def _any(pictures: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    return pictures[int(rng.integers(len(pictures)))]


def _piece(
    picture: np.ndarray, part: float, tilt: float, rng: np.random.Generator, size: int = TILE
) -> np.ndarray:
    """A square from anywhere in `picture`, whose side is `part` of the picture's shorter one."""
    side = part * min(picture.shape[:2])
    y, x = (rng.uniform(side / 2, length - side / 2) for length in picture.shape[:2])
    return frame_of(np.array([x + 1j * y, side * np.exp(1j * tilt)])).cut(picture, size, OUTSIDE)


def _colour(rng: np.random.Generator, low: float = 0, high: float = 255) -> list[float]:
    tint = _SKIN if rng.random() < 0.5 else rng.uniform(0.6, 1.3, 3)
    return (rng.uniform(low, high) * tint).clip(0, 255).tolist()


def _fur(rng: np.random.Generator) -> np.ndarray:
    """Noise at every scale between two colours: fur, cloud, rock or foliage."""
    field: np.ndarray = np.zeros((2, 2), np.float32)
    roughness = rng.uniform(0.45, 0.95)
    for octave in range(2, 9):
        size = (2**octave, 2**octave)
        field = cv2.resize(field, size, interpolation=cv2.INTER_CUBIC)
        field = field + rng.standard_normal(size, np.float32) * roughness**octave
    shades = (128 + field * (rng.uniform(20, 90) / field.std())).clip(0, 255).astype(np.uint8)
    palette = np.linspace(_colour(rng, 0, 130), _colour(rng, 110), 256).astype(np.uint8)
    return cv2.applyColorMap(shades, palette[:, None])


def _strokes(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    for _ in range(rng.integers(20, 200)):
        start = rng.integers(TILE, size=2)
        end = start + rng.integers(-40, 40, 2)
        draw = cv2.line if rng.random() < 0.7 else cv2.rectangle
        draw(picture, start.tolist(), end.tolist(), _colour(rng), int(rng.integers(1, 8)))
    return picture


def _text(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    ink, paper = rng.permutation([_colour(rng, 0, 70), _colour(rng, 190)]).tolist()
    picture, height = (0.2 * picture + 0.8 * np.array(paper)).astype(np.uint8), rng.integers(10, 70)
    for y in range(height, TILE, height):
        words = "".join(rng.choice(list(ascii_letters + digits + " " * 12), 50))
        cv2.putText(picture, words, (0, y), cv2.FONT_HERSHEY_SIMPLEX, height / 32, ink, 2)
    return picture


def _muzzle(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Two round eyes and a nose, as an animal, a toy or a socket has them."""
    marked, side = picture.copy(), rng.uniform(100, 220)

    def spot(x: float, y: float, width: float, height: float, colour: list[float]) -> None:
        for sign in (-1, 1):
            centre = (TILE / 2 + sign * x * side, TILE / 2 + y * side)
            cv2.ellipse(marked, (centre, (width * side, height * side), 0), colour, -1, cv2.LINE_AA)

    apart, eye, nose = rng.uniform(0.14, 0.22), rng.uniform(0.08, 0.2), rng.uniform(0.02, 0.18)
    spot(0, nose + 0.08, rng.uniform(0.2, 0.45), rng.uniform(0.2, 0.45), _colour(rng, 100))
    spot(0, nose + rng.uniform(0.08, 0.16), rng.uniform(0.1, 0.3), 0.02, _colour(rng, 0, 90))
    marked[:] = cv2.addWeighted(blur(marked, 3), 0.6, picture, 0.4, 0)
    spot(0, nose, rng.uniform(0.06, 0.16), rng.uniform(0.06, 0.16), _colour(rng, 0, 150))
    height = eye * rng.uniform(0.7, 1)
    spot(apart, -0.16, eye, height, _colour(rng, 0, 50))
    spot(apart, -0.16, 0.8 * eye, 0.8 * height, _colour(rng, 0, 170))
    spot(apart, -0.16, eye * rng.uniform(0.2, 0.6), 0.6 * height, _colour(rng, 0, 30))
    return cv2.addWeighted(blur(marked, rng.uniform(0.5, 2.5)), 0.8, picture, 0.2, 0)
