"""The devices that this torch build can use."""

import contextlib
import logging
import platform
import sys
from typing import Any

import psutil
import torch

from clipcore.runtime import gpus
from clipcore.runtime.options import Device

log = logging.getLogger(__name__)


def cpu() -> Device:
    # Only recent versions of torch have this function.
    capabilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    name = capabilities.get("cpu_name") or platform.processor() or platform.machine()
    return Device("cpu", name, psutil.virtual_memory().total)


def list_devices() -> list[Device]:
    """The CPU, then each GPU."""
    devices = [cpu()]
    for kind, backend in (("cuda", torch.cuda), ("xpu", torch.xpu)):
        for index in range(backend.device_count() if backend.is_available() else 0):
            with contextlib.suppress(RuntimeError):  # A broken driver; see `unusable_gpu`.
                card = backend.get_device_properties(index)
                devices.append(Device(f"{kind}:{index}", card.name, card.total_memory))
    if torch.backends.mps.is_available():
        devices.append(Device("mps", "Apple GPU", torch.mps.recommended_max_memory()))
    return devices


def choose(wanted: str) -> Device:
    """`auto` is the GPU with the most memory. The CPU stands in for a device that isn't there."""
    if wanted == "cpu":
        return cpu()
    processor, *cards = list_devices()
    if wanted == "auto":
        return max(cards, key=lambda card: card.memory, default=processor)
    for card in cards:
        if wanted in (card.device, card.device.partition(":")[0]):
            return card
    reason = unusable_gpu() or ""
    log.warning(f"There is no usable device {wanted}, so the CPU is used. {reason}".strip())
    return processor


def unusable_gpu() -> str | None:
    """Explain a GPU that the machine has but torch can't use."""
    if len(list_devices()) > 1 or not (found := gpus.torch_build()):
        return None
    maker, build = found
    advice = f"Update the driver, and use torch's {build} build" if build else "Update macOS"
    if build and getattr(sys, "frozen", False):
        advice = "This app runs on the CPU, and ClipDesk's Python package can use the GPU"
    return (
        f"This computer has an {maker} GPU that the installed torch ({torch.__version__}) "
        f"can't use. {advice}."
    )
