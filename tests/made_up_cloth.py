"""A square garment and some inks, for tests of the classical code."""

import numpy as np

from faezip.photo.arrays import blur, mix

SIDE = 240
Y, X = np.mgrid[:SIDE, :SIDE].astype(np.float32)
MASK = (np.abs(X - 119.5) < 100) & (np.abs(Y - 119.5) < 100)  # its size is 200 pixels
WHITE, BLACK, RED, NAVY, OLIVE = np.float32(
    [[0.9] * 3, [0.08] * 3, [0.7, 0.12, 0.14], [0.1, 0.14, 0.3], [0.35, 0.35, 0.2]]
)


def printed(ground, ink, cover):
    return mix(ground, ink, blur(np.float32(cover), 0.6)[..., None])
