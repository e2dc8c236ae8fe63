"""The one training loop: on accelerate, seeded, resumable, with progress and sample sheets."""

import json
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from accelerate import Accelerator
from diffusers.training_utils import EMAModel
from PIL import Image
from torch import nn
from tqdm.auto import tqdm

from faezip.checkpoints import Model, has_weights, save
from faezip.precision import best_device, fast_dtype
from faezip.training.optimisers import Optimiser

Batch = dict[str, torch.Tensor]
M = TypeVar("M", bound=Model)
PROGRESS_FILE = "training.json"
PROGRESS_FORMAT = 1


@dataclass(frozen=True)
class Run:
    """What the user chose."""

    output: Path  # the folder that holds one subfolder per model
    work: Path  # caches and sample sheets
    steps: int | None = None  # to take in this run; None for the recipe's own
    seed: int = 0
    compile: bool = False


@dataclass(frozen=True)
class Recipe:
    """How one model is trained."""

    name: str
    batch: Callable[[np.random.Generator], Batch]
    loss: Callable[[Any, Batch], torch.Tensor]  # of the model and a batch
    steps: int
    learning_rate: float = 2e-3
    weight_decay: float = 0.01
    sheet: Callable[[Any], Image.Image] | None = None  # of the model
    save_every: int = 500
    optimiser: type[Optimiser] = Optimiser
    device: torch.device | None = None  # by default the accelerator's
    critic: nn.Module | None = None  # learns from the same loss, and is not kept


class _Objective(nn.Module):
    """Puts the whole loss inside one `forward`, for autocast, compiling and gradient averaging."""

    def __init__(self, model: Model, recipe: Recipe) -> None:
        super().__init__()
        self.model, self.critic, self.loss = model, recipe.critic, recipe.loss

    def forward(self, batch: Batch) -> torch.Tensor:
        return self.loss(self.model, batch)


def _accelerator() -> Accelerator:
    native = fast_dtype(best_device()) == torch.bfloat16
    return Accelerator(mixed_precision="bf16" if native else "no")


def training_device() -> torch.device:
    return _accelerator().device


def resume_or_new(kind: type[M], name: str, run: Run, **config: Any) -> M:
    """The model saved under `run.output`, or a seeded new one."""
    if has_weights(run.output / name):
        return kind.from_pretrained(run.output / name, use_safetensors=True)
    torch.manual_seed(run.seed)
    return kind(**config)


def fit(model: Model, recipe: Recipe, run: Run) -> list[float]:
    """Train `model` and keep it in `run.output`. Returns each step's loss.

    The step count carries on from the saved one, so a resumed run sees new batches.
    """
    done = steps_done(run.output / recipe.name)

    def keep(snapshot: Model, step: int) -> None:
        _save_snapshot(snapshot, recipe, run, done + step)

    recipe = replace(recipe, steps=run.steps or recipe.steps)
    return descend(model, recipe, run.seed, done=done, compile=run.compile, keep=keep)


def descend(
    model: Model,
    recipe: Recipe,
    seed: int,
    *,
    done: int = 0,
    compile: bool = False,
    keep: Callable[[Model, int], None] | None = None,
    go_on: Callable[[float], bool] = lambda fraction: True,
) -> list[float]:
    """Train `model`, leave it holding its averaged weights, and return each step's loss.

    `go_on` is told the fraction done after each step, and stops the run by returning False.
    """
    accelerator = _accelerator()
    device, steps = recipe.device or accelerator.device, recipe.steps
    home = model.device
    objective: Any = _Objective(model, recipe)
    objective.to(device, memory_format=torch.channels_last).train()
    optimiser = recipe.optimiser(objective, recipe.weight_decay)
    average = EMAModel(model.parameters(), decay=0.995, foreach=True)
    objective = accelerator.prepare(objective, device_placement=[False])
    if compile:
        objective = torch.compile(objective, dynamic=False)

    losses = torch.zeros(steps, device=device)
    bar = tqdm(range(1, steps + 1), recipe.name, disable=not accelerator.is_main_process)
    for step in bar:
        rng = np.random.default_rng([seed, done + step, accelerator.process_index])
        torch.manual_seed(int(rng.integers(2**62)))
        loss = objective({name: part.to(device) for name, part in recipe.batch(rng).items()})
        accelerator.backward(loss)
        optimiser.step(recipe.learning_rate * _rate(step, steps))
        average.step(model.parameters())
        losses[step - 1] = loss.detach()
        if step % 20 == 0:  # reading a loss makes a GPU wait
            bar.set_postfix(loss=f"{losses[:step][-100:].mean():.4f}", refresh=False)
        if (
            keep
            and accelerator.is_main_process
            and (step % recipe.save_every == 0 or step == steps)
        ):
            snapshot = deepcopy(model).eval()
            average.copy_to(snapshot.parameters())
            keep(snapshot.cpu(), step)
        if not go_on(step / steps):
            break
    average.copy_to(model.parameters())
    model.to(home).eval()
    accelerator.wait_for_everyone()
    return losses[:step].tolist()


def steps_done(folder: Path) -> int:
    file = folder / PROGRESS_FILE
    return json.loads(file.read_text())["steps"] if file.exists() else 0


def _save_snapshot(model: Model, recipe: Recipe, run: Run, step: int) -> None:
    folder = run.output / recipe.name
    save(model, folder)
    progress = {"format": PROGRESS_FORMAT, "steps": step}
    (folder / PROGRESS_FILE).write_text(json.dumps(progress) + "\n")
    if recipe.sheet:
        (run.work / "sheets").mkdir(parents=True, exist_ok=True)
        with torch.no_grad():
            recipe.sheet(model).save(run.work / "sheets" / f"{recipe.name}-{step:06}.png")


def _rate(step: int, steps: int) -> float:
    """A short warm-up, a plateau, and a fall over the last two fifths of the run."""
    return min(step / min(50, steps / 5), 1.0, (steps - step + 1) / (0.4 * steps))
