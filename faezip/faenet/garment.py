"""One photo's garment, found and read once for any number of edits."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from PIL import Image

from faezip.backbones.sam import Sam
from faezip.faenet.attributes import LABELS, TARGETS
from faezip.faenet.body import Body
from faezip.faenet.decision import Reading
from faezip.faenet.encoder import AttributeEncoder
from faezip.faenet.features import features
from faezip.faenet.finder import Sighting
from faezip.faenet.lookout import Lookout, Point
from faezip.faenet.motif import Motif, measured
from faezip.faenet.outline import mend_sleeves, outline
from faezip.faenet.scene import Scene
from faezip.photo.arrays import reduced
from faezip.photo.workspace import Workspace


@dataclass(frozen=True)
class Garment:
    overview: Image.Image  # the whole photo, reduced
    workspace: Workspace
    seen: Sighting
    reading: Reading
    as_source: Reading  # a source is chosen for what is special in it, so no label is favoured
    segmenter: Sam | None  # None if the sighting's mask is already the outline

    @classmethod
    def find(
        cls,
        image: Image.Image,
        at: Point | None,
        lookout: Lookout,
        encoder: AttributeEncoder,
        with_neck: bool,
    ) -> Self:
        """Unless `with_neck`, the reading is quicker and its neckline is meaningless."""
        overview = reduced(image, 768)
        found = lookout.locate(image, overview, at)
        parts = features(lookout.backbone, found.shown, found.seen, with_neck)
        reading, as_source = (_read(encoder, parts, found.worn, even) for even in (False, True))
        segmenter = None if found.exact else lookout.segmenter
        return cls(overview, found.workspace, found.seen, reading, as_source, segmenter)

    @property
    def image(self) -> Image.Image:
        """The upright photo."""
        return self.workspace.photo

    @property
    def labels(self) -> dict[str, str | None]:
        return dict(self.reading.labels)

    @property
    def worn(self) -> bool:
        """Whether a person is in it, so that its sleeves and neckline cannot be edited."""
        return self.reading.worn

    def prepare(self) -> Self:
        """Do now the slow work that the first edit would otherwise wait for."""
        _ = self.scene.cloth, self.scene.depth
        return self

    @cached_property
    def motif(self) -> Motif:
        """Its stripes, checks or dots."""
        return measured(self.workspace.picture, self.seen.mask)

    @cached_property
    def scene(self) -> Scene:
        picture, mask, body = self.workspace.picture, self.seen.mask, Body(self.seen.landmarks)
        if self.segmenter:
            mask = outline(self.segmenter, picture, mask, self.seen.sure)
            if self.reading.w["sleeve"]:
                mask = mend_sleeves(picture, mask, body)
        neckline = None if self.worn else self.labels["neckline"]  # a pose defeats the landmarks
        detail, shoes = np.ones(mask.shape, np.float32), self.labels["category"] == "shoes"
        alone = self.segmenter is not None
        return Scene(picture, mask, detail, body, self.labels["pattern"], neckline, shoes, alone)


@torch.no_grad()
def _read(
    encoder: AttributeEncoder, parts: dict[str, np.ndarray], worn: bool, balanced: bool
) -> Reading:
    z, direct, presence = encoder(
        {name: torch.from_numpy(part)[None].to(encoder.device) for name, part in parts.items()},
        balanced,
    )
    labels: dict[str, str | None] = {
        name: LABELS[name][int(logits.argmax())] for name, logits in direct.items()
    }
    for name, logit in zip(TARGETS, presence[0], strict=True):
        if logit < 0:
            labels[name] = None
    if labels["category"] in ("trousers", "skirt", "shoes"):
        labels["sleeve"] = labels["neckline"] = None
    main = TARGETS["color"][int(direct["color"][0, : len(TARGETS["color"])].argmax())]
    return Reading(z[0].cpu(), labels, parts["ground"], worn, main)
