"""Which files make up a Hugging Face checkpoint."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from clipcore.errors import CheckpointError, describe

CONFIG = "config.json"
PREPROCESSING = ("preprocessor_config.json", "processor_config.json")
TOKENIZERS = ("tokenizer.json", "tokenizer.model", "spiece.model", "vocab.json")
TOKENIZER_EXTRAS = ("merges.txt", "tokenizer_config.json", "special_tokens_map.json")
# In order of preference. An index lists the shards.
WEIGHTS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)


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


def first_missing(present: Collection[str]) -> str | None:
    """Name a part of a checkpoint that is not among these file names."""
    for choices in ((CONFIG,), WEIGHTS, PREPROCESSING, TOKENIZERS):
        if not first_of(choices, present):
            return choices[0]
    return None


def weight_files(folder: Path) -> list[Path]:
    """The files that hold a checkpoint's tensors. Raises unless the checkpoint is whole."""
    present = names_in(folder)
    if missing := first_missing(present):
        raise CheckpointError(
            f"{folder} has no {missing}. Choose a folder that holds a whole Hugging Face "
            "checkpoint: config, weights, preprocessor config and tokenizer."
        )
    files = shards_of(folder / str(first_of(WEIGHTS, present)))
    for file in files:
        if file.name not in present:
            raise CheckpointError(f"The shard {file} is missing. Copy or download the model again.")
    return files
