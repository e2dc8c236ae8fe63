"""Turn a hard outline into a soft one that follows the picture's own edge."""

import numpy as np

from faezip.photo.arrays import mix, ramp, signed_distance, spread


def unmix(picture: np.ndarray, front: np.ndarray, back: np.ndarray) -> np.ndarray:
    """The (H, W) share of `front` in each pixel that mixes two (H, W, 3) colours."""
    between = front - back
    share = np.einsum("...c,...c", picture - back, between)
    return ((share + 1e-4) / (np.einsum("...c,...c", between, between) + 1e-4)).clip(0, 1)


def matte(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """(H, W) in [0, 1]. Where subject and background look alike, the boolean `mask` stands."""
    reach = max(0.016 * float(np.sqrt(mask.sum())), 2.0)
    depth = signed_distance(mask)
    front = spread(picture, (depth > 0.7 * reach).astype(np.float32), 0.7 * reach)
    back = spread(picture, (depth < -0.7 * reach).astype(np.float32), 0.7 * reach)
    share = unmix(picture, front, back)
    contrast = np.linalg.norm(front - back, axis=-1)
    unexplained = np.linalg.norm(picture - mix(back, front, share), axis=-1)
    trust = ramp(contrast, 0.08, 0.2) * ramp(unexplained / (contrast + 0.01), 0.5, 0.25)
    alpha = mix(ramp(depth, -1.5, 1.5), ((share - 0.12) / 0.76).clip(0, 1), trust)
    return alpha.clip(ramp(depth, 0.3 * reach, reach), ramp(depth, -1.2 * reach, -0.3 * reach))
