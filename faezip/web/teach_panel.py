"""Teach an attribute from the page, or upload its editor. Either works for that visitor alone."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gradio as gr

from faezip import FaezipError, ZipPipeline
from faezip.web.course import Course, Job
from faezip.web.events import MODEL_QUEUE, Updates, plain_errors, remark, served_path
from faezip.zip.editor import Editor, file_name
from faezip.zip.prompt import MAX_LENGTH
from faezip.zip.visual_generator import TextToImage

#: One visitor's editors, by attribute. They are files, so that the cache's sweep frees them.
Taught = dict[str, Path]
_REFRESH_SECONDS = 0.5


def kept(taught: Taught) -> Taught:
    return {attribute: file for attribute, file in taught.items() if file.exists()}


class TeachPanel:
    def __init__(self, pipeline: ZipPipeline, seconds: float) -> None:
        self.pipeline, self.seconds = pipeline, seconds
        self._latest: tuple[str | None, Course] | None = None  # with its visitor
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        teachable = self.pipeline.teachable
        self.taught, self.course = gr.State({}), gr.State()
        with gr.Row():
            with gr.Column(min_width=280):
                self.text = gr.Textbox(
                    label="Attribute to teach",
                    info=f"Without CLIP: {', '.join(teachable)}." if teachable else None,
                    max_lines=1,
                    max_length=MAX_LENGTH,
                )
                self.clip = gr.Checkbox(
                    label="Teach against CLIP",
                    info="For any other text. It is much slower, and is downloaded at first use.",
                    visible=teachable is not None,
                )
                with gr.Row():
                    self.teach = gr.Button("Teach", variant="primary", min_width=100)
                    self.halt = gr.Button("Stop", interactive=False, min_width=100)
            with gr.Column(min_width=280):
                self.status = gr.HTML(
                    remark(
                        f"Teaching needs no photos, and ends after {self.seconds:g} seconds with"
                        " what it has learnt. The editor is yours alone, and lasts an hour or"
                        " until you leave: download it to keep it."
                    ),
                    padding=False,
                )
                self.download = gr.DownloadButton("Download the editor", interactive=False)
                self.upload = gr.UploadButton("Upload an editor")

    def _connect(self) -> None:
        shared: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "undocumented"}
        shown = [self.status, self.teach, self.halt, self.download]
        started = gr.on(
            [self.teach.click, self.text.submit],
            self.start,
            [self.text, self.clip],
            [self.course, *shown],
            api_name="start_teaching",
            **shared,
            **MODEL_QUEUE,  # it saves the models, and lets only one visitor find the server free
        )
        followed = started.success(
            self.follow,
            [self.course, self.taught],
            shown,
            api_name="follow_teaching",
            concurrency_limit=None,
            **shared,
        )
        self.halt.click(self.stop, api_name="stop_teaching", queue=False, **shared)
        uploaded = self.upload.upload(
            self.take_editor, [self.upload, self.taught], self.status, **shared, **MODEL_QUEUE
        )
        #: After each of these the visitor may have a new editor.
        self.on_taught = [followed.success, uploaded.success]

    @plain_errors()
    def start(self, text: str, clip: bool, request: gr.Request) -> Updates:
        from faezip.training.zip.teach import attribute_named  # edits do without training's imports

        attribute = attribute_named(self.pipeline, text, clip)
        if self._latest and not self._latest[1].ended.is_set():
            raise FaezipError(
                "This server teaches one attribute at a time, and is busy with another. Try again"
                " in a few minutes. Editing still works."
            )
        file = str(served_path(file_name(attribute)))
        self.download.move_resource_to_block_cache(file)  # swept later, even if never shown
        painter = self.pipeline.visual_generator
        source = painter.source if isinstance(painter, TextToImage) else None
        named = str(source) if isinstance(source, str | Path) else None
        course = Course(self.pipeline, Job(attribute, clip, file, self.seconds, named))
        self._latest = request.session_hash, course
        return {self.course: course, self.status: _progress(course), **self._buttons(busy=True)}

    def follow(self, course: Course, taught: Taught) -> Iterator[Updates]:
        while not course.ended.wait(_REFRESH_SECONDS):
            yield {self.status: _progress(course)}
        if course.problem:
            yield {self.status: remark(course.problem, refusal=True), **self._buttons(busy=False)}
            return
        job = course.job
        taught[job.attribute] = Path(job.file)
        short = f"The time was up after {course.fraction:.0%} of the training. "
        yield {
            self.status: remark(f"{short if course.fraction < 1 else ''}{_ready(job.attribute)}"),
            self.download: gr.update(value=job.file, interactive=True),
            **self._buttons(busy=False),
        }

    def stop(self, request: gr.Request) -> None:
        """End this visitor's teaching, and no one else's."""
        if (latest := self._latest) and latest[0] == request.session_hash:
            latest[1].stop()

    @plain_errors()
    def take_editor(self, file: str, taught: Taught) -> str:
        editor = Editor.load(file)
        self.pipeline.understand(editor.attribute, [editor])  # refuses one that cannot work here
        taught[editor.attribute] = Path(file)
        return remark(_ready(editor.attribute))

    def _buttons(self, *, busy: bool) -> Updates:
        return {self.teach: gr.update(interactive=not busy), self.halt: gr.update(interactive=busy)}


def _progress(course: Course) -> str:
    stage = f"{course.fraction:.0%}" if course.fraction else "drawing pictures to practise on…"
    bar = f'<div class="bar"><div style="width: {course.fraction:.0%}"></div></div>'
    return remark(f"Teaching “{course.job.attribute}”: {stage}") + bar


def _ready(attribute: str) -> str:
    return f"“{attribute}” is now among your attributes above."
