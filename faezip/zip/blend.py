"""Put an edited close-up back: only its difference from the unedited one reaches the photo."""

from collections.abc import Collection

import cv2
import numpy as np
from PIL import Image

from faezip.photo.arrays import blur, luma, mix, per_channel, ramp, spread
from faezip.photo.frame import Frame
from faezip.zip.regions import REGIONS, SKIN, WHOLE, free_mask, union
from faezip.zip.skin import bristles, darkened, find_skin, overlaid, untinted
from faezip.zip.subject import OVERHANG, Subject

_FLAT = 2e-5  # a variance of the fine tones, below which there is no structure to compare
_BRISTLING = 0.11  # the contrast within thick hair


def put_back(
    subject: Subject, unedited: np.ndarray, edited: np.ndarray, regions: Collection[str]
) -> tuple[Image.Image, Image.Image]:
    """The photo with the (size, size, 3) `edited` close-up in it, and the mask of what changed."""
    skin = find_skin(unedited)
    drawn, picture = _wanted(unedited, edited - unedited, skin, regions), subject.workspace.picture
    lost = 1 - _surviving(unedited, unedited + drawn)

    def pasted(close_up: np.ndarray) -> np.ndarray:
        return subject.place.paste(close_up, picture.shape, cv2.BORDER_REPLICATE)

    # An edit that reaches the close-up's edge fades out beyond it.
    beyond = np.maximum(*cv2.split(np.abs(subject.place.places(picture.shape) - 0.5))) - 0.5
    reach = ramp(beyond, OVERHANG, 0)
    soft, new = (
        mix(picture, pasted(unedited), ramp(beyond, 0.01, 0)),
        pasted(lost).clip(0, 1) * reach,
    )
    detail = picture - soft
    detail -= blur(detail, subject.place.side / 60)
    change = mix(0, pasted(drawn), reach)
    change += mix(
        0, _sharpening(soft + change, soft, picture, subject.place.side / len(edited)), new
    )
    grain = _grain(detail, subject.place) * ramp(luma(soft + change), 0.05, 0.4)  # not on a lens
    result = picture + change + mix(0, per_channel(grain) - detail, new)
    if hairy := tuple(box for region in regions for box in REGIONS[region].hair):
        hair = pasted(darkened(unedited, drawn) * skin * union(hairy, len(skin))) * reach
        result *= per_channel(np.exp(_BRISTLING * hair * bristles(picture, subject.place)))
    outline = np.zeros(new.shape, bool)
    return subject.workspace.put_back(result.clip(0, 1), 1 - new, outline, outline)


def _surviving(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """(size, size): how much of the old fine structure is left, and so of the photo's own detail.

    A painted lip keeps its creases. An erased frame leaves no ghost, nor does an eye behind glass.
    """
    sigma, (old, new) = len(before) / 90, (luma(before), luma(after))
    light = (blur(new, 1) + 0.1) / (blur(old, 1) + 0.1)
    old, new = old - blur(old, sigma), new - blur(new, sigma)
    alike = (blur(old * new, sigma) + _FLAT) / (blur(old * old, sigma) + _FLAT)
    return alike.clip(0, 1) * light.clip(0, 1)


def _grain(detail: np.ndarray, place: Frame) -> np.ndarray:
    """(H, W): the photo's finest `detail`, levelled to its usual strength within `place`."""
    fine = luma(detail) - blur(luma(detail), place.side / 200)
    strength = np.sqrt(blur(fine**2, max(place.side / 250, 1))) + 1e-5
    return fine / strength * np.quantile(place.cut(strength, 32)[8:-8, 8:-8], 0.3)


def _sharpening(drawn: np.ndarray, soft: np.ndarray, photo: np.ndarray, zoom: float) -> np.ndarray:
    """What makes `drawn` as sharp as the `photo`, which looks `soft` when it is drawn likewise."""
    edges, own, lost = (luma(x) - blur(luma(x), zoom) for x in (drawn, photo, soft))
    gain = float(np.clip(own.std() / (lost.std() + 1e-6) - 1, 0, 1)) * min(zoom, 2)
    return gain * edges[..., None]


def _wanted(
    unedited: np.ndarray, change: np.ndarray, skin: np.ndarray, regions: Collection[str]
) -> np.ndarray:
    """The part of `change` that belongs to the edit. A redrawing overrules a shade."""
    size, wanted = len(change), np.zeros_like(change)
    if WHOLE not in regions:
        change = untinted(unedited, _trimmed(change))
    change = mix(0, change, ramp(blur(_amount(change), size / 50), 0.005, 0.015))
    for name in sorted(set(regions), key=lambda name: (not REGIONS[name].overlays, name)):
        region = REGIONS[name]
        allowed = ramp(blur(free_mask(name, size).numpy(), size / 50), 0.02, 0.4)
        if region.features is not None:
            allowed *= np.maximum(skin, union(region.features, size))
        wanted = mix(wanted, overlaid(unedited, change) if region.overlays else change, allowed)
    return wanted


def _amount(change: np.ndarray) -> np.ndarray:
    return blur(np.abs(change).mean(-1), len(change) / 100)


def _trimmed(change: np.ndarray) -> np.ndarray:
    """`change` less its broad drift in the colour of the forehead and cheeks."""
    skin = SKIN.mask(len(change))
    bare = skin * ramp(_amount(change), 0.12, 0.05)
    return change - skin[..., None] * spread(change, bare, len(change) / 16)
