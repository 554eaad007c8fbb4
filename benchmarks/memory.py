"""How much memory a process holds."""

import contextlib

import psutil


def resident_bytes(pid):
    """Together with its children. Zero once it has ended."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for process in (parent := psutil.Process(pid), *parent.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                total += process.memory_info().rss
    return total
