"""Remake the example pictures: garments that the model draws from noise, on made-up backgrounds.

Run `python examples/make.py` in the project's environment. The seeds are picked by eye.
The committed pictures, which the tests rely on, are from earlier weights, so a run changes them.
It leaves trousers.jpg alone, since these weights draw only tops.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image

from faezip import FaeNetPipeline
from faezip.faenet import views
from faezip.faenet.attributes import CATEGORY, LABELS
from faezip.faenet.cloth import dye, ground_colour, shading_of
from faezip.faenet.decision import Reading
from faezip.faenet.encoder import Z_SIZE
from faezip.faenet.painter import Painter
from faezip.faenet.views import View
from faezip.photo.arrays import blur, mix, ramp, resized, spread, to_image
from faezip.photo.frame import Frame
from faezip.photo.sheet import contact_sheet

SHAPE = (800, 720)
README_EDITS = [
    ("color", "red"),
    ("sleeve", "long"),
    ("pattern", "checked"),
    ("neckline", "collar"),
]
README_BOX = (0, 50, 720, 770)


@dataclass(frozen=True)
class Example:
    color: str
    floor: str
    seed: int
    sleeve: str = "long"
    neckline: str = "round"
    pattern: str = "solid"


EXAMPLES = {
    "blue-t-shirt": Example("blue", "oak", 5, sleeve="short"),
    "red-striped-sweater": Example("red", "linen", 4, pattern="striped"),
    "green-polo": Example("green", "linen", 2, sleeve="short", neckline="collar"),
    "yellow-hoodie": Example("yellow", "slate", 5, neckline="hood"),
    "navy-floral-top": Example("navy", "oak", 5, "sleeveless", "round", "floral"),
}


def noise(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    return resized(rng.standard_normal((rows, columns), np.float32), SHAPE)


def floor(kind: str, rng: np.random.Generator) -> np.ndarray:
    if kind == "oak":
        planks = np.arange(SHAPE[1]) // 120
        grain = 0.035 * noise(rng, 12, 300) + 0.025 * noise(rng, 60, 700) + 0.02 * noise(rng, 4, 30)
        grain += rng.normal(0, 0.035, 7)[planks] - 0.25 * (np.arange(SHAPE[1]) % 120 == 0)
    else:
        grain = 0.012 * (noise(rng, 800, 90) + noise(rng, 100, 720)) + 0.01 * noise(rng, 6, 5)
    colour = {"oak": (0.79, 0.65, 0.48), "linen": (0.87, 0.85, 0.81), "slate": (0.33, 0.36, 0.4)}
    return dye(np.array(colour[kind], np.float32), grain + 0.05 * noise(rng, 2, 2))


def sample(fae: FaeNetPipeline, example: Example) -> Image.Image:
    """The whole garment, drawn small and enlarged, with drawn folds and a knit's grain."""
    rng, painter = np.random.default_rng(example.seed), Painter(fae.vae, fae.denoiser, example.seed)
    kind = fae.encoder.get_parameter(f"projections.{CATEGORY}.prototypes").detach()
    kind = F.rms_norm(kind, kind.shape[1:])[LABELS["category"].index("top")]
    targets = {name: getattr(example, name) for name in ("color", "sleeve", "neckline")}
    targets["pattern"] = "solid"
    blank = Reading(F.pad(kind, (0, Z_SIZE - len(kind))).repeat(5, 1), targets, np.zeros(3))
    z = fae.decision.by_label(blank, targets, example.seed)
    whole, creases = (
        painter.draw(view, z, views.no_context()).picture for view in (View.GARMENT, View.FOLDS)
    )
    inside = ramp(whole[..., 3], 0.9, 0.98)
    ground = ground_colour(whole[..., :3], inside > 0.9)
    shading = shading_of(whole[..., :3], ground)
    frame = Frame.square(np.array([360, 420]), 660 if example.sleeve == "long" else 560)
    shading = frame.paste(mix(spread(shading, inside, 1), shading, inside), SHAPE)
    shading += 0.45 * frame.paste(views.drawn_shading(creases), SHAPE) + 0.014 * noise(rng, *SHAPE)
    alpha = ramp(blur(frame.paste(whole[..., 3], SHAPE), 2), 0.44, 0.56)
    shadow = 1 - 0.45 * np.roll(blur(alpha, 6), (4, 2), (0, 1))
    return to_image(mix(floor(example.floor, rng) * shadow[..., None], dye(ground, shading), alpha))


@torch.no_grad()
def picture(fae: FaeNetPipeline, example: Example) -> Image.Image:
    """Its sleeves, neck and print are then drawn again in close-up."""
    image = sample(fae, example)
    pattern = None if example.pattern == "solid" else example.pattern
    targets = {"sleeve": example.sleeve, "neckline": example.neckline, "pattern": pattern}
    return fae.edit(image, seed=example.seed, preview=None, **targets).image


if __name__ == "__main__":
    pipeline = FaeNetPipeline.from_pretrained()
    for name, each in EXAMPLES.items():
        picture(pipeline, each).save(Path(__file__).with_name(f"{name}.jpg"), quality=92)
    shirt = pipeline.analyze(Path(__file__).with_name("blue-t-shirt.jpg"))
    edits = [
        pipeline.edit(shirt, seed=1, preview=None, **{name: label}).image
        for name, label in README_EDITS
    ]
    contact_sheet(
        [shirt.image.crop(README_BOX), *(e.crop(README_BOX) for e in edits)], 5, 300
    ).save(Path(__file__).parents[1] / "docs" / "edits.jpg", quality=90)
