"""Endless made-up views for the VAE and the denoiser, each with the z that names it.

A z is always a real photo's. Its picture is the nearest exemplar or print of the same label, dyed
in another photo's colour, so the denoiser meets every kind of z and no tie between attributes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from faezip.faenet import views
from faezip.faenet.attributes import ATTRIBUTES, COLOR, CUTS, LABELS, PATTERN, TARGETS
from faezip.faenet.cloth import dye
from faezip.faenet.finder import bounds
from faezip.faenet.views import SIZE, View
from faezip.photo.frame import Frame
from faezip.training.encoder_data import Examples
from faezip.training.exemplars import Exemplar
from faezip.training.loop import Batch
from faezip.training.prints import designs

_SHARES = {
    View.GARMENT: 0.13,
    View.SLEEVE: 0.15,
    View.NECK: 0.32,
    View.CLOTH: 0.37,
    View.FOLDS: 0.03,
}
_APART = 0.7  # between two anchors that the denoiser can tell apart


@dataclass(frozen=True)
class Sample:
    view: View
    picture: np.ndarray  # (128, 128, 4)
    context: np.ndarray  # (64, 64, 2)
    z: np.ndarray  # (5, size)


class _Catalogue:
    """The things that one attribute's z can name."""

    def __init__(
        self,
        name: str,
        labels: Sequence[str],
        anchors: np.ndarray,
        z: np.ndarray,
        known: np.ndarray,
    ) -> None:
        """`anchors` is the z of each thing; `z` and `known` are the photos' z and label indices."""
        self.anchors = anchors
        self.things = {label: np.flatnonzero(np.array(labels) == label) for label in labels}
        self.seen = {label: z[known == LABELS[name].index(label)] for label in labels}

    def set_apart(self) -> None:
        """Give each thing whose anchor is like a later one's the nearest photo's z that is not."""
        for label, things in self.things.items():
            for i in reversed(range(len(things) - 1)):
                own, later = self.anchors[things[i]], self.anchors[things[i + 1 :]]
                choices = np.concatenate([[own], self.seen[label]])
                crowded = np.linalg.norm(choices[:, None] - later, axis=-1).min(1) < _APART
                cost = np.linalg.norm(choices - own, axis=-1) + 2 * crowded
                self.anchors[things[i]] = choices[cost.argmin()]

    def draw(self, rng: np.random.Generator) -> tuple[int, np.ndarray]:
        """A thing and a z for it: its own anchor, or at times some photo's."""
        label = list(self.things)[rng.integers(len(self.things))]
        things, seen = self.things[label], self.seen[label]
        z = self.anchors[rng.choice(things)]
        if len(seen) and rng.random() < 0.4:
            z = seen[rng.integers(len(seen))] + rng.normal(0, rng.uniform(0, 0.25), z.shape)
        return int(things[((self.anchors[things] - z) ** 2).sum(1).argmin()]), z


