"""A photo's light on a cloth that it did not fall on: its shading, its exposure and its cast."""

from functools import lru_cache

import numpy as np

from faezip.faenet.scene import Scene
from faezip.photo.arrays import blur, brightest, luma, mix, ramp, spread

_WHITE = 0.935


def relit(scene: Scene, shading: np.ndarray, lines: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """`shading`, whose creases are `lines`, as cloth of another (3,) `colour` would show it.

    Dark cloth shows its shape by sheen, under noise that would look like dirt. Pale cloth shows
    it by shadow, in folds that would be too faint on dark.
    """
    mask, size, old = scene.mask, scene.size, luma(scene.cloth.ground)
    lifted, lowered = (float(ramp(sign * (luma(colour) - old), 0.03, 0.4)) for sign in (1, -1))
    shading = shading - float(np.median(shading[mask][::5]))
    lighting = spread(shading, mask, size / 26)
    shape = blur(shading, 0.003 * size) - lighting
    grain = shading - lighting - shape
    gain = 0.07 / (float(np.abs(shape[mask]).mean()) + 0.02)
    deepened = (1 + 0.6 * lowered) * float(np.clip(gain, 1, 1.25 + 0.5 * lowered)) * shape
    if not lifted:
        return lighting + deepened + grain
    noisy = ramp(old, 0.2, 0.06) * (1 - lines)
    matt = float(np.clip(gain, 0.85, 1.3)) * mix(shape, blur(shape, 0.004 * size), noisy)
    matt = np.minimum(matt, 0.2 * np.tanh(matt / 0.3)) - 0.1 * lines
    hollows = 0.3 * ramp(lighting + shape, -0.2, -0.9)  # no light gets in, whatever the colour
    rounding = ramp(scene.depth, 0.07 * size, -0.05 * size)
    white = bleaching(old, colour)  # white cloth fills its own shadows, and any speckle looks grey
    return (1 - 0.3 * white) * (
        (1 - 0.3 * white) * np.minimum(lighting, (1 - 0.5 * lifted) * lighting)
        + (1 - lifted) * deepened
        + lifted * (matt - hollows + 0.011 * (1 - white) * weave(mask.shape) - 0.18 * rounding)
        + grain * (1 - lifted * (0.2 + 0.35 * noisy)) * (1 - 0.55 * white)
    )


def bleaching(old: np.ndarray, colour: np.ndarray) -> float:
    """From 0 to 1: how far cloth of the luma `old` is turned white by the (3,) `colour`."""
    return float(ramp(luma(colour) - old, 0.03, 0.25) * ramp(colour.min(), 0.58, 0.78))


def as_photographed(colour: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """A (3,) colour in a picture's light. The most vivid are dulled, or they look painted on.

    White is brighter than in the training photos: against a pale ground, theirs would look grey.
    """
    colour = mix(colour, _WHITE, ramp(colour.min(), 0.66, 0.74) * ramp(np.ptp(colour), 0.1, 0.06))
    vivid = ramp(np.ptp(colour), 0.2, 0.6)
    return mix(colour, luma(colour), 0.13 * vivid) * white_of(picture) ** (1 + 0.8 * vivid)


@lru_cache(1)
def weave(shape: tuple[int, ...]) -> np.ndarray:
    """(H, W) grain of about unit strength, for cloth that has lost its own."""
    return 2 * blur(np.random.default_rng(0).standard_normal(shape, np.float32), 0.6)


def white_of(picture: np.ndarray) -> np.ndarray:
    """The (3,) colour that white cloth would have in this picture, going by its palest parts."""
    pixels = picture[::4, ::4].reshape(-1, 3)
    paleness = brightest(pixels) - brightest(-pixels)
    palest = pixels[paleness >= np.quantile(paleness, 0.9)].mean(0)
    cast = (palest / (palest.max() + 1e-6)).clip(0.7, 1)
    painted = ramp(np.ptp(cast), 0.1, 0.3)  # so strong a tint is a floor's own, and not the light's
    return mix(1, cast, 0.25 - 0.16 * painted) * np.clip(palest.max() + 0.12, 0.86, 1)
