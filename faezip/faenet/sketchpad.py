"""Previews: what the denoiser expects to draw, set roughly into a small copy of the photo."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from faezip.faenet.body import filled
from faezip.faenet.cloth import dye
from faezip.faenet.painter import Watcher
from faezip.faenet.scene import Scene
from faezip.faenet.views import VIGNETTE, drawn_shading
from faezip.photo.arrays import mix, reduced, resized, spread, to_image
from faezip.photo.frame import Frame
from faezip.photo.workspace import Workspace

Preview = Callable[[Image.Image], None]

_SIZE = 384


@dataclass(frozen=True)
class Sketchpad:
    """Each method gives the watcher for one kind of view, or None if no preview is wanted."""

    overview: Image.Image  # the whole photo, reduced
    workspace: Workspace
    preview: Preview | None

    def dyeing(self, scene: Scene, frame: Frame, repeat: bool = False) -> Watcher | None:
        """A coloured view, laid over the garment once or as a tile."""

        def sketch(view: np.ndarray, picture: np.ndarray, scale: float) -> np.ndarray:
            place = frame.scaled(scale)
            colour = spread(view[..., :3], view[..., 3] ** 4, 0.3)
            colour = (place.tile if repeat else place.paste)(colour, picture.shape)
            shading = resized(scene.cloth.shading, picture.shape).clip(-0.6, 0.2)
            return mix(picture, dye(colour, shading), resized(scene.matte.alpha, picture.shape))

        return self._watcher(scene, sketch)

    def cutting(self, scene: Scene, parts: Sequence[tuple[Frame, np.ndarray]]) -> Watcher | None:
        """An undyed view, set in each frame in place of what the polygon beside it holds."""

        def sketch(view: np.ndarray, picture: np.ndarray, scale: float) -> np.ndarray:
            shape = picture.shape
            old = resized((scene.depth > -0.03 * scene.size).astype(np.float32), shape)
            behind = spread(picture, 1 - old, 8)
            layers = np.dstack([dye(scene.cloth.ground, drawn_shading(view)), view[..., 3]])
            for frame, zone in parts:
                drawn, within = (frame.scaled(scale).paste(x, shape) for x in (layers, VIGNETTE))
                part = mix(mix(picture, behind, old), drawn[..., :3], drawn[..., 3].clip(0, 1))
                picture = mix(picture, part, filled(zone * scale, shape) * within.clip(0, 1))
            return picture

        return self._watcher(scene, sketch)

    def _watcher(
        self, scene: Scene, sketch: Callable[[np.ndarray, np.ndarray, float], np.ndarray]
    ) -> Watcher | None:
        if (preview := self.preview) is None:
            return None
        photo = reduced(self.overview, _SIZE)
        box = np.multiply(self.workspace.box, max(photo.size) / max(self.workspace.photo.size))
        left, top, right, bottom = box.round().astype(int)
        shape = (max(bottom - top, 2), max(right - left, 2))
        picture = resized(scene.picture, shape[::-1] if self.workspace.turns % 2 else shape)
        scale = max(picture.shape[:2]) / max(scene.mask.shape)

        def watch(view: np.ndarray) -> None:
            shown = photo.copy()
            shown.paste(
                to_image(self.workspace.unturned(sketch(view, picture, scale))),
                (int(left), int(top)),
            )
            preview(shown)

        return watch
