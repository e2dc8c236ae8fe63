"""Find a mouth with the bundled generator itself: it is where the word "lipstick" adds red."""

import torch
import torch.nn.functional as F

from faezip.diffusion.schedule import levels
from faezip.zip.edit_generator import EditGenerator, predict_noise
from faezip.zip.face_generator import FaceGenerator
from faezip.zip.regions import Box
from faezip.zip.vocabulary import caption

_TIME = 0.6
_SOUGHT = Box(0.6, 0.9, 0.22)
_SKIN, _LIPS = (0.7, 0.5, 0.42), (0.73, 0.44, 0.4)


@torch.no_grad()
def find_mouths(generator: EditGenerator, samples: torch.Tensor) -> torch.Tensor:
    """(B, 1, S, S): 1 on the lips and between them. Other generators know no words, and give 0."""
    if not isinstance(generator, FaceGenerator):
        return torch.zeros_like(samples[:, :1])
    features = generator.down(levels(_TIME)[0] * samples, samples.new_full((len(samples),), _TIME))
    woman = caption({"gender": "female"})
    bare, painted = (
        predict_noise(generator, features.shifted(generator.fast.told(words[None])))
        for words in (
            woman + caption({"makeup": "none"}),
            woman + 2 * caption({"makeup": "lipstick"}),
        )
    )
    swatches = torch.tensor([_SKIN, _LIPS])[..., None, None].expand(-1, -1, 64, 64)
    red = generator.encode(swatches).diff(dim=0).mean((2, 3), keepdim=True)
    redness = ((bare - painted) * red).sum(1, keepdim=True)
    redness = redness * torch.from_numpy(_SOUGHT.mask(samples.shape[-1])).to(redness)
    lips = (4 * redness / redness.amax((2, 3), keepdim=True).clamp_min(1e-6) - 1.3).clamp(0, 1)
    lips = F.max_pool2d(lips, (1, 3), 1, (0, 1))  # lipstick stops short of the corners
    return torch.minimum(lips.cummax(2).values, lips.flip(2).cummax(2).values.flip(2))
