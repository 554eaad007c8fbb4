"""Which files make up a checkpoint."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clipcore.errors import CheckpointError, describe

TOKENIZERS = ("tokenizer.json", "tokenizer.model", "spiece.model", "vocab.json")
TOKENIZER_FILES = (*TOKENIZERS, "merges.txt", "tokenizer_config.json", "special_tokens_map.json")


@dataclass(frozen=True)
class Layout:
    """One library's file names, each kind in order of preference."""

    config: str
    weights: tuple[str, ...]  # An index lists the shards.
    preprocessing: tuple[str, ...]

    def missing(self, present: Collection[str]) -> list[str]:
        parts = ((self.config,), self.weights, self.preprocessing, TOKENIZERS)
        return [choices[0] for choices in parts if not first_of(choices, present)]


HUGGING_FACE = Layout(
    "config.json",
    (
        "model.safetensors",
        "model.safetensors.index.json",
        "pytorch_model.bin",
        "pytorch_model.bin.index.json",
    ),
    ("preprocessor_config.json", "processor_config.json"),
)
OPEN_CLIP = Layout(
    "open_clip_config.json",
    (
        "open_clip_model.safetensors",
        "open_clip_pytorch_model.safetensors",
        "open_clip_pytorch_model.bin",
        "open_clip_pytorch_model.pth",
        "model.safetensors",
        "pytorch_model.bin",
    ),
    ("open_clip_config.json",),
)


def layout_of(present: Collection[str]) -> Layout:
    """Some repositories hold both layouts, or open_clip's beside a config.json for timm."""
    if OPEN_CLIP.config in present and HUGGING_FACE.missing(present):
        return OPEN_CLIP
    return HUGGING_FACE


def first_of(wanted: Collection[str], present: Collection[str]) -> str | None:
    return next((name for name in wanted if name in present), None)


def names_in(folder: Path) -> set[str]:
    return {path.name for path in folder.glob("*") if path.is_file()}


def read_json(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise CheckpointError(f"{path} can't be read: {describe(error)}.") from error
    if not isinstance(value, dict):
        raise CheckpointError(f"{path} does not hold a JSON object.")
    return value


def shards_of(weights: Path) -> list[Path]:
    """The files that hold the tensors: those that an index lists, or else the file itself."""
    if weights.suffix != ".json":
        return [weights]
    names = sorted(
        {str(name) for name in dict(read_json(weights).get("weight_map") or {}).values()}
    )
    if not names or any(Path(name).name != name for name in names):
        raise CheckpointError(f"{weights} does not list shards in its own folder.")
    return [weights.with_name(name) for name in names]


def refuse_incomplete(model: str | Path, present: Collection[str]) -> None:
    if not (missing := layout_of(present).missing(present)):
        return
    advice = "A model needs config, weights and tokenizer, as transformers or open_clip saves them."
    if missing[0] in TOKENIZERS:
        advice = "Add the tokenizer files of the model that it was made from."
    elif any(name.startswith("ViT-") and name.endswith(".pt") for name in present):
        advice = (
            "OpenAI's .pt files are programs, which ClipDesk never runs. Use the same model's "
            "Hugging Face copy, such as openai/clip-vit-base-patch32."
        )
    raise CheckpointError(f"{model} has no {missing[0]}. {advice}")


def weight_files(folder: Path) -> list[Path]:
    """The files that hold a checkpoint's tensors. Raises unless the checkpoint is whole."""
    present = names_in(folder)
    refuse_incomplete(folder, present)
    files = shards_of(folder / str(first_of(layout_of(present).weights, present)))
    for file in files:
        if file.name not in present:
            raise CheckpointError(f"The shard {file} is missing. Copy or download the model again.")
    return files
