"""FAE-Net from photo to photo: find and read the garment, decide on z, draw, put back."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from PIL import Image

from faezip import checkpoints
from faezip.backbones.dino import Dino
from faezip.backbones.sam import Sam
from faezip.diffusion.autoencoder import Autoencoder
from faezip.errors import FaezipError, blaming, check_seed
from faezip.faenet import reprint, shade, swatches
from faezip.faenet.attributes import (
    ATTRIBUTES,
    COLOR,
    CUTS,
    TARGETS,
    checked_attribute,
    checked_target,
)
from faezip.faenet.body import Body
from faezip.faenet.decision import DecisionModule
from faezip.faenet.denoiser import Denoiser
from faezip.faenet.encoder import AttributeEncoder
from faezip.faenet.finder import Finder
from faezip.faenet.garment import Garment
from faezip.faenet.lookout import Lookout, Point
from faezip.faenet.neckline import new_neckline
from faezip.faenet.painter import Painter
from faezip.faenet.recolour import recolour
from faezip.faenet.repertoire import Repertoire
from faezip.faenet.scout import Scout
from faezip.faenet.sketchpad import Preview, Sketchpad
from faezip.faenet.sleeves import new_sleeves
from faezip.photo.files import Photo, open_photo
from faezip.precision import best_device

#: The trained models, by the name of their folder.
MODELS: dict[str, type[checkpoints.Model]] = {
    "finder": Finder,
    "scout": Scout,
    "encoder": AttributeEncoder,
    "decision": DecisionModule,
    "vae": Autoencoder,
    "denoiser": Denoiser,
}


@dataclass(frozen=True)
class FaeNetResult:
    image: Image.Image  # the size of the upright input
    mask: Image.Image  # "L"; where it is 0 the pixels are the input's own
    attention: dict[str, Image.Image]  # "L"; each edited attribute's cross-attention map


@dataclass
class FaeNetPipeline:
    finder: Finder
    scout: Scout
    encoder: AttributeEncoder
    decision: DecisionModule
    vae: Autoencoder
    denoiser: Denoiser
    backbone: Dino
    segmenter: Sam

    @classmethod
    def from_pretrained(cls, source: str | Path | None = None, revision: str | None = None) -> Self:
        """From a folder or a hub id; by default $FAEZIP_CHECKPOINTS, or else the bundle."""
        with checkpoints.opened(source, "faenet", revision) as folder:
            models: dict[str, Any] = {
                name: kind.from_pretrained(model_folder(folder, name), use_safetensors=True)
                for name, kind in MODELS.items()
            }
        return cls(**models, backbone=Dino(), segmenter=Sam()).to(best_device())

    def to(self, device: torch.device | str) -> Self:
        """Move the networks. The pools, the classical code and every result stay on the CPU."""
        for model in (self.finder, self.scout, self.encoder, self.vae, self.denoiser):
            model.to(device)
        for model in (self.vae, self.denoiser):
            model.to(memory_format=torch.channels_last)
        self.backbone.to(device)
        self.segmenter.to(device)
        return self

    @cached_property
    def repertoire(self) -> Repertoire:
        return Repertoire(Painter(self.vae, self.denoiser, 0), self.encoder, self.decision)

    def save_pretrained(self, folder: str | Path) -> None:
        folder = Path(folder) / "faenet"
        for name in MODELS:
            checkpoints.save(getattr(self, name), folder / name)
        checkpoints.write_index(folder, type(self).__name__, MODELS)

    def analyze(self, photo: Photo | Garment, at: Point | None = None) -> Garment:
        """Find and read the garment. Pass the result in place of the photo to do this only once.

        Of several, `at` picks the one under that x, y of the upright photo.
        """
        return self._garment(photo, at, with_neck=True)

    def _garment(self, photo: Photo | Garment, at: Point | None, with_neck: bool) -> Garment:
        if isinstance(photo, Garment) and at is None:
            return photo
        image = photo.image if isinstance(photo, Garment) else open_photo(photo)
        lookout = Lookout(self.backbone, self.finder, self.scout, self.segmenter)
        return Garment.find(image, at, lookout, self.encoder, with_neck)

    def describe(self, photo: Photo | Garment) -> dict[str, str | None]:
        """Each attribute's label, or None where the garment lacks it (w = 0)."""
        return self.analyze(photo).labels

    def edit(
        self,
        photo: Photo | Garment,
        *,
        seed: int = 0,
        preview: Preview | None = None,
        **targets: str | None,
    ) -> FaeNetResult:
        """Algorithm 1: set any of `color`, `sleeve`, `pattern` and `neckline` to a label.

        `color` may also be exact, as "#rrggbb". `preview` is shown the drawing as it takes shape.
        """
        labels = {name: label for name, label in targets.items() if label is not None}
        _check_request(labels, seed)
        labels = {name: checked_target(name, label) for name, label in labels.items()}
        garment = self.analyze(photo)
        exact = shade.parsed(labels.get("color", ""))
        if exact is not None:
            labels["color"] = shade.name_of(exact, self.encoder, self.decision)
        z = self.decision.by_label(garment.reading, labels, seed)
        if exact is not None:
            z[COLOR] = self.encoder.z_of_colour(exact, labels["color"])
        return self._render(garment, z, labels, seed, preview, exact)

    def transfer(
        self,
        photo: Photo | Garment,
        source: Photo | Garment,
        attributes: str | Iterable[str],
        seed: int = 0,
        *,
        preview: Preview | None = None,
    ) -> FaeNetResult:
        """Algorithm 2: give the garment the `attributes` of the one in `source`."""
        names = [attributes] if isinstance(attributes, str) else list(attributes)
        _check_request(names, seed)
        garment = self.analyze(photo)
        with blaming("source photo"):
            donor = self._garment(source, None, with_neck="neckline" in names)
        z = self.decision.by_source(garment.reading, donor.as_source, names)
        labels = {name: str(donor.as_source.labels[name]) for name in names}
        for name in labels.keys() & CUTS:  # between two shapes, the denoiser draws a blur of both
            index = ATTRIBUTES.index(name)
            labels[name], z[index] = self.decision.nearest(name, z[index], labels[name])
        exact = None
        if "color" in labels and "pattern" not in labels:
            z[COLOR], exact = shade.leaning(donor, self.encoder, self.decision)
        return self._render(garment, z, labels, seed, preview, exact, donor)

    def _render(
        self,
        garment: Garment,
        z: torch.Tensor,
        labels: dict[str, str],
        seed: int,
        preview: Preview | None,
        exact: np.ndarray | None,
        donor: Garment | None = None,
    ) -> FaeNetResult:
        """Dye, cut, then print, so that new sleeves and collars take the new cloth too.

        `exact` is the colour that z_color stands for, where that is known.
        """
        painter = Painter(self.vae, self.denoiser, seed)
        pad = Sketchpad(garment.overview, garment.workspace, preview)
        loom = swatches.Loom(painter, self.encoder, self.decision, self.repertoire, z)
        scene, maps = garment.scene, {}
        cut = any(name in labels for name in CUTS)
        if labels.get("pattern") == scene.pattern == "solid":  # the asker sees some faint print
            scene = replace(scene, pattern=garment.as_source.labels["pattern"])
        if "color" in labels and "pattern" not in labels:
            scene, maps["color"] = recolour(scene, painter, pad, garment.reading, z, exact)
        if "pattern" in labels and cut and scene.pattern != "solid":
            scene, _ = reprint.reprint(scene, loom.plain(), "solid", painter, z)
        if "sleeve" in labels:
            scene, maps["sleeve"] = new_sleeves(scene, painter, pad, z, garment.labels["sleeve"])
        if "neckline" in labels:
            label, like = labels["neckline"], Body(donor.seen.landmarks) if donor else None
            scene, maps["neckline"] = new_neckline(scene, painter, pad, z, label, like)
        if "pattern" in labels:
            label, watch = labels["pattern"], pad.dyeing(scene, reprint.tile_frame(scene), True)
            if donor and label != "solid":
                swatch = loom.borrowed(donor, scene.size, watch)
            else:
                swatch = loom.named(label, watch)
            swatch = swatches.in_light(swatch, scene.picture)
            if exact is not None:
                swatch = swatches.on_exact_ground(swatch, garment.reading.ground, exact)
            scene, maps["pattern"] = reprint.reprint(scene, swatch, label, painter, z)

        workspace, before = garment.workspace, garment.scene.mask
        image, mask = workspace.put_back(scene.picture, scene.detail, before, scene.mask)
        attention = {}
        for name in labels:  # a new pattern's swatch is drawn in the new colour too
            layers = maps[name if name in maps else "pattern"]
            weights = layers[..., ATTRIBUTES.index(name)]
            attention[name] = workspace.spread_out(weights / (weights.max() + 1e-9))
        return FaeNetResult(image, mask, attention)


def model_folder(folder: Path, name: str) -> Path:
    """The scout depends on no other model, so the bundled one serves weights that have none."""
    borrowed = name == "scout" and not (folder / name).exists()
    return (checkpoints.BUNDLED / "faenet" if borrowed else folder) / name


def _check_request(names: Collection[str], seed: int) -> None:
    if not names:
        raise FaezipError(f"Name at least one attribute to edit: {', '.join(TARGETS)}.")
    for name in names:
        checked_attribute(name)
    check_seed(seed)
