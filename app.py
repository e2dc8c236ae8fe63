"""Serve the page. GRADIO_SERVER_PORT sets its port, and FAEZIP_CHECKPOINTS its weights."""

from faezip.cli import main

if __name__ == "__main__":
    main(["serve"])
