"""A source photo's colour: its own shade, leaning a little towards what that colour is called.

A viewer discounts a photo's dim or tinted light, and sees a pale blue shirt whose pixels are nearly
grey. In another photo those pixels would look grey.
"""

import numpy as np
import torch

from faezip.faenet.attributes import COLOR, TARGETS
from faezip.faenet.decision import DecisionModule, Reading
from faezip.faenet.encoder import AttributeEncoder
from faezip.photo.arrays import to_lab

_LEEWAY = 6.0  # in Lab
_MOST_LEAN = 0.5  # of the way, so that two shades of one name never meet


def leaning(source: Reading, encoder: AttributeEncoder, decision: DecisionModule) -> torch.Tensor:
    """The source's z_color, moved towards the middle of its own label's pool if it has one."""
    own, label = source.z[COLOR], source.labels["color"]
    if label not in TARGETS["color"] or not len(pool := decision.pool("color", label)):
        return own
    usual = pool.mean(0)
    return own.lerp(usual, min(_MOST_LEAN, _reach(encoder.ground(own), encoder.ground(usual))))


def trimmed(colour: np.ndarray, shade: np.ndarray) -> np.ndarray:
    """A drawn (3,) `colour`, brought back within the leeway of the source's `shade`."""
    return shade + _reach(shade, colour) * (colour - shade)


def _reach(start: np.ndarray, end: np.ndarray) -> float:
    """How much of the way between two colours lies within the leeway."""
    return _LEEWAY / max(float(np.linalg.norm(to_lab(end) - to_lab(start))), _LEEWAY)
