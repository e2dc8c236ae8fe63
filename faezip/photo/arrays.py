"""Pictures as float32 arrays in [0, 1], and the few operations on them that everything uses."""

import cv2
import numpy as np
from PIL import Image

_HEAVY = 1024  # OpenCV's blend adds 1e-5 to the sum of its weights, which this rounds away


def on_white(image: Image.Image) -> Image.Image:
    if image.mode != "RGBA":
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def to_array(image: Image.Image) -> np.ndarray:
    """(H, W, 3), or (H, W) for an "L" image. Transparent parts are seen against white."""
    return np.divide(np.asarray(on_white(image)), 255, dtype=np.float32)


def to_image(picture: np.ndarray) -> Image.Image:
    return Image.fromarray((picture.clip(0, 1) * 255 + 0.5).astype(np.uint8))


def reduced(
    image: Image.Image, longest: int, box: tuple[int, int, int, int] | None = None
) -> Image.Image:
    """`image`, or the part of it in `box`, scaled down if a side is over `longest`."""
    size = (box[2] - box[0], box[3] - box[1]) if box else image.size
    if (scale := longest / max(size)) >= 1:
        return image.crop(box) if box else image
    width, height = (max(round(side * scale), 1) for side in size)
    return image.resize((width, height), Image.Resampling.BICUBIC, box, reducing_gap=1.5)


def resized(picture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    method = cv2.INTER_AREA if shape[0] < picture.shape[0] else cv2.INTER_LINEAR
    return cv2.resize(picture, (shape[1], shape[0]), interpolation=method)


def blur(picture: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur whose cost does not grow with `sigma`."""
    if sigma < 4:
        return cv2.GaussianBlur(picture, (0, 0), max(sigma, 0.3))
    small = tuple(max(round(side * 2 / sigma), 1) for side in picture.shape[:2])
    return resized(cv2.GaussianBlur(resized(picture, small), (0, 0), 2), picture.shape)


def per_channel(values: np.ndarray, channels: int = 3) -> np.ndarray:
    """(H, W) as (H, W, channels). Broadcasting a short last axis is several times slower."""
    if values.ndim != 2 or not values.size or channels == 1:
        return values[..., None]
    return cv2.merge([values.astype(np.float32, copy=False)] * channels)


def per_column(colour: np.ndarray | float, width: int) -> np.ndarray:
    """A (3,) colour as (width, 3), for the same reason. A picture or a number stays as it is."""
    return np.tile(colour, (width, 1)) if np.ndim(colour) == 1 else np.asarray(colour, np.float32)


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Along the last axis, and quicker than a sum over it."""
    return _combined(first * second, np.ones(first.shape[-1], np.float32))


def length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(vectors, vectors))


def mix(start: np.ndarray | float, end: np.ndarray | float, weight: np.ndarray) -> np.ndarray:
    """`start` where the (H, W) `weight` is 0, `end` where it is 1."""
    weight = weight.astype(np.float32, copy=False)
    if np.shape(start) == np.shape(end) == (*weight.shape, 3) and weight.ndim == 2:
        weight = weight * _HEAVY
        start, end = np.asarray(start, np.float32), np.asarray(end, np.float32)
        return cv2.blendLinear(start, end, _HEAVY - weight, weight)
    if max(np.ndim(start), np.ndim(end)) > weight.ndim:
        weight = per_channel(weight, np.broadcast_shapes(np.shape(start), np.shape(end))[-1])
    if weight.ndim == 3:
        start, end = (per_column(colour, weight.shape[1]) for colour in (start, end))
    return (start + (end - start) * weight).astype(np.float32, copy=False)


def ramp(values: np.ndarray, zero: float, one: float) -> np.ndarray:
    """A smooth step from 0 at `zero` to 1 at `one`, in either direction."""
    t = np.asarray(np.subtract(values, zero, dtype=np.float32))
    t /= float(one - zero)
    step = t.clip(0, 1, out=t) * -2
    step += 3
    step *= t
    step *= t
    return step


def spread(picture: np.ndarray, weight: np.ndarray, sigma: float) -> np.ndarray:
    """The local mean of `picture` over its `weight`ed pixels, carried on across every gap."""
    weight = weight.astype(np.float32, copy=False)
    if sigma > 4:
        small = tuple(max(round(side * 2 / sigma), 1) for side in weight.shape)
        sums, weights = resized(_weighted(picture, weight), small), resized(weight, small)
        return resized(_push_pull(blur(sums, 2), blur(weights, 2)), weight.shape)
    return _push_pull(blur(_weighted(picture, weight), sigma), blur(weight, sigma))


def _weighted(picture: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return picture * (per_channel(weight, picture.shape[2]) if picture.ndim == 3 else weight)


def _push_pull(sums: np.ndarray, weight: np.ndarray) -> np.ndarray:
    mean = _weighted(sums, 1 / (weight + 1e-8))
    if max(weight.shape) < 2 or weight.min() > 0.2:
        return mean
    coarse = _push_pull(cv2.pyrDown(sums), cv2.pyrDown(weight))
    return mix(resized(coarse, weight.shape), mean, (weight * 5).clip(0, 1))


def luma(picture: np.ndarray) -> np.ndarray:
    """Brightness of (..., 3) sRGB values, on their own gamma."""
    return _combined(picture, np.array([0.299, 0.587, 0.114], np.float32))


def brightest(picture: np.ndarray) -> np.ndarray:
    """The largest of (..., 3) values."""
    return np.maximum(np.maximum(picture[..., 0], picture[..., 1]), picture[..., 2])


def _combined(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """On a picture, NumPy's product would wake threads that then compete with torch's."""
    if vectors.ndim == 3 and vectors.dtype == np.float32:
        return cv2.transform(vectors, weights[None])
    return vectors @ weights


def to_lab(picture: np.ndarray) -> np.ndarray:
    """(..., 3) sRGB to CIE Lab."""
    rows = picture.reshape(-1, picture.shape[1] if picture.ndim == 3 else 1, 3)
    return cv2.cvtColor(np.asarray(rows, np.float32), cv2.COLOR_RGB2Lab).reshape(picture.shape)


def box_around(mask: np.ndarray, margin: int = 1) -> tuple[slice, slice]:
    """The rows and columns that hold a boolean `mask`, and `margin` more on every side."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return np.s_[max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin]


def signed_distance(mask: np.ndarray) -> np.ndarray:
    """Pixels from the edge of a boolean `mask`: positive inside, negative outside."""
    distance, box = 0.5 - _to_nearest_false(~mask, max(mask.shape)), box_around(mask)
    distance[box] += _to_nearest_false(mask[box], max(mask.shape)) - mask[box]
    return distance


def rough_distance(mask: np.ndarray) -> np.ndarray:
    """`signed_distance` to within a 300th of the picture, for a fraction of the work."""
    if max(mask.shape) < 600:
        return signed_distance(mask)
    half = signed_distance(cv2.resize(mask.astype(np.uint8), None, fx=0.5, fy=0.5) > 0)
    return resized(2 * half, mask.shape)


def _to_nearest_false(mask: np.ndarray, most: int) -> np.ndarray:
    distance = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5)
    return distance.clip(0, most, out=distance)
