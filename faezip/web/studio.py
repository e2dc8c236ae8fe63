"""One tab: a Gradio component that shows a visitor's desk, and the two events of every click.

The first event is not queued. It takes the action and shows it at once, so Stop works however long
the queue is. The second waits its turn for the models, and then does whatever the desk still wants.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gradio as gr
from PIL import Image

from faezip.photo.files import MAX_BYTES
from faezip.web import markup
from faezip.web.actions import Actions
from faezip.web.desk import Desk, Step
from faezip.web.edit import Edit, Recipe
from faezip.web.errand import Errand
from faezip.web.events import MODEL_QUEUE, QUIET
from faezip.web.pictures import Picture
from faezip.web.shares import Store
from faezip.web.temporary import address
from faezip.web.workshop import Workshop

_QUEUE_FULL = "The queue is full: too many people are editing right now. Try again in a moment."
_FAULT = "That did not work on the server. Try again."


class Studio:
    def __init__(
        self, kind: type[Edit], examples: list[Path], workshop: Workshop, store: Store
    ) -> None:
        self.examples, self.workshop, self.store = examples, workshop, store
        with Image.open(examples[0]) as first:  # on show until it has been read
            self.cover = Picture(address(examples[0]), first.size)
        fresh = Desk(Step(Recipe(examples[0], kind())))
        self.desk = gr.State(fresh)
        self.view = gr.HTML(
            self.render(fresh),
            js_on_load=markup.SCRIPT,
            apply_default_css=False,
            elem_id=kind.TAB,
            max_bytes=MAX_BYTES,
        )
        shared: dict[str, Any] = {"inputs": self.desk, "outputs": self.view, **QUIET}
        acted = self.view.submit(
            self.act, api_name=f"{kind.TAB}_act", queue=False, trigger_mode="multiple", **shared
        )
        worked = acted.then(
            self.work,
            api_name=f"{kind.TAB}_work",
            trigger_mode="always_last",
            **MODEL_QUEUE,
            **shared,
        )
        worked.failure(self.give_up, api_name=f"{kind.TAB}_give_up", queue=False, **shared)

    def act(self, desk: Desk, event: gr.EventData) -> str:
        Actions(desk, self.examples, self._editors(desk), self.store).take(event._data)
        return self.render(desk)

    def work(self, desk: Desk, request: gr.Request) -> Iterator[str]:
        if task := desk.task:
            try:
                for _ in Errand(desk, task, self.workshop, self.store, request).carry_out():
                    yield self.render(desk)
            except Exception:
                desk.problem = _FAULT
                raise
        yield self.render(desk)

    def give_up(self, desk: Desk) -> str:
        """After `work` has failed, or has not been let into the queue."""
        if desk.task:
            desk.task, desk.problem = None, desk.problem or _QUEUE_FULL
        return self.render(desk)

    def render(self, desk: Desk) -> str:
        return markup.render(
            desk.shown.recipe.edit.TAB,
            desk=desk,
            cover=self.cover,
            examples={path: address(path) if path.exists() else None for path in self.examples},
            editors=self._editors(desk),
            pipeline=self.workshop.zip_if_loaded(),
            lasting=self.store.lasting,
        )

    def _editors(self, desk: Desk) -> list[str]:
        bundled = pipeline.editors if (pipeline := self.workshop.zip_if_loaded()) else {}
        return list({**bundled, **desk.editors})
