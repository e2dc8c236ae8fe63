"""What the judge sees of a photo: ViT tokens, and the colour of each patch."""

from itertools import pairwise, product

import numpy as np
from PIL import Image

from faezip.evaluation.vit import GRID, SIZE, Vit
from faezip.photo.arrays import to_array, to_lab
from faezip.training.cache import Arrays

#: (fraction of the photo, pixel of the view) at the edges of the view's tiles.
_ACROSS = ((0.0, 0), (0.3, 48), (0.7, 176), (1.0, SIZE))
_DOWN = ((0.0, 0), (0.4, 128), (1.0, SIZE))


def features(vit: Vit, image: Image.Image) -> Arrays:
    """`tokens` (196, C), and `colors` (196, 6): each patch's mean and deviation in Lab."""
    picture = view(image)
    patches = to_lab(picture).reshape(GRID, SIZE // GRID, GRID, SIZE // GRID, 3)
    colors = np.concatenate([patches.mean((1, 3)), patches.std((1, 3))], -1)
    return {"tokens": vit([picture])[0].half().numpy(), "colors": colors.reshape(GRID**2, -1)}


def view(image: Image.Image) -> np.ndarray:
    """The whole photo as (224, 224, 3), with twice its share given to where necks usually lie."""
    square = Image.new(image.mode, (SIZE, SIZE))
    for across, down in product(pairwise(_ACROSS), pairwise(_DOWN)):
        ((left, x0), (right, x1)), ((top, y0), (bottom, y1)) = across, down
        box = (left * image.width, top * image.height, right * image.width, bottom * image.height)
        square.paste(image.resize((x1 - x0, y1 - y0), Image.Resampling.BILINEAR, box), (x0, y0))
    return to_array(square)
