"""ClipDesk's CLIP engine. Each name is imported on first use, so importing this is quick."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clipcore.checkpoints.catalogue import list_models as list_models
    from clipcore.errors import ClipError as ClipError
    from clipcore.inputs.files import Unreadable as Unreadable
    from clipcore.library.library import Library as Library
    from clipcore.model.clip import CLIP as CLIP
    from clipcore.model.config import CLIPConfig as CLIPConfig
    from clipcore.model.config import TowerConfig as TowerConfig
    from clipcore.organize.applying import apply as apply
    from clipcore.organize.export import export as export
    from clipcore.organize.journal import history as history
    from clipcore.organize.plan import Plan as Plan
    from clipcore.organize.sorting import plan_sort as plan_sort
    from clipcore.organize.tagging import plan_tag as plan_tag
    from clipcore.organize.trash import plan_trash as plan_trash
    from clipcore.organize.undoing import undo as undo
    from clipcore.runtime.devices import list_devices as list_devices
    from clipcore.runtime.loading import load as load
    from clipcore.runtime.model import Model as Model
    from clipcore.training.run import train as train
    from clipcore.zeroshot.classifier import Classification as Classification
    from clipcore.zeroshot.classifier import Classifier as Classifier
    from clipcore.zeroshot.definition import Label as Label
    from clipcore.zeroshot.evaluation import evaluate as evaluate
    from clipcore.zeroshot.evaluation import evaluate_captions as evaluate_captions
    from clipcore.zeroshot.evaluation import find_templates as find_templates
    from clipcore.zeroshot.labels import read_labels as read_labels
    from clipcore.zeroshot.templates import Template as Template

# torch's threads read this when it loads. At the default they spin so long between layers that
# two processes, such as the window and a command, each run at a tenth of their speed.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")

_MODULE_OF = {
    "CLIP": "model.clip",
    "CLIPConfig": "model.config",
    "Classification": "zeroshot.classifier",
    "Classifier": "zeroshot.classifier",
    "ClipError": "errors",
    "Label": "zeroshot.definition",
    "Library": "library.library",
    "Model": "runtime.model",
    "Template": "zeroshot.templates",
    "TowerConfig": "model.config",
    "Unreadable": "inputs.files",
    "evaluate": "zeroshot.evaluation",
    "evaluate_captions": "zeroshot.evaluation",
    "find_templates": "zeroshot.evaluation",
    "list_devices": "runtime.devices",
    "list_models": "checkpoints.catalogue",
    "load": "runtime.loading",
    "export": "organize.export",
    "history": "organize.journal",
    "apply": "organize.applying",
    "undo": "organize.undoing",
    "Plan": "organize.plan",
    "plan_sort": "organize.sorting",
    "plan_tag": "organize.tagging",
    "plan_trash": "organize.trash",
    "read_labels": "zeroshot.labels",
    "train": "training.run",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'clipcore' has no attribute {name!r}")
    return getattr(import_module(f"clipcore.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
