"""Build the page and serve it."""

from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware

from faezip import FaeNetPipeline, ZipPipeline
from faezip.photo.files import MAX_BYTES
from faezip.web.api import add_endpoints
from faezip.web.course import SECONDS
from faezip.web.faenet_tab import FaeNetTab
from faezip.web.uploads_only import UploadsOnly
from faezip.web.zip_tab import ZipTab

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
.bar { margin-top: 8px; border-radius: 4px; background: var(--border-color-primary); }
.bar div { height: 8px; border-radius: 4px; background: var(--color-accent); }
.note p { opacity: 0.75; font-size: var(--text-sm); }
"""


def serve(
    pipeline: FaeNetPipeline,
    zip_pipeline: ZipPipeline | None = None,
    *,
    block: bool = True,
    teaching_seconds: float = SECONDS,
) -> gr.Blocks:
    """Serve the page until interrupted or, if not `block`, until the returned page is closed."""
    zip_pipeline = zip_pipeline or ZipPipeline.from_pretrained()
    portraits = sorted(EXAMPLES.glob("faces/*.jpg")) if zip_pipeline.domain.faces else []
    with gr.Blocks(
        title="faezip", analytics_enabled=False, delete_cache=(SWEEP_SECONDS, KEEP_SECONDS)
    ) as page:
        gr.Markdown(
            "# faezip\nChange one thing about a garment or a face, and keep the rest of the photo."
        )
        with gr.Tab("FAE-Net"):
            FaeNetTab(pipeline, sorted(EXAMPLES.glob("*.jpg")))
        with gr.Tab("ZIP"):
            page.unload(ZipTab(zip_pipeline, portraits, teaching_seconds).teaching.stop)
        add_endpoints(pipeline, zip_pipeline)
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
