"""The command that serves the page."""

import gc
import signal
import sys
from typing import Annotated

from typer import Option

from faezip.cli.options import CheckpointsOrDomain, Editors, VisualGenerator, load_faenet, load_zip
from faezip.web.course import SECONDS
from faezip.zip.domains import DOMAINS


def serve(
    checkpoints: CheckpointsOrDomain = None,
    editor: Editors = None,
    visual_generator: VisualGenerator = None,
    teaching_seconds: Annotated[
        int, Option(min=1, help="How long a visitor may teach one attribute.")
    ] = SECONDS,
) -> None:
    """Serve the page, on $GRADIO_SERVER_PORT if that is set."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the uploads are deleted
    gc.disable()  # until the models have loaded, which saves a fifth of the start
    from faezip.web import page
    from faezip.web.workshop import Models

    def load() -> Models:
        faenet = load_faenet(None if checkpoints in DOMAINS else checkpoints)
        return faenet, load_zip(checkpoints, visual_generator, editor or ())

    page.serve(load, teaching_seconds=teaching_seconds)
