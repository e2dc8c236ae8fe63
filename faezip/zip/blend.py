"""Put an edited close-up back: only its difference from the unedited one reaches the photo."""

from collections.abc import Iterable

import cv2
import numpy as np
from PIL import Image

from faezip.photo.arrays import blur, mix, ramp
from faezip.zip.regions import region_mask
from faezip.zip.subject import Subject


def put_back(
    subject: Subject, edited: np.ndarray, regions: Iterable[str]
) -> tuple[Image.Image, Image.Image]:
    """The photo with the (size, size, 3) `edited` close-up in it, and the mask of what changed."""
    size, picture = len(edited), subject.workspace.picture
    allowed = np.max([region_mask(region, size).numpy() for region in regions], 0)
    if subject.domain.faces:
        inward = np.minimum(np.arange(size), np.arange(size)[::-1]) / size
        allowed = allowed * ramp(np.minimum.outer(inward, inward), 0, 0.04)
    change = edited - subject.unedited
    amount = blur(np.abs(change).mean(-1), size / 100)
    change *= (allowed * ramp(blur(amount, size / 50), 0.008, 0.025))[..., None]
    # Where something new is drawn, the photo's own fine detail would show through as a ghost.
    redrawn = allowed * ramp(amount, 0.03, 0.1)

    def pasted(close_up: np.ndarray) -> np.ndarray:
        return subject.place.paste(close_up, picture.shape, cv2.BORDER_REPLICATE)

    detail = picture - pasted(subject.unedited)
    detail -= blur(detail, subject.place.side / 60)
    kept = 1 - 0.85 * pasted(redrawn).clip(0, 1)
    result = picture + pasted(change) - mix(detail, 0, kept)
    outline = np.zeros(kept.shape, bool)
    return subject.workspace.put_back(result.clip(0, 1), kept, outline, outline)
