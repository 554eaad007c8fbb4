"""Finds GPUs without asking torch, which sees only those that it was built for.

`packaging/bootstrap.py` runs this file before anything is installed, so it imports only the
standard library.
"""

import contextlib
import platform
import subprocess
import sys
from pathlib import Path

_PCI_VENDORS = {"0x10de": "NVIDIA", "0x1002": "AMD", "0x8086": "Intel"}


def torch_build() -> tuple[str, str] | None:
    """The maker of this machine's GPU and the torch build for it. None without a usable GPU."""
    if sys.platform == "darwin":
        return ("Apple", "") if platform.machine() == "arm64" else None
    query = "--query-gpu=driver_version,compute_cap"
    if cards := _output("nvidia-smi", query, "--format=csv,noheader"):
        with contextlib.suppress(ValueError):
            driver, capability = cards.splitlines()[0].split(",")
            # CUDA 13 needs driver 580, and dropped the cards before Turing.
            recent = int(driver.split(".")[0]) >= 580 and float(capability) >= 7.5
            return "NVIDIA", "cu130" if recent else "cu126"
    makers = _makers()
    if "NVIDIA" in makers:
        return "NVIDIA", "cu126"
    if "AMD" in makers:
        return "AMD", "rocm7.2"
    return ("Intel", "xpu") if "Intel" in makers else None


def _makers() -> set[str]:
    """Makers of cards that torch may support, which leaves out most built-in graphics."""
    if sys.platform == "win32":
        names = _output(
            "powershell", "-NoProfile", "-Command", "(Get-CimInstance Win32_VideoController).Name"
        )
        return {maker for maker, word in (("NVIDIA", "NVIDIA"), ("Intel", "Arc")) if word in names}
    makers = set()
    for card in Path("/sys/class/drm").glob("card?/device"):
        with contextlib.suppress(OSError, KeyError, ValueError):
            maker = _PCI_VENDORS[(card / "vendor").read_text().strip()]
            if maker == "AMD" and int((card / "mem_info_vram_total").read_text()) <= 4 * 2**30:
                continue
            # Intel's built-in graphics always sit at this address.
            if maker != "Intel" or not card.resolve().name.endswith("00:02.0"):
                makers.add(maker)
    return makers


def _output(*command: str) -> str:
    try:
        return subprocess.check_output(
            command,
            text=True,
            errors="replace",
            timeout=15,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).strip()
    except (OSError, subprocess.SubprocessError):
        return ""
