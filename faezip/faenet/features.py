"""What the attribute encoder reads: frozen DINOv2 features of the garment, and its colours."""

import numpy as np
import torch

from faezip.backbones import dino
from faezip.faenet.body import LEFT, RIGHT, Body, filled
from faezip.faenet.cloth import ground_colour
from faezip.faenet.finder import ARMPIT, GRID, SHOULDER, Sighting
from faezip.photo.arrays import luma, mix, resized, signed_distance, to_lab
from faezip.photo.frame import Frame

_CLOSE_UP = 168
_THUMBNAIL = 12
_PALETTE = to_lab(np.stack(np.meshgrid(*[np.linspace(0.05, 0.95, 5)] * 3), -1).reshape(-1, 3))

#: The length of each part.
PARTS = {
    "whole": 2 * dino.WIDTH,
    "sleeves": dino.WIDTH,
    "neck": 3 * dino.WIDTH,
    "swatch": 2 * dino.WIDTH,
    "ground": 3,
    "palette": len(_PALETTE) + 21,
    "texture": 16,
    "sleeve_shape": _THUMBNAIL**2,
    "neck_shape": _THUMBNAIL**2,
}
LEARNT = ("whole", "sleeves", "neck", "swatch")  # from DINOv2; the others are measured


def swatch_frame(mask: np.ndarray) -> Frame:
    """A square of cloth around the garment's deepest point."""
    depth = signed_distance(mask)
    deepest = np.argwhere(depth >= 0.9 * depth.max())
    centre = deepest[np.abs(deepest - deepest.mean(0)).sum(1).argmin(), ::-1] + 0.5
    return Frame.square(centre, max(1.4 * float(depth.max()), 4))


def features(
    backbone: dino.Dino, picture: np.ndarray, seen: Sighting, with_neck: bool = True
) -> dict[str, np.ndarray]:
    """Each of PARTS, for a sighting in a picture. Unless `with_neck`, the "neck" part is 0."""
    body, alpha = Body(seen.landmarks), seen.mask.astype(np.float32)
    beyond = sum(filled(body.beyond_torso(side), alpha.shape) for side in (LEFT, RIGHT))
    swatch = swatch_frame(seen.mask).cut(picture, _CLOSE_UP, outside=0.5)
    neck = body.frame(-0.45, -0.35, 0.9).cut(picture, _CLOSE_UP, outside=0.5)
    tokens = backbone([neck, neck[:, ::-1], swatch] if with_neck else [swatch])
    neck_tokens, swatch_tokens = tokens[:-1].sum(0) / 2, tokens[-1]  # the pooling is symmetric
    neck_patches = neck_tokens[1:].unflatten(0, (_CLOSE_UP // dino.PATCH, -1))

    def pooled(weight: np.ndarray) -> torch.Tensor:
        weights = torch.from_numpy(seen.frame.cut(weight, GRID)).flatten()
        return weights @ seen.tokens[1:] / (weights.sum() + 1)

    small = seen.frame.cut(picture, 128)
    inside = seen.frame.cut(alpha, 128)
    inside = inside >= 0.99 * inside.max()
    ground = ground_colour(small, inside)
    sleeves = [_arm_frame(body, side).cut(alpha * beyond, _THUMBNAIL) for side in (LEFT, RIGHT)]
    parts = {
        "whole": torch.cat([seen.tokens[0], pooled(alpha)]),
        "sleeves": pooled(alpha * beyond),
        "neck": torch.cat(
            [
                neck_tokens[0],
                neck_patches[2:5, 3:9].mean((0, 1)),
                neck_patches[5:10, 4:8].mean((0, 1)),
            ]
        ),
        "swatch": torch.cat([swatch_tokens[0], swatch_tokens[1:].mean(0)]),
        "ground": ground,
        "palette": _palette(small, inside, ground),
        "texture": _texture(swatch, ground),
        "sleeve_shape": np.mean(sleeves, 0),
        "neck_shape": body.frame(-0.7, -0.85, 1.4).cut(alpha, _THUMBNAIL),
    }
    return {name: np.asarray(part, np.float32).ravel() for name, part in parts.items()}


def _arm_frame(body: Body, side: int) -> Frame:
    """From just inside the armpit, outwards."""
    out = 2 * side - 1
    x, y = body.points[ARMPIT][side, 0], body.points[SHOULDER][side, 1]
    return body.frame(x - 0.35 * out, y - 0.2, 1.8 * out, 1.8)


def _palette(picture: np.ndarray, mask: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """A colour histogram; then the ground, the mean and the brightest of the scene, in Lab."""
    lab = to_lab(picture)
    pixels = lab[mask][::5]
    nearest = np.argmin(sum((pixels[:, [i]] - _PALETTE[:, i]) ** 2 for i in range(3)), 1)
    shares = np.bincount(nearest, minlength=len(_PALETTE)) / len(nearest)
    brightest = lab[lab[..., 0] >= np.quantile(lab[..., 0], 0.95)].mean(0)
    colours = np.stack([to_lab(ground), pixels.mean(0), brightest])
    return np.concatenate([np.sqrt(shares), colours.ravel(), _tints(colours)])


def _tints(colours: np.ndarray) -> np.ndarray:
    """The same colours on scales that tell faint tints apart, and with the room's light undone."""
    ground, _, brightest = colours
    exposure = ground[0] / (brightest[0] + 1)
    tints = np.append(colours[:, 1:], ground[1:] - brightest[1:] * exposure)
    strengths = np.append(np.hypot(*colours[:2, 1:].T), ground[0] + 2)
    return np.concatenate([np.arcsinh(tints / 3), [exposure], np.log1p(strengths)])


def _texture(swatch: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """A print's share of contrast at four sizes and three directions, its ink and its coverage."""
    swatch = resized(swatch, (64, 64))
    grey = luma(swatch)
    power = np.abs(np.fft.rfft2((grey - grey.mean()) * np.outer(*[np.hanning(64)] * 2))) ** 2
    down, across = np.meshgrid(np.abs(np.fft.fftfreq(64, 1 / 64)), np.arange(33), indexing="ij")
    size = np.digitize(np.hypot(down, across), [2, 4.5, 8, 14]) - 1
    direction = np.digitize(np.arctan2(down, across), [0.35, 1.22])
    bands = np.bincount((3 * size + direction)[size >= 0], power[size >= 0])
    inked = (np.abs(swatch - ground).max(-1) > 0.18).astype(np.float32)
    ink = mix(0, to_lab(swatch) - [50, 0, 0], inked).sum((0, 1)) / (inked.sum() + 200)
    return np.concatenate([np.sqrt(bands / (bands.sum() + 300)), ink / 60, [inked.mean()]])
