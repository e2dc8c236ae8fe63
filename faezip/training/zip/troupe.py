"""A generator with all its editors, which learn together, and their edits as one batch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.func import functional_call, vmap

from faezip.checkpoints import Model, fingerprint, save
from faezip.training.loop import Batch
from faezip.zip import editing, weights
from faezip.zip.attribute_encoder import read_reference
from faezip.zip.domains import DOMAINS
from faezip.zip.edit_generator import Features, predict_noise
from faezip.zip.editor import Editor, file_name
from faezip.zip.face_generator import FaceGenerator
from faezip.zip.face_unet import LATENT_SIZE, FaceUNet
from faezip.zip.regions import WHOLE, excerpt, region_mask
from faezip.zip.tether import Tether

_DOMAIN = DOMAINS["faces"]


class Troupe(Model):
    editors: Any  # a list of Editor

    def __init__(self, unet: FaceUNet, editors: Sequence[Editor]) -> None:
        super().__init__()
        self.unet, self.editors = unet, nn.ModuleList(editors)

    def write(self, folder: Path) -> None:
        """Over the generator and the editors that lie beside `folder`."""
        save(self.unet, folder.parent / "generator")
        for editor in self.editors:
            editor.register_to_config(generator=fingerprint(self.unet))
            editor.save(folder.parent / weights.EDITORS / file_name(editor.attribute))


def edit_together(generator: FaceGenerator, slots: Sequence[Editor], batch: Batch) -> torch.Tensor:
    """The pipeline's edits of a `Rehearsal` batch, an equal part by each slot, with gradients."""
    sources, device = batch["sources"], generator.device

    def by_slot(rows: torch.Tensor) -> torch.Tensor:
        return rows.contiguous().unflatten(0, (len(slots), -1))  # vmap knows no other layout

    with torch.no_grad():
        inversion = editing.invert(generator, _DOMAIN, sources)
        shown = map(excerpt, by_slot(batch["shown"]), (editor.region for editor in slots))
        seen = read_reference(generator, torch.cat(list(shown)), WHOLE)
    torch.clear_autocast_cache()  # or the weights that it holds would get no gradient
    heads = {
        name: torch.stack([editor.head.get_parameter(name) for editor in slots])
        for name, _ in slots[0].head.named_parameters()
    }

    def head(own: Batch, h: torch.Tensor, t: torch.Tensor, *rest: torch.Tensor) -> torch.Tensor:
        return functional_call(slots[0].head, own, (Features(h, t, h, (), t), *rest))

    def shift(features: Features, plain: torch.Tensor, t: float) -> torch.Tensor:
        inputs = features.h, features.t, seen, batch["given"].view(-1, 1, 1, 1)
        with torch.autocast(device.type, enabled=False):
            delta_h = _DOMAIN.reference_weight * vmap(head)(heads, *map(by_slot, inputs))
        shifts = predict_noise(generator, features.shifted(delta_h.flatten(0, 1))) - plain
        reach = [
            e.gain * (t <= generator.time(e.onset)) * region_mask(e.region, LATENT_SIZE, device)
            for e in slots
        ]
        return (by_slot(shifts) * torch.stack(reach)[:, None, None]).flatten(0, 1)

    tethers = map(Tether.of, ([editor] for editor in slots), by_slot(batch["mouths"]))
    start = inversion, Tether.joined(list(tethers))
    return editing.follow(generator, _DOMAIN, *start, shift, 1, torch.randn_like(sources))
