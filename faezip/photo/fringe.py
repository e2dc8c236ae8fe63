"""Where a matte is wrong about its subject, which shows only once the subject is dyed."""

import cv2
import numpy as np

from faezip.photo.arrays import (
    blur,
    box_around,
    dot,
    length,
    luma,
    mix,
    per_channel,
    per_column,
    ramp,
    rough_distance,
    spread,
)
from faezip.photo.matte import Matte, colour_odds
from faezip.photo.pieces import Pieces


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
    found = Matte(np.maximum(alpha, np.maximum(scrap, tips)), front, back)
    if not (gaps := _gaps(picture, away, beyond, depth, reach)).any():
        return found
    pure = cv2.erode(gaps, np.ones((3, 3)))  # a gap's edge holds some of the subject's colour
    behind = mix(_nearby(picture, gaps * np.square(away * away), 1, gaps > 0), picture, pure)
    return _without(found, behind, gaps)


def despilled(matte: Matte, depth: np.ndarray, old: np.ndarray, new: np.ndarray) -> Matte:
    """`matte` without the glow that a vivid subject cast round itself, as far as it loses that hue.

    `old` and `new` are its (3,) colours.
    """
    tint, size = old - luma(old), float(np.sqrt((depth > 0).sum()))
    hue, far = tint / (length(tint) + 1e-6), depth < -0.08 * size
    lost = float(ramp(length(tint) - max(float(hue @ (new - luma(new))), 0), 0.1, 0.2))
    if not lost or not far.any():
        return matte
    amount = dot(matte.back, hue) - luma(matte.back) * hue.sum()
    usual = spread(amount, far, 0.06 * size)
    unevenness = spread(np.abs(amount - usual), far, 0.06 * size)  # a print may share the hue
    glow = (amount - usual.clip(0) - 1.5 * unevenness).clip(0)
    glow *= lost * ramp(depth, -0.08 * size, -0.03 * size) * ramp(unevenness, 0.06, 0.03)
    return matte._replace(back=matte.back - per_channel(glow) * per_column(hue, glow.shape[1]))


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
    grounds, walls = (per_column(colour, solid.shape[1]) for colour in (ground, wall))
    away, from_wall = length(picture - grounds), length(picture - walls)
    foreign = (from_wall < (0.13 if busy else 0.2)) & (away > 2 * from_wall + 0.2)
    if not busy:
        shade = per_channel((luma(picture) / (luma(ground) + 1e-3)).clip(0.4, 1))
        foreign |= (away > 0.5) & (length(picture - shade * grounds) > 0.15)
    foreign &= solid & zone & (colour_odds(picture, solid & ~zone, solid & zone) < 0.2)
    pieces = Pieces(foreign)
    foreign = pieces.chosen(pieces.areas(_grown(~solid, round(1.5 * thickness))) > 0)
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
    rim, pieces = around & ~_grown(alike, 1) & (depth < -1), Pieces(around & (depth < 0))
    sharp = pieces.means(away, rim) > 0.72
    near = pieces.areas(alike & (depth < -3 * reach)) == 0
    joined = pieces.areas(alike & (depth > -1.5)) > 0
    return pieces.chosen(sharp & near & joined) * ramp(away, 0.75, 0.25)


def _gaps(
    picture: np.ndarray, away: np.ndarray, beyond: np.ndarray, depth: np.ndarray, reach: float
) -> np.ndarray:
    """Background that the outline closed over.

    It is far `away` from the subject's colour, and runs out across the outline with no edge, or is
    a pale slit of just the colour `beyond` it.
    """
    apart = length(picture - beyond)
    unlike = away > 0.6 * apart + 0.2
    pieces = Pieces(unlike & (depth > 1.5))
    distance, inward, paleness = (pieces.means(x) for x in (away, depth, luma(picture)))
    likely = (distance > 0.55) & (inward > 2.6)
    mouths = pieces.chosen(likely) & (depth < 4.5)
    step = length(picture - _nearby(picture, (depth < -1) & (depth > -4), 2.5, mouths))
    open_ = pieces.means(step < 0.12, mouths) > 0.4
    open_ &= (inward < reach) | (paleness > 0.7)  # what is broad and dark may be a print
    slit = (pieces.means(apart < 0.3 * away) > 0.3) & (paleness > 0.5)
    slit &= (inward < 4 * reach) & (pieces.areas(depth < reach) > 0)
    gaps = pieces.chosen((open_ | slit) & likely)
    return _softened(_grown(gaps, 2) & unlike)


def _nearby(picture: np.ndarray, weight: np.ndarray, sigma: float, where: np.ndarray) -> np.ndarray:
    """A quicker `spread`, which holds only at a boolean `where`, near the weighted pixels."""
    box, mean = box_around(where, round(4 * sigma)), picture.copy()
    sums = blur(picture[box] * per_channel(weight[box]), sigma)
    mean[box] = sums / per_channel(blur(weight[box].astype(np.float32), sigma) + 1e-12)
    return mean


def _softened(mask: np.ndarray) -> np.ndarray:
    return blur(mask.astype(np.float32), 0.5)


def _grown(mask: np.ndarray, pixels: int) -> np.ndarray:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * pixels + 1,) * 2)) > 0
