"""What lies behind a garment whose outline has changed."""

import numpy as np

from faezip.errors import FaezipError
from faezip.faenet.scene import Scene
from faezip.photo.arrays import (
    blur,
    length,
    luma,
    mix,
    per_channel,
    ramp,
    resized,
    rough_distance,
    spread,
)
from faezip.photo.pieces import Pieces
from faezip.photo.quilt import quilt


def backdrop(
    scene: Scene, new_depth: np.ndarray, near: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The picture without the old cloth and its shadow but with a new one, and what was filled.

    `new_depth` is that of the new outline, which differs from the scene's only where it is `near`.
    """
    size, picture, depth = scene.size, scene.picture, scene.depth
    gone = rough_distance(scene.mask & (new_depth < -0.008 * size - 1))
    reach = min(0.075 * size, 0.03 * size + 1.5 * max(float(gone.max()), 0))
    fringe = near * ramp(depth, -0.014 * size - 2, -0.007 * size - 1)
    hole = np.maximum(ramp(gone, -reach, -0.55 * reach), fringe)
    source = (depth < -0.035 * size) & (hole == 0)
    if not source.any():
        source = depth < 0
    if not source.any():
        raise FaezipError(
            "The garment fills the whole photo, so there is no background to put around a new"
            " sleeve or neckline. Use a photo with a margin."
        )
    odd, leftovers = _oddities(scene, source, gone / reach)
    hole = np.maximum(hole, leftovers)
    if (clear := source & (leftovers < 0.2)).any():
        source = clear
    tone = spread(picture, source * mix(1, 0.05, odd), 0.05 * size)
    wanted = (hole > 0) & (new_depth < 3)
    grain = picture - tone
    busy = blur(luma(grain) ** 2, 0.008 * size)
    usual = busy <= 8 * np.median(busy[source][::5]) + 2e-5  # a mark on a wall must not repeat
    grain = quilt(grain, wanted, source & ~odd & usual, 0.2 * size)
    # The patches need not be as bright as the floor that they join.
    step = spread(grain, source * mix(1, 0.02, odd), 0.025 * size)
    step -= spread(grain, wanted, 0.025 * size)
    floor = step * per_channel(ramp(rough_distance(source), -0.06 * size, 0)) + tone + grain

    cast = 1 - _shadow(scene, tone, new_depth > 0)
    grown = rough_distance((new_depth > 0) & (depth < -0.015 * size))
    shaded = picture * per_channel(mix(1, cast, ramp(grown, -0.06 * size, -0.03 * size)))
    return mix(shaded, floor * per_channel(cast), hole), hole


def _shadow(scene: Scene, floor: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """(H, W): the shade of a new boolean `outline`, as deep and as aslant as the old one's."""
    size, step = scene.size, max(round(scene.size / 150), 1)
    depth, lit = scene.depth[::step, ::step], luma(floor)[::step, ::step]
    ring = (depth < -0.007 * size - 1) & (depth > -0.05 * size)
    shade = 1 - (luma(scene.picture)[::step, ::step] + 0.05) / (lit + 0.05)

    def shapes(mask: np.ndarray) -> np.ndarray:
        soft = blur(resized(mask.astype(np.float32), depth.shape), 0.016 * size / step)
        return np.dstack([soft, *np.multiply(np.gradient(soft), 0.016 * size / step)])

    old, new = shapes(scene.mask)[ring], shapes(outline)
    ridge = (0.003 * len(old) + 1e-6) * np.eye(3)
    seen, weights = shade[ring].clip(-0.3, 0.6), np.zeros(3)
    for doubt in (1, 0.08, 0.08):  # cloth that the outline missed is no shadow
        trusted = old.T / (1 + ((seen - old @ weights) / doubt) ** 2)
        weights = np.linalg.solve(trusted @ old + ridge, trusted @ seen)
    cast = resized((new @ weights).astype(np.float32).clip(0, 0.45), outline.shape)
    # Cloth always darkens the line where it lies, except in a cut-out on white.
    contact = (
        0.3 * ramp(np.median(lit), 0.99, 0.9) * blur(outline.astype(np.float32), 0.004 * size + 0.5)
    )
    return np.maximum(cast, contact)


def _oddities(scene: Scene, source: np.ndarray, gone: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What stands out from the boolean `source`, and the (H, W) weight of what must go as well.

    That is a long shadow, a missed cuff or a hanger's hook beside the cloth that is `gone`, which
    is a signed distance in units of an ordinary shadow's reach.
    """
    size, picture = scene.size, blur(scene.picture, 0.003 * scene.size)
    afar = source * (0.02 + ramp(scene.depth, -0.08 * size, -0.25 * size))
    difference = picture - spread(picture, afar, 0.15 * size)
    away = length(difference)
    usual = float(
        np.quantile(away[::3, ::3][source[::3, ::3]] if source[::3, ::3].any() else 0, 0.7)
    )
    odd = (away > 2.5 * usual + 0.03) & (scene.depth < 0)
    things = Pieces(odd & (scene.depth < -0.02 * size))
    left = things.chosen((things.areas(gone > -1) > 0) & (things.areas(gone < -3) == 0))
    loose = ramp(blur(left.astype(np.float32), 0.008 * size), 0.01, 0.12)
    dimmed = ramp(-blur(luma(difference), 0.02 * size), 0.5 * usual, usual + 0.02)
    shadow = (
        dimmed * ramp(away, 0.6, 0.4) * ramp(gone, -2.8, -1.5) * ramp(scene.depth, 0, -0.02 * size)
    )
    return blur(odd.astype(np.float32), 0.005 * size) > 0.1, np.maximum(loose, shadow)
