"""Where a matte is wrong about its subject, which shows only once the subject is dyed."""

import cv2
import numpy as np

from faezip.photo.arrays import (
    blur,
    dot,
    length,
    luma,
    mix,
    per_channel,
    ramp,
    rough_distance,
    spread,
)
from faezip.photo.matte import Matte, colour_odds


def defringed(
    picture: np.ndarray, matte: Matte, depth: np.ndarray, ground: np.ndarray | None
) -> Matte:
    """A `picture`'s `matte` with scraps of the subject taken in, and gaps and bleed left out.

    `depth` is the signed distance from its outline. `ground` is its (H, W, 3) colour as lit, or
    None if it is too busy to have one.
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
    shaded = beyond * per_channel(np.minimum(luma(back) / (luma(beyond) + 1e-3), 1.03))
    bled = ramp(depth, -3.5, -2) * ramp(unevenness, 0.12, 0.05)
    back = mix(back, shaded, np.maximum(bled, ramp(scrap, 0, 0.2)))
    if ground is None:
        return Matte(np.maximum(alpha, ramp(blur(depth, 1.2), -1.8, 0.2)), front, back)

    away, contrast = length(picture - ground), length(beyond - ground) + 1e-3
    tips = _tips(away / contrast, contrast, depth, reach)
    back = mix(back, beyond, ramp(tips, 0, 0.2))
    found = Matte(np.maximum.reduce([alpha, scrap, tips]), front, back)
    if not (gaps := _gaps(picture, away, beyond, depth, reach)).any():
        return found
    pure = cv2.erode(gaps, np.ones((3, 3)))  # a gap's edge holds some of the subject's colour
    behind = mix(_nearby(picture, gaps * np.square(away * away), 1), picture, pure)
    return _without(found, behind, gaps)


def unhung(
    picture: np.ndarray, matte: Matte, ground: np.ndarray, zone: np.ndarray, busy: bool
) -> Matte:
    """`matte` without a hanger, or the wall behind it, if a hook shows in a boolean `zone`.

    That is whatever reaches the edge there in a colour that is rare in the rest of the subject, and
    then whatever is left thin. Unless it is the wall's, the colour must be no shade of the (3,)
    `ground`; on a `busy` subject any such colour may be a print.
    """
    solid = matte.alpha > 0.5
    thickness = 0.025 * float(np.sqrt(solid.sum()))
    above = zone & _grown(solid, round(3 * thickness)) & ~_grown(solid, 2)
    if not above.any():
        return matte
    wall = np.median(picture[above], 0)
    marks = length(picture[above] - wall)
    plain = np.median(marks) < 0.08  # else its own marks would pass for a hook
    if not plain or (marks > 0.25).sum() < 0.4 * thickness**2:
        return matte
    top = np.s_[: np.flatnonzero(zone.any(1))[-1] + round(12 * thickness)]
    hanger = np.zeros_like(matte.alpha)
    hanger[top] = _hanger(picture[top], solid[top], zone[top], ground, wall, thickness, busy)
    return _without(matte, picture, hanger)


def _hanger(
    picture: np.ndarray,
    solid: np.ndarray,
    zone: np.ndarray,
    ground: np.ndarray,
    wall: np.ndarray,
    thickness: float,
    busy: bool,
) -> np.ndarray:
    away, from_wall = length(picture - ground), length(picture - wall)
    foreign = (from_wall < (0.13 if busy else 0.2)) & (away > 2 * from_wall + 0.2)
    if not busy:
        shade = per_channel((luma(picture) / (luma(ground) + 1e-3)).clip(0.4, 1))
        foreign |= (away > 0.5) & (length(picture - shade * ground) > 0.15)
    foreign &= solid & zone & (colour_odds(picture, solid & ~zone, solid & zone) < 0.2)
    pieces = _pieces(foreign)
    foreign = (_means(pieces, _grown(~solid, round(1.5 * thickness)), foreign) > 0).take(pieces)
    thin = -rough_distance(rough_distance(solid & ~foreign) > thickness) - thickness
    return np.maximum(_softened(foreign), zone * ramp(thin, 0.5, 2))


def _without(matte: Matte, picture: np.ndarray, part: np.ndarray) -> Matte:
    """`matte`, with an (H, W) `part` left as `picture` has it."""
    return Matte(matte.alpha * (1 - part), matte.front, mix(matte.back, picture, part))


def _tips(away: np.ndarray, contrast: np.ndarray, depth: np.ndarray, reach: float) -> np.ndarray:
    """Corners and cuffs that the outline cut off.

    They are the subject's colour, `away` from it by little of the background's `contrast`, and end
    sharply. A shadow fades.
    """
    alike = (away < 0.25) & (contrast > 0.35) & (depth < 0)
    around = _grown(alike, 2)
    rim, pieces = around & ~_grown(alike, 1) & (depth < -1), _pieces(around & (depth < 0))
    sharp = _means(pieces, away, rim) > 0.72
    near = _means(pieces, depth < -3 * reach, alike) == 0
    joined = _means(pieces, depth > -1.5, alike) > 0
    return (sharp & near & joined).take(pieces) * ramp(away, 0.75, 0.25)


def _gaps(
    picture: np.ndarray, away: np.ndarray, beyond: np.ndarray, depth: np.ndarray, reach: float
) -> np.ndarray:
    """Background that the outline closed over.

    It is far `away` from the subject's colour, and runs out across the outline with no edge, or is
    a pale slit of just the colour `beyond` it.
    """
    apart = length(picture - beyond)
    unlike = away > 0.6 * apart + 0.2
    pieces = _pieces(within := unlike & (depth > 1.5))
    distance, inward = _means(pieces, away, within), _means(pieces, depth, within)
    step = length(picture - _nearby(picture, (depth < -1) & (depth > -4), 2.5))
    paleness = _means(pieces, luma(picture), within)
    open_ = _means(pieces, step < 0.12, within & (depth < 4.5)) > 0.4
    open_ &= (inward < reach) | (paleness > 0.7)  # what is broad and dark may be a print
    slit = (_means(pieces, apart < 0.3 * away, within) > 0.3) & (paleness > 0.5)
    slit &= (inward < 4 * reach) & (_means(pieces, depth < reach, within) > 0)
    gaps = ((open_ | slit) & (distance > 0.55) & (inward > 2.6)).take(pieces)
    return _softened(_grown(gaps, 2) & unlike)


def _nearby(picture: np.ndarray, weight: np.ndarray, sigma: float) -> np.ndarray:
    """A quicker `spread`, which holds only within a few `sigma` of the weighted pixels."""
    sums = blur(picture * per_channel(weight), sigma)
    return sums / per_channel(blur(weight.astype(np.float32), sigma) + 1e-12)


def _softened(mask: np.ndarray) -> np.ndarray:
    return blur(mask.astype(np.float32), 0.5)


def _pieces(mask: np.ndarray) -> np.ndarray:
    return cv2.connectedComponents(mask.astype(np.uint8))[1]


def _means(pieces: np.ndarray, values: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Each piece's mean of (H, W) `values` at a boolean `where`; 0 if it has no pixel there."""
    places = np.flatnonzero(where)
    numbers, count = pieces.take(places), pieces.max() + 1
    sums = np.bincount(numbers, values.take(places), count)
    return sums / np.maximum(np.bincount(numbers, minlength=count), 1) * (np.arange(count) > 0)


def _grown(mask: np.ndarray, pixels: int) -> np.ndarray:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * pixels + 1,) * 2)) > 0
