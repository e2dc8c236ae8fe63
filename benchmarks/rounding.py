"""What int8 costs an edit, on a trained DDPM of the paper's kind: python -m benchmarks.rounding"""

from unittest.mock import patch

import diffusers
import torch
import typer

from benchmarks.avx2 import hide_newer_instructions
from benchmarks.server import ROOT
from faezip import precision
from faezip.photo.arrays import to_array
from faezip.photo.files import open_photo
from faezip.zip import editing
from faezip.zip.domains import DOMAINS
from faezip.zip.edit_generator import to_tensor
from faezip.zip.editor import Editor
from faezip.zip.mouth import find_mouths
from faezip.zip.pixel_generator import PixelGenerator
from faezip.zip.regions import WHOLE
from faezip.zip.tether import Tether

MODEL = "google/ddpm-cifar10-32"
PHOTOS = ("faces/astronaut.jpg", "green-polo.jpg", "trousers.jpg")


def main(avx2: bool = False) -> None:
    """Edit each photo at 40 + 40 steps by the paper's plain mix with the h of the one before."""
    if avx2:
        hide_newer_instructions()
    unet = diffusers.UNet2DModel.from_pretrained(MODEL)
    photos = (open_photo(ROOT / "examples" / name).resize((32, 32)) for name in PHOTOS)
    pictures = torch.cat([to_tensor(to_array(photo)) for photo in photos])
    with patch.object(precision, "X86", False):
        with patch.object(precision, "fast_dtype", lambda *_: torch.float32):
            exact = _edited(unet, pictures)
        others = {"the unedited photo": pictures}
        if precision.fast_dtype() == torch.bfloat16:
            others["the edit in bfloat16"] = _edited(unet, pictures)
    others["the edit in int8"] = _edited(unet, pictures)
    print("Root mean square from the edit in float32, of 255, for each photo:")
    for name, other in others.items():
        gaps = 255 * (other - exact).square().mean((1, 2, 3)).sqrt()
        print(f"{name:22}", *(f"{gap:5.1f}" for gap in gaps))


def _edited(unet: diffusers.UNet2DModel, pictures: torch.Tensor) -> torch.Tensor:
    generator, domain = PixelGenerator(unet, diffusers.DDPMScheduler()), DOMAINS["celebahq"]
    editor = Editor("mix", generator.fingerprint, WHOLE, channels=256, size=4)
    samples = generator.encode(pictures)[:, None]
    edits = []
    for x, other in zip(samples, samples.roll(1, 0), strict=True):
        start = editing.invert(generator, domain, x), Tether.of([editor], find_mouths(generator, x))
        edits.append(editing.edit(generator, domain, *start, [editor], other)[0])
    return generator.decode(torch.cat(edits))


if __name__ == "__main__":
    typer.run(main)
