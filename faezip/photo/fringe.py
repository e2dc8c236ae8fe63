"""What a matte leaves of its subject in the background, which shows once the subject is dyed."""

import numpy as np

from faezip.photo.arrays import blur, dot, length, luma, mix, per_channel, ramp, spread
from faezip.photo.matte import Matte


def defringed(picture: np.ndarray, matte: Matte, depth: np.ndarray, busy: bool) -> Matte:
    """A `picture`'s `matte` with scraps of the subject taken in, and its colour's bleed taken out.

    `depth` is the signed distance from its outline. A `busy` subject has no one colour to go by.
    """
    alpha, front, back = matte
    reach = 0.025 * float(np.sqrt((depth > 0).sum())) + 2
    outside = depth < -0.8 * reach
    beyond = spread(back, outside, 0.6 * reach)
    unevenness = spread(length(back - beyond), outside, 1.5 * reach)
    gap = front - beyond
    contrast = length(gap) + 1e-3
    trust = ramp(contrast, 0.12, 0.25) * ramp(unevenness / contrast, 0.25, 0.12)
    shadowy = ramp(-dot(gap, beyond) / (contrast * length(beyond) + 1e-6), 0.85, 0.95)
    scrap = ramp(length(picture - front) / contrast, 0.55, 0.25)
    scrap *= trust * (1 - shadowy) * ramp(depth, -reach, -0.7 * reach)
    if busy:
        alpha = np.maximum(alpha, ramp(blur(depth, 1.2), -1.8, 0.2))
    else:  # the outline also closes over slits, which on a pale ground are plain to see
        paler = ramp(luma(beyond) - np.median(luma(front)[depth > 0]), 0.2, 0.26)
        slit = paler * ramp(contrast, 0.1, 0.04) * ramp(unevenness, 0.06, 0.03)
        alpha = np.maximum(alpha, scrap) * (1 - slit * ramp(depth, 7 * reach, 5 * reach))

    shaded = beyond * per_channel(np.minimum(luma(back) / (luma(beyond) + 1e-3), 1.03))
    bled = ramp(depth, -3.5, -2) * ramp(unevenness, 0.12, 0.05)
    return Matte(alpha, front, mix(back, shaded, np.maximum(bled, ramp(scrap, 0, 0.2))))
