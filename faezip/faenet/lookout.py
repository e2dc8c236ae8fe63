"""Locate one garment in a photo: alone or among others, flat or worn, whichever way up it lies."""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from PIL import Image

from faezip.backbones.dino import Dino
from faezip.backbones.sam import Sam
from faezip.errors import FaezipError
from faezip.faenet.finder import Finder, Sighting, bounds, look
from faezip.faenet.outline import outline, picked, without_person
from faezip.faenet.scout import Scout, Survey
from faezip.photo.arrays import blur, mix, to_array
from faezip.photo.frame import Frame
from faezip.photo.workspace import Workspace

Point = tuple[float, float]

_WORKING_SIZE = 900
_LEAST_LIKENESS, _LEAST_LIKENESS_CUT_OUT = 0.35, 0.3
_LEAST_CLOTH = 0.5  # the scout's mean probability within a picked outline
_WORN = 0.03  # of Survey.bared
_NO_GARMENT = (
    "No garment was found in this photo. Use a photo in which one piece of clothing fills much of"
    " the picture."
)
_NONE_THERE = "No garment was found at that point. Choose a point in the middle of one."


@dataclass(frozen=True)
class Located:
    workspace: Workspace
    shown: np.ndarray  # the workspace's picture, with any wearer or other garment whited out
    seen: Sighting  # in `shown`
    exact: bool = False  # whether its mask is already the final outline
    worn: bool = False


@dataclass(frozen=True)
class Lookout:
    backbone: Dino
    finder: Finder
    scout: Scout
    segmenter: Sam

    def locate(self, image: Image.Image, overview: Image.Image, at: Point | None) -> Located:
        """`overview` is `image`, reduced. `at` is a pixel of `image` on the wanted garment."""
        picture = to_array(overview)
        whole = Frame.whole(picture)
        tokens = look(self.backbone, picture, whole)
        survey = self.scout.survey(tokens, whole)
        if at is not None:
            return self._among_others(image, picture, survey, _share_of(image, at))
        if survey.bared > _WORN:
            return self._among_others(image, picture, survey, None)

        rough = self.finder.sight(tokens, whole, picture.shape).mask
        if not rough.any():
            raise FaezipError(_NO_GARMENT)
        workspace, into = _workspace(image, rough)
        if _is_small(rough):
            frame = _moved(Frame.around(bounds(rough), 0.2), into)
            tokens = look(self.backbone, workspace.picture, frame)
            survey = self.scout.survey(tokens, frame)
            if survey.bared > _WORN:  # someone too far off to make out in the whole photo
                survey = replace(survey, frame=Frame.around(bounds(rough), 0.2))
                return self._among_others(image, picture, survey, None)
        else:
            frame = _moved(whole, into)
        seen = self.finder.sight(tokens, frame, workspace.picture.shape)
        if seen.likeness < _LEAST_LIKENESS or seen.mask.sum() < max(0.02 * frame.side**2, 200):
            raise FaezipError(_NO_GARMENT)
        return self._upright(Located(workspace, workspace.picture, seen), survey.turns)

    def _among_others(
        self, image: Image.Image, picture: np.ndarray, wide: Survey, at: np.ndarray | None
    ) -> Located:
        """The finder knows only lone, empty garments. So SAM cuts one out, to be seen on white."""
        missing = FaezipError(_NO_GARMENT if at is None else _NONE_THERE)
        point = None if at is None else at * picture.shape[1::-1]
        odds = picked(self.segmenter, picture, wide, point)
        if not (rough := wide.frame.paste_logits(odds, picture.shape) > 0).any():
            raise missing
        workspace, into = _workspace(image, rough)
        near = workspace.picture
        mask = _moved(wide.frame, into).paste_logits(odds, near.shape) > 0
        if mask.sum() < 200:
            raise missing
        if _is_small(rough):
            mask = outline(self.segmenter, near, mask)
        frame = Frame.around(bounds(mask), 0.15)
        close = self.scout.survey(look(self.backbone, near, frame), frame)
        person, cloth = close.maps(near.shape)
        if worn := max(wide.bared, close.bared) > _WORN:
            mask = without_person(near, mask, person, cloth)
        if mask.sum() < 200 or cloth[mask].mean() < _LEAST_CLOTH:
            raise missing
        shown = mix(1, near, blur(mask.astype(np.float32), 1))
        seen = self.finder.sight(look(self.backbone, shown, frame), frame, near.shape)
        if seen.likeness < _LEAST_LIKENESS_CUT_OUT:
            raise missing
        found = Located(workspace, shown, replace(seen, mask=mask, sure=mask), True, worn)
        return self._upright(found, 0 if worn else close.turns)

    def _upright(self, found: Located, turns: int) -> Located:
        if not turns:
            return found
        shown, mask = (np.rot90(x, turns).copy() for x in (found.shown, found.seen.mask))
        frame = Frame.around(bounds(mask), 0.1)
        seen = self.finder.sight(look(self.backbone, shown, frame), frame, shown.shape)
        if found.exact or not seen.mask.any():
            seen = replace(seen, mask=mask, sure=mask)
        return replace(found, workspace=found.workspace.turned(turns), shown=shown, seen=seen)


def _share_of(image: Image.Image, at: Point) -> np.ndarray:
    """A pixel's centre, as shares of the width and height."""
    numbers = np.shape(at) == (2,) and all(isinstance(value, Real) for value in at)
    if not numbers or not (0 <= at[0] < image.width and 0 <= at[1] < image.height):
        raise FaezipError(
            f"The point {at!r} is not in this photo. Give x and y within {image.width} x"
            f" {image.height} pixels."
        )
    return (np.floor(at) + 0.5) / image.size


def _is_small(rough: np.ndarray) -> bool:
    return np.ptp(bounds(rough), axis=0).max() < 0.5 * max(rough.shape)


def _workspace(image: Image.Image, rough: np.ndarray) -> tuple[Workspace, np.ndarray]:
    """The workspace around a mask of the overview, and the (2, 3) map from the one to the other."""
    enlarge = np.array(image.size) / rough.shape[::-1]
    box = bounds(rough) * enlarge
    room = 0.55 * np.ptp(box, axis=0).max()  # for new sleeves or a hood
    workspace = Workspace.of(image, box + np.array([[-room], [room]]), _WORKING_SIZE)
    corner = -np.array(workspace.box[:2])
    return workspace, np.column_stack([np.diag(enlarge), corner]) * workspace.scale[:, None]


def _moved(frame: Frame, into: np.ndarray) -> Frame:
    return Frame(into @ np.vstack([frame.matrix, [0, 0, 1]]))
