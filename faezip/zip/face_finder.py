"""Find faces, and frame each as the training faces are framed.

A proposer slides over every level of a pyramid. A refiner then looks closely at each proposal,
moves it and looks again. Both give a face's logit and the step that would align their view with
it. They see only the inner part of a frame, so hair, shoulders and background matter little.
"""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from diffusers.configuration_utils import register_to_config
from PIL import Image
from torch import nn

from faezip.checkpoints import Model
from faezip.photo.frame import Frame
from faezip.zip.face_pyramid import OUTSIDE, Pyramid, frame_of, groups, moved

INNER = 0.85  # the part of a frame's side that the networks see
VIEW, WINDOW = 48, 24  # its pixels, for the refiner and for the proposer
_STRIDE = 4
_FIRST_SEARCH = 400_000  # pixels in the finest level: enough for 80 px faces in a 2,000 px photo
_PROPOSED, _MOST_PROPOSALS = -1.5, 96
_NEEDED = (-3.0, 0.0, 3.0)  # the logit that survives each of the refiner's looks
_ZOOMS = (0.76, 0.84, 0.92, 1.0, 1.09, 1.19)
_UNITS = (4.0, 0.1, 0.1, 0.2, 0.4)  # of the outputs: the logit, then the step
_MIRRORED = np.array([1, -1, 1, 1, -1])


class FaceFinder(Model):
    @register_to_config
    def __init__(self, proposer_width: int = 16, refiner_width: int = 32) -> None:
        super().__init__()
        p, r = proposer_width, refiner_width
        self.proposer = nn.Sequential(
            *_layer(3, p, 4, stride=2),
            *_layer(p, 2 * p, 3, stride=2),
            *_layer(2 * p, 2 * p, 3),
            *_layer(2 * p, 4 * p, 3),
            nn.Conv2d(4 * p, len(_UNITS), 1),
        )
        self.refiner = nn.Sequential(
            *_layer(3, r, 4, stride=2, padding=1),
            *_layer(r, 2 * r, 3, stride=2, padding=1),
            *_layer(2 * r, 2 * r, 3, padding=1),
            *_layer(2 * r, 3 * r, 3, stride=2, padding=1),
            *_layer(3 * r, 3 * r, 3, padding=1),
            *_layer(3 * r, 4 * r, 3, stride=2, padding=1),
            *_layer(4 * r, 4 * r, 3),
            nn.Conv2d(4 * r, len(_UNITS), 1),
        )

    def scan(self, pictures: torch.Tensor) -> torch.Tensor:
        """(B, H, W, 3) in [0, 1] to a logit and a step for each window: (B, rows, columns, 5)."""
        return _read(self.proposer, (pictures + 0.02).sqrt() * 5 - 3)

    def inspect(self, views: torch.Tensor) -> torch.Tensor:
        """(B, VIEW, VIEW, 3) in [0, 1] to a logit and a step for each: (B, 5)."""
        views = (views + 0.02).sqrt()
        views = views - views.mean((1, 2, 3), keepdim=True)
        contrast = views.square().mean((1, 2, 3), keepdim=True).sqrt()
        return _read(self.refiner, views / (contrast + 0.02))[:, 0, 0]

    def find(self, image: Image.Image) -> list[Frame]:
        """The frame of every face in an RGB or RGBA image, the largest first."""
        pyramid = Pyramid(image)
        fine = sum(level.size > 3 * _FIRST_SEARCH for level in pyramid.levels)
        for levels in (range(fine, len(pyramid.levels)), range(fine)):
            poses, steps, logits = self.propose(pyramid, levels, _PROPOSED)
            poses = moved(poses, steps)[:_MOST_PROPOSALS]
            for look, needed in enumerate(_NEEDED):
                poses, logits = self.refine(pyramid, poses, mirror=look > 0)
                poses, logits = poses[logits > needed], logits[logits > needed]
            if len(poses):
                frames = [self._settled(pyramid, poses[face]) for face in groups(poses, logits)]
                return sorted(frames, key=lambda frame: -frame.side)
        return []

    @torch.no_grad()
    def propose(
        self, pyramid: Pyramid, levels: Sequence[int], needed: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The poses, steps and logits of the windows that may hold a face, the likeliest first."""
        windows, readings = [np.empty((0, 2), complex)], [np.empty((0, len(_UNITS)))]
        for index in levels:
            border = (WINDOW // 2,) * 4
            level = cv2.copyMakeBorder(
                pyramid.levels[index], *border, cv2.BORDER_CONSTANT, value=(OUTSIDE,) * 3
            )
            reading = self.scan(self._pixels(level[None]))[0].cpu()
            peaks = F.max_pool2d(reading[None, ..., 0], 3, 1, 1)[0].clamp_min(needed)
            rows, columns = np.nonzero((reading[..., 0] >= peaks).numpy())
            across, down = 1 / pyramid.scales[index]
            centres = _STRIDE * (columns * across + 1j * rows * down)
            windows.append(np.column_stack([centres, np.full(len(rows), across * WINDOW / INNER)]))
            readings.append(reading.numpy()[rows, columns])
        poses, read = np.concatenate(windows), np.concatenate(readings)
        best = np.argsort(-read[:, 0])[: 4 * _MOST_PROPOSALS]
        alike = groups(moved(poses[best], read[best, 1:]), read[best, 0], ratio=1.3)
        best = best[[group[0] for group in alike]]
        return poses[best], read[best, 1:], read[best, 0]

    @torch.no_grad()
    def refine(
        self, pyramid: Pyramid, poses: np.ndarray, mirror: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """(N, 2) poses after one close look, and its logits. `mirror` averages in a second one."""
        views = self._pixels(pyramid.cut(poses * (1, INNER), VIEW))
        read = self.inspect(views).cpu().numpy()
        if mirror:
            read = (read + self.inspect(views.flip(2)).cpu().numpy() * _MIRRORED) / 2
        return moved(poses, read[:, 1:]), read[:, 0]

    def _settled(self, pyramid: Pyramid, poses: np.ndarray) -> Frame:
        """One face's frame from its poses. Scale is the least sure part, so several zooms vote."""
        starts = poses.mean(0) * np.array([(1, zoom) for zoom in _ZOOMS])
        return frame_of(self.refine(pyramid, starts, mirror=True)[0].mean(0))

    def _pixels(self, pictures: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(pictures).to(next(self.parameters())) / 255


def _layer(
    inputs: int, outputs: int, size: int, stride: int = 1, padding: int = 0
) -> tuple[nn.Module, nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding)
    nn.init.kaiming_normal_(convolution.weight)
    return convolution, nn.ReLU(inplace=True)


def _read(network: nn.Module, pixels: torch.Tensor) -> torch.Tensor:
    outputs = network(pixels.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).float()
    return outputs * outputs.new_tensor(_UNITS)
