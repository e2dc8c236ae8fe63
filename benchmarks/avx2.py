"""Measure as on a processor that has AVX2 and nothing newer."""

import os
import sys

_SETTINGS = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "OPENCV_CPU_DISABLE": "AVX512-SKX",
}


def hide_newer_instructions() -> None:
    """This starts the command again, since the libraries read their settings as they load."""
    if not _SETTINGS.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, os.environ | _SETTINGS)
