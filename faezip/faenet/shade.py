"""Particular shades, as against a label's: a hex code's, or a source photo's."""

import re

import numpy as np
import torch

from faezip.faenet.attributes import COLOR, HEX_COLOR, TARGETS
from faezip.faenet.cloth import ground_colour
from faezip.faenet.decision import DecisionModule
from faezip.faenet.encoder import AttributeEncoder
from faezip.faenet.garment import Garment
from faezip.photo.arrays import length, luma, per_column, to_lab

_LEEWAY = 6.5  # in Lab
_LIT_WHITE = 0.89  # in luma
_NEUTRAL = ("black", "grey", "white")
_MOST_TRIM = 0.5  # of the distance that the model itself moved the colour


def parsed(text: str) -> np.ndarray | None:
    """The (3,) colour of "#rrggbb", or None for any other text."""
    if not re.fullmatch(HEX_COLOR, text):
        return None
    return np.array(list(bytes.fromhex(text[1:])), np.float32) / 255


def name_of(colour: np.ndarray, encoder: AttributeEncoder, decision: DecisionModule) -> str:
    """The label whose usual shade is nearest."""
    usual = _usual(encoder, decision)
    return min(usual, key=lambda label: _distance(colour, usual[label]))


def leaning(
    source: Garment, encoder: AttributeEncoder, decision: DecisionModule
) -> tuple[torch.Tensor, np.ndarray]:
    """The source's z_color and colour, moved a little if it could be taken for another label's.

    A viewer discounts a photo's dim or tinted light, and sees a pale blue shirt whose pixels are
    nearly grey. In another photo those pixels would look grey.
    """
    usual, label = _usual(encoder, decision), source.as_source.main_colour
    picture, mask = source.workspace.picture, source.seen.mask
    colour = ground_colour(picture, mask)
    if label not in usual:
        return source.as_source.z[COLOR], colour
    if source.as_source.labels["pattern"] not in ("solid", "graphic"):
        colour = _named_ink(picture, mask, colour, usual[label])
    steps = np.stack(np.meshgrid(*[np.linspace(-0.09, 0.09, 15)] * 3), -1).reshape(-1, 3)
    shades = (colour + steps).clip(0, 1).astype(np.float32)
    moved = length(to_lab(shades) - to_lab(colour))
    gaps = length(_as_named(shades)[:, None] - _as_named(np.stack(list(usual.values()))))
    doubt = np.log(np.exp(gaps[:, [list(usual).index(label)]] - gaps).sum(1))
    shade = shades[np.where(moved < _LEEWAY, doubt + 0.003 * moved, np.inf).argmin()]
    if label == "white" and luma(shade) < _LIT_WHITE:  # no small step makes up for the light
        shade = (0.5 * (shade - luma(shade)) + _LIT_WHITE).clip(0, 1)
    return encoder.z_of_colour(shade, label), shade


def _named_ink(
    picture: np.ndarray, mask: np.ndarray, ground: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    """A print's `ground`, unless it is named after an ink that is much nearer the `usual` shade."""
    gaps = length(to_lab(picture) - per_column(to_lab(usual), mask.shape[1]))
    ink = ground_colour(picture, mask & (gaps <= np.quantile(gaps[mask], 0.2)))
    return ink if _distance(ink, usual) < _distance(ground, usual) - 20 else ground


def _usual(encoder: AttributeEncoder, decision: DecisionModule) -> dict[str, np.ndarray]:
    """The mean of each pool, less the cast of its photos where the label has no hue."""
    pools = {label: decision.pool("color", label) for label in TARGETS["color"]}
    means = {label: encoder.ground(pool.mean(0)) for label, pool in pools.items() if len(pool)}
    return {k: np.full_like(c, luma(c)) if k in _NEUTRAL else c for k, c in means.items()}


def _as_named(colours: np.ndarray) -> np.ndarray:
    """(N, 3) on scales where a faint tint counts for much, as it does in naming a colour."""
    lab = to_lab(colours)
    return np.column_stack([lab[:, 0] / 7, 3.5 * np.arcsinh(lab[:, 1:] / 8)])


def trimmed(old: np.ndarray, drawn: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """A `drawn` colour, brought to the `wanted` one if that is a small part of its whole change."""
    reach = _MOST_TRIM * _distance(old, drawn) / (_distance(drawn, wanted) + 1e-6)
    return drawn + min(reach, 1) * (wanted - drawn)


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.linalg.norm(to_lab(first) - to_lab(second)))
