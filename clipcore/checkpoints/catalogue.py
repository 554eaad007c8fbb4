"""The short list of models on offer."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files

from clipcore.checkpoints import hub, owned


@dataclass(frozen=True)
class ListedModel:
    name: str
    title: str
    summary: str
    size: int  # Bytes to download.
    licence: str
    languages: str
    imagenet_top1: float  # As published.
    downloaded: bool


@dataclass(frozen=True)
class StoredModel:
    name: str
    size: int
    deletable: bool


def list_models() -> list[ListedModel]:
    listed = tomllib.loads(files("clipcore.resources").joinpath("models.toml").read_text("utf-8"))
    return [
        ListedModel(**model, downloaded=hub.find(model["name"]) is not None)
        for model in listed["model"]
    ]


def stored_models() -> list[StoredModel]:
    """What ClipDesk downloaded, and listed models that another program put in the cache."""
    ours = owned.names()
    others = [model.name for model in list_models() if model.downloaded and model.name not in ours]
    return [StoredModel(name, owned.size_on_disk(name), name in ours) for name in ours + others]
