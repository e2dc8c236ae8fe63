"""How much memory a process holds, on Linux, and giving back what it has freed."""

import ctypes
import platform
import re
from pathlib import Path
from typing import Literal

_SLACK_GIGABYTES = 0.3
_M_TOP_PAD, _M_MMAP_THRESHOLD = -2, -3  # of malloc.h


def gigabytes(process: int | Literal["self"] = "self", *, peak: bool = True) -> float:
    """Not by getrusage, whose peak starts from that of the process's parent."""
    status = Path(f"/proc/{process}/status").read_text()
    (kibibytes,) = re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", status)
    return int(kibibytes) * 1024 / 1e9


class Trimmer:
    """Takes over from glibc when freed memory is given back. That is for the whole process.

    Left alone, glibc keeps a gigabyte of what large photos have freed, and yet gives back what the
    next small photo needs: faulting that in anew adds a fifth to its edit.
    """

    def __init__(self) -> None:
        self._glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
        self._trimmed = 0.0
        if self._glibc:
            self._glibc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)  # the most that it takes
            self._glibc.mallopt(_M_TOP_PAD, 64 * 2**20)  # a thread's whole heap

    def trim(self) -> None:
        if self._glibc and gigabytes(peak=False) > self._trimmed + _SLACK_GIGABYTES:
            self._glibc.malloc_trim(0)
            self._trimmed = gigabytes(peak=False)