class ViewData:
    def __init__(
        self,
        examples: Examples,
        z: np.ndarray,
        exemplars: dict[str, list[Exemplar]],
        swatches: dict[int, np.ndarray],
    ) -> None:
        """`z` (N, 5, size) is that of `examples`."""
        self.z, self.exemplars, self.swatches = z, exemplars, list(swatches.items())
        self.grounds = examples.features["ground"].numpy()
        labels, made_up = examples.labels.numpy(), examples.designs.numpy()
        by_colour = (np.flatnonzero(labels[:, COLOR] == i) for i in range(len(LABELS["color"])))
        self.colours = [rows for rows in by_colour if len(rows)]

        printed = {0: labels[:, PATTERN] == 0} | {d: made_up == d for d in range(1, len(designs()))}
        self.designs = [designs()[d] for d, rows in printed.items() if rows.any()]
        named = {"pattern": [design.label for design in self.designs]}
        anchors = {"pattern": [z[rows, PATTERN].mean(0) for rows in printed.values() if rows.any()]}
        for name in CUTS:
            named[name] = [exemplar.label for exemplar in exemplars[name]]
            anchors[name] = [
                z[exemplar.row, ATTRIBUTES.index(name)] for exemplar in exemplars[name]
            ]
        self.catalogues = {
            name: _Catalogue(name, named[name], np.array(anchors[name]), z[:, i], labels[:, i])
            for i, name in enumerate(ATTRIBUTES)
            if named.get(name)
        }
        for name in self.catalogues.keys() & CUTS:
            self.catalogues[name].set_apart()

    def pools(self) -> dict[str, dict[str, np.ndarray]]:
        """The anchors, by attribute and label: the z that the denoiser knows best."""
        return {
            name: {
                label: c.anchors[c.things[label]] for label in TARGETS[name] if label in c.things
            }
            for name, c in self.catalogues.items()
        }

    def batch(self, rng: np.random.Generator, size: int) -> Batch:
        kinds = rng.choice(list(_SHARES), size, p=list(_SHARES.values()))
        samples = [self.sample(View(kind), rng) for kind in kinds]
        return {
            "pictures": views.to_batch([sample.picture for sample in samples]),
            "context": views.to_batch([sample.context for sample in samples]),
            "z": torch.from_numpy(np.stack([sample.z for sample in samples])),
            "view": torch.tensor([sample.view for sample in samples]),
        }

    def sample(self, view: View, rng: np.random.Generator) -> Sample:
        dyer = rng.choice(self.colours[rng.integers(len(self.colours))])
        z, ground = self.z[dyer].copy(), self.grounds[dyer]
        if view == View.FOLDS:
            return self._folds(z, rng)
        name = {View.SLEEVE: "sleeve", View.NECK: "neckline", View.CLOTH: "pattern"}.get(view)
        if name not in self.catalogues:
            return self._garment(z, ground, rng)
        if view == View.CLOTH and self.swatches and rng.random() < 0.3:
            return self._real_cloth(z, ground, rng)
        thing, z[ATTRIBUTES.index(name)] = self.catalogues[name].draw(rng)
        if view == View.CLOTH:
            tile = views.swatch(self.designs[thing].on(ground))
            return Sample(view, tile, views.no_context(), z)
        return Sample(view, self.exemplars[name][thing].layers, views.no_context(), z)

    def _real_cloth(self, z: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sample:
        row, swatch = self.swatches[rng.integers(len(self.swatches))]
        z[PATTERN] = self.z[row, PATTERN]
        swatch = np.rot90(swatch, int(rng.integers(4))).astype(np.float32)
        dyed = swatch[..., :3] + swatch[..., 3:] * (ground - self.grounds[row])
        return Sample(View.CLOTH, views.swatch(dyed.clip(0, 1)), views.no_context(), z)

    def _folds(self, z: np.ndarray, rng: np.random.Generator) -> Sample:
        exemplar = self.exemplars["pattern"][rng.integers(len(self.exemplars["pattern"]))]
        shading = exemplar.body.frame(-0.38, 0.33, 0.76).cut(exemplar.layers, SIZE)[..., 0]
        shading = 0.1 * (shading - shading.mean()) / (shading.std() + 0.01)
        return Sample(
            View.FOLDS, views.undyed(shading, np.ones_like(shading)), views.no_context(), z
        )

    def _garment(self, z: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> Sample:
        """Any exemplar within a given outline, or one of a few to be drawn from nothing."""
        outlined = rng.random() < 0.6
        choices = (not outlined and self.exemplars["category"]) or self.exemplars["color"]
        exemplar = choices[rng.integers(len(choices))]
        z[COLOR + 1 :] = self.z[exemplar.row, COLOR + 1 :]
        frame = Frame.around(bounds(exemplar.layers[..., 1] > 0.5), views.GARMENT_MARGIN)
        if outlined:
            frame = _stretched(frame, rng)
            z[COLOR + 1 :] += rng.normal(0, rng.uniform(0, 0.6), z[COLOR + 1 :].shape)
        shading, alpha = np.moveaxis(frame.cut(exemplar.layers, SIZE), -1, 0)
        context = views.context(alpha) if outlined else views.no_context()
        return Sample(View.GARMENT, views.with_outline(dye(ground, shading), alpha), context, z)


def _stretched(frame: Frame, rng: np.random.Generator) -> Frame:
    warp = np.eye(2) + rng.normal(0, 0.04, (2, 2))
    across, down = (frame.matrix[:, :2] @ warp).T
    return Frame.of(frame.to_picture(0.5 - warp.sum(1) / 2), across, down)
