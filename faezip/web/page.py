"""Build the page and serve it."""

from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware

from faezip import FaeNetPipeline
from faezip.photo.files import MAX_BYTES
from faezip.web.api import add_endpoints
from faezip.web.faenet_tab import FaeNetTab
from faezip.web.uploads_only import UploadsOnly

EXAMPLES = Path(__file__).parents[2] / "examples"
MAX_WAITING = 20
SWEEP_SECONDS, KEEP_SECONDS = 600, 3600

_THEME = gr.themes.Default(
    primary_hue="indigo", font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]
)
_CSS = """
.gradio-container { width: 100%; max-width: 1200px !important; margin: auto; }
.gradio-container .app { padding-inline: min(3vw, 32px) !important; }
.reading { display: flex; flex-wrap: wrap; gap: 6px; }
.reading span { padding: 2px 10px; border-radius: 1em; background: var(--border-color-primary); }
.reading.refused { color: var(--error-text-color); font-weight: 600; }
"""


def serve(pipeline: FaeNetPipeline, *, block: bool = True) -> gr.Blocks:
    """Serve the page until interrupted or, if not `block`, until the returned page is closed."""
    with gr.Blocks(
        title="faezip", analytics_enabled=False, delete_cache=(SWEEP_SECONDS, KEEP_SECONDS)
    ) as page:
        gr.Markdown("# faezip\nChange one thing about a garment and keep the rest of the photo.")
        with gr.Tab("FAE-Net"):
            FaeNetTab(pipeline, sorted(EXAMPLES.glob("*.jpg")))
        add_endpoints(pipeline)
    page.queue(max_size=MAX_WAITING, api_open=False)
    page.launch(
        theme=_THEME,
        css=_CSS,
        footer_links=["api"],
        max_file_size=MAX_BYTES,
        enable_monitoring=False,
        run_history=False,
        ssr_mode=False,
        app_kwargs={"middleware": [Middleware(UploadsOnly)]},
        prevent_thread_lock=not block,
    )
    return page
