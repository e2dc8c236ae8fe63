"""The FAE-Net tab: Algorithm 1 (by label) and Algorithm 2 (from a source photo)."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import gradio as gr
from PIL import Image

from faezip import FaeNetPipeline, FaezipError
from faezip.faenet.attributes import TARGETS
from faezip.web.attention import attention_picture
from faezip.web.events import Updates, plain_errors, whole_seed
from faezip.web.photo_box import PHOTOS_KEPT, Held, Labels, PhotoBox
from faezip.web.result_view import ResultView, picture

if TYPE_CHECKING:
    from faezip.faenet.garment import Garment
    from faezip.faenet.pipeline import FaeNetResult

KEEP = "keep"


class FaeNetTab:
    def __init__(self, pipeline: FaeNetPipeline, examples: list[Path]) -> None:
        self.pipeline = pipeline
        self._lay_out(examples)
        self._connect()

    def _lay_out(self, examples: list[Path]) -> None:
        @lru_cache(PHOTOS_KEPT)
        def analyze(path: Path) -> "Garment":
            return self.pipeline.analyze(path.read_bytes())  # so no message names the server's path

        with gr.Row():
            with gr.Column(min_width=300):
                self.photo = PhotoBox(
                    "photo", "One garment, laid flat", 320, analyze, _describe, examples
                )
                with gr.Tab("By label"):
                    with gr.Row():
                        self.targets = {
                            name: gr.Dropdown(
                                [KEEP, *labels],
                                label=name,
                                min_width=120,
                                filterable=False,
                                interactive=False,
                            )
                            for name, labels in TARGETS.items()
                        }
                    self.edit = gr.Button("Edit", variant="primary", interactive=False)
                with gr.Tab("From a source photo", render_children=True):
                    self.source = PhotoBox(
                        "source", "Source photo", 220, analyze, _describe, examples
                    )
                    self.taken = gr.CheckboxGroup(label="Take from the source", interactive=True)
                    self.transfer = gr.Button("Transfer", variant="primary", interactive=False)
                self.seed = gr.Number(0, label="Seed", info="Another seed gives another take.")
            with gr.Column(min_width=300):
                self.result = ResultView()
                with gr.Accordion("Cross-attention of the edited attribute", open=False):
                    self.attention = picture()

    def _connect(self) -> None:
        held = [self.photo.held, self.source.held]
        result = [*self.result.outputs, self.attention]
        by_label = [*self.targets.values(), self.edit]
        by_source = [self.taken, self.transfer]
        self.photo.on_new_photo(self._start_over, held, [*by_label, *by_source, *result])
        self.source.on_new_photo(self._offer_transfers, held, by_source)
        shared = {"outputs": result, **self.result.event_options}
        self.edit.click(
            self.edit_chosen, [self.photo.held, self.seed, *self.targets.values()], **shared
        )
        self.transfer.click(self.transfer_ticked, [*held, self.seed, self.taken], **shared)

    def _start_over(self, photo: Held, source: Held) -> Updates:
        """No result, nothing chosen, and only the edits that this photo allows."""
        updates: Updates = {
            self.edit: gr.update(interactive=bool(photo.labels)),
            **self.result.cleared(),
            self.attention: None,
        }
        for name, target in self.targets.items():
            present = bool(photo.labels.get(name))
            updates[target] = gr.update(
                value=KEEP, interactive=present, visible=present or not photo.labels
            )
        return updates | self._offer_transfers(photo, source)

    def _offer_transfers(self, photo: Held, source: Held) -> Updates:
        choices = [
            (f"{name}: {source.labels[name]}", name)
            for name in TARGETS
            if photo.labels.get(name) and source.labels.get(name)
        ]
        return {
            self.taken: gr.update(choices=choices, value=[]),
            self.transfer: gr.update(interactive=bool(choices)),
        }

    @plain_errors()
    def edit_chosen(self, photo: Held, seed: float | None, *labels: str) -> Updates:
        targets = {name: to for name, to in zip(TARGETS, labels, strict=True) if to != KEEP}
        if not targets:
            raise FaezipError("Choose a new label for at least one attribute.")
        return self._show(
            photo, lambda garment: self.pipeline.edit(garment, **targets, seed=whole_seed(seed))
        )

    @plain_errors()
    def transfer_ticked(
        self, photo: Held, source: Held, seed: float | None, taken: list[str]
    ) -> Updates:
        if not taken:
            raise FaezipError("Tick at least one attribute to take from the source.")
        donor = self.source.found(source)
        return self._show(
            photo,
            lambda garment: self.pipeline.transfer(garment, donor, taken, seed=whole_seed(seed)),
        )

    def _show(self, photo: Held, edit: Callable[["Garment"], "FaeNetResult"]) -> Updates:
        """Run `edit` on the garment and show its result, unless the photo changed meanwhile."""
        path, garment = photo.path, self.photo.found(photo)
        result = edit(garment)
        shown = self.result.shown(garment.image, result.image)
        shown[self.attention] = attention_picture(garment.image, result.attention)
        return shown if photo.path == path else self.result.unchanged()


def _describe(garment: "Garment") -> tuple[Labels, Image.Image]:
    return garment.labels, garment.image
