"""The ZIP tab: edit by text, compare with and without the reference, and teach."""

from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import gradio as gr
from PIL import ImageOps

from faezip import ZipPipeline
from faezip.web.events import Updates, chips, plain_errors, whole_seed
from faezip.web.faces import describe_faces, face_choices
from faezip.web.photo_box import PHOTOS_KEPT, Held, PhotoBox
from faezip.web.result_view import ResultView, picture
from faezip.web.teach_panel import Taught, TeachPanel, kept
from faezip.zip.pipeline import MAX_STRENGTH
from faezip.zip.prompt import MAX_LENGTH
from faezip.zip.subject import Subject

_CLOSE_UP = (512, 512)
_CLOSED = (
    "The bundled vocabulary is closed: these attributes and everyday words for them. Other text is"
    " refused, never guessed at. You can teach more below."
)
_OPEN = "Each attribute needs an editor. You can teach or upload one below."


class ZipTab:
    def __init__(
        self, pipeline: ZipPipeline, examples: list[Path], teaching_seconds: float
    ) -> None:
        self.pipeline = pipeline
        self.analyze = lru_cache(PHOTOS_KEPT)(self._analyze)
        self._lay_out(examples, teaching_seconds)
        self._connect()

    def _analyze(self, path: Path, face: int) -> Subject:
        """Each face keeps its own inversion. Bytes, so that no message names the server's path."""
        return self.pipeline.analyze(self.analyze(path, 0) if face else path.read_bytes(), face)

    def _lay_out(self, examples: list[Path], teaching_seconds: float) -> None:
        domain = self.pipeline.domain
        contents = (lambda path: self.analyze(path, 0), describe_faces, examples)
        with gr.Row():
            with gr.Column(min_width=300):
                self.photo = PhotoBox("picture", f"A photo of {domain.subject}", 320, *contents)
                self.face = gr.Radio(face_choices(1), value=0, label="Face to edit", visible=False)
                self.text = gr.Textbox(
                    label="What to change",
                    placeholder="glasses and a smile" if self.pipeline.editors else None,
                    max_lines=1,
                    max_length=MAX_LENGTH,
                )
                self.choices = gr.Dataset(
                    components=[self.text],
                    samples=self._samples({}),
                    samples_per_page=100,
                    show_label=False,
                )
                note = _OPEN if self.pipeline.teachable is None else _CLOSED
                gr.Markdown(note, elem_classes="note")
                self.edit = gr.Button("Edit", variant="primary", interactive=False)
                with gr.Row():
                    self.strength = gr.Slider(0, MAX_STRENGTH, 1, step=0.05, label="Strength")
                    self.seed = gr.Number(0, label="Seed", info="It picks the drawn reference.")
                with gr.Accordion("Use your own reference", open=False):
                    self.own = PhotoBox("reference", "A photo with the attribute", 220, *contents)
            with gr.Column(min_width=300):
                self.result = ResultView()
                self.understood = gr.HTML(padding=False)
                self.reference = picture("The reference that guided it", height=230)
        with gr.Accordion("With and without the reference", open=False):
            gr.Markdown(
                "The same weights edit twice. Under each result are the noise at each step, and a"
                " map of where the edit moved it.",
                elem_classes="note",
            )
            self.compare = gr.Button("Compare", interactive=False)
            self.ablation = []
            with gr.Row():
                for label in ("With the reference (ZIP)", "Without it (Asyrp)"):
                    with gr.Column(min_width=280):
                        self.ablation += [picture(label, height=300), picture()]
        with gr.Accordion("Teach a new attribute", open=False):
            self.teaching = TeachPanel(self.pipeline, teaching_seconds)

    def _connect(self) -> None:
        result = [*self.result.outputs, self.understood, self.reference, *self.ablation]
        controls = [self.face, self.edit, self.compare]
        self.photo.on_new_photo(self._start_over, [self.photo.held], [*controls, *result])
        self.own.on_new_photo(dict, [], [])
        quiet: dict[str, Any] = {"show_progress": "hidden", "queue": False}
        for after in self.teaching.on_taught:
            after(self.offer, self.teaching.taught, self.choices, api_visibility="private", **quiet)
        picked = self.choices.click(
            lambda sample: sample[0], self.choices, self.text, api_visibility="private", **quiet
        )
        inputs = [self.photo.held, self.own.held, self.teaching.taught]
        shared = {
            "inputs": [*inputs, self.text, self.strength, self.seed, self.face],
            "outputs": result,
            **self.result.event_options,
        }
        gr.on([self.edit.click, self.text.submit], self.edit_typed, **shared)
        picked.success(self.edit_typed, **shared | {"api_visibility": "private"})
        in_place: dict[str, Any] = {
            "show_progress_on": self.ablation[::2],
            "scroll_to_output": False,
        }
        self.compare.click(self.compare_typed, **shared | in_place)

    def offer(self, taught: Taught) -> dict[str, Any]:
        return gr.update(samples=self._samples(taught))

    def _samples(self, taught: Taught) -> list[list[str]]:
        return [[name] for name in dict.fromkeys([*self.pipeline.editors, *kept(taught)])]

    def _start_over(self, photo: Held) -> Updates:
        count = len(self.photo.found(photo).frames) if photo.labels else 1
        return {
            self.face: gr.update(choices=face_choices(count), value=0, visible=count > 1),
            self.edit: gr.update(interactive=bool(photo.labels)),
            self.compare: gr.update(interactive=bool(photo.labels)),
            self.understood: "",
            **self.result.cleared(),
            **dict.fromkeys([self.reference, *self.ablation]),
        }

    def edit_typed(self, *request: Any) -> Updates:
        return self._show(*request, compare=False)

    def compare_typed(self, *request: Any) -> Updates:
        return self._show(*request, compare=True)

    @plain_errors()
    def _show(
        self,
        photo: Held,
        own: Held,
        taught: Taught,
        text: str,
        strength: float,
        seed: float | None,
        face: int,
        *,
        compare: bool,
    ) -> Updates:
        """Edit and show the result, unless the photo changed meanwhile."""
        path = self.photo.file(photo)
        subject, reference = self.analyze(path, face), self.own.found(own) if own.path else None
        edit = partial(
            self.pipeline.edit,
            subject,
            text,
            strength,
            whole_seed(seed),
            reference,
            editors=list(kept(taught).values()),
        )
        result = edit()
        shown = self.result.shown(subject.image, result.image) | dict.fromkeys(self.ablation)
        missing = None if result.reference else "none can be drawn, but you can upload one"
        reading = {"understood as": " and ".join(result.attributes), "reference": missing}
        shown[self.understood] = chips(reading)
        shown[self.reference] = result.reference
        if compare:
            pictures = []
            for each in (result, edit(use_reference=False)):
                close_up = each.image.crop(subject.workspace.box)
                pictures += [ImageOps.contain(close_up, _CLOSE_UP), each.noise()]
            shown |= dict(zip(self.ablation, pictures, strict=True))
        return shown if photo.path == path else self.result.unchanged()
