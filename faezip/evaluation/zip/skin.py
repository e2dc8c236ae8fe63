"""The colour of an aligned face's forehead and cheeks."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from faezip.photo.arrays import to_array, to_lab
from faezip.photo.files import open_photo
from faezip.training.photos import LabelledPhoto

TOLERANCE = 5.0  # distance in Lab
TONES = ("dark", "middle", "light")

#: Left, top, right and bottom, in frame sides. The forehead's patch lies above the brows and the
#: tallest sunglasses; the cheeks' lie below most frames, beside the nose and above a beard.
FOREHEAD = (0.40, 0.07, 0.60, 0.16)
CHEEKS = ((0.25, 0.46, 0.33, 0.54), (0.67, 0.46, 0.75, 0.54))


def colours(image: Image.Image) -> np.ndarray:
    """(3, 3): the mean Lab colour of the forehead and of each cheek."""
    boxes = np.array([FOREHEAD, *CHEEKS]) * (image.size * 2)
    return np.array([to_lab(to_array(image.crop(tuple(box)))).mean((0, 1)) for box in boxes])


def moved(before: Image.Image, after: Image.Image, cheeks: bool) -> float:
    """How far the patch that changed most moved in Lab."""
    distances = np.linalg.norm(colours(after) - colours(before), axis=1)
    return float(distances.max() if cheeks else distances[0])


def tones(photos: Sequence[LabelledPhoto]) -> list[str]:
    """Which third of these photos each one is in, by the lightness of its cheeks."""
    lightness = np.array([colours(open_photo(photo.path))[1:, 0].mean() for photo in photos])
    return [TONES[rank * len(TONES) // len(photos)] for rank in lightness.argsort().argsort()]
