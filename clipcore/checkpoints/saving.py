"""Writes a network as a checkpoint in Hugging Face's layout."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor

from clipcore.atomic import replacing, write_whole
from clipcore.checkpoints import huggingface, layout, names
from clipcore.model.clip import CLIP
from clipcore.model.config import CLIPConfig, TowerConfig
from clipcore.model.preprocessing import Preprocessing


def write_json(path: Path, value: dict[str, Any]) -> None:
    write_whole(path, f"{json.dumps(value, indent=2)}\n".encode())


def save_model(
    folder: Path,
    network: CLIP,
    steps: Preprocessing,
    tokenizer_folder: Path,
    match_cosine: float | None,
) -> None:
    """The config comes last, so a folder that has one has everything."""
    files, config = layout.HUGGING_FACE, network.config
    folder.mkdir(exist_ok=True)
    (folder / files.config).unlink(missing_ok=True)
    for name in layout.names_in(tokenizer_folder).intersection(layout.TOKENIZER_FILES):
        write_whole(folder / name, (tokenizer_folder / name).read_bytes())
    with replacing(folder / files.weights[0]) as part:
        save_file(_tensors(network), part, {"format": "pt"})
    write_json(folder / files.preprocessing[0], _preprocessor(steps, config))
    values = _config(config)
    if match_cosine is not None:
        values[huggingface.MATCH_KEY] = match_cosine
    if values["model_type"] == huggingface.REFERENCE:
        values[huggingface.VOCABULARY_KEY] = huggingface.vocabulary_digest(folder)
    write_json(folder / files.config, values)


def _tensors(network: CLIP) -> dict[str, Tensor]:
    parts: dict[str, list[Tensor]] = defaultdict(list)
    for ours, tensor in network.state_dict().items():
        source = names.in_hugging_face(ours, tuple(tensor.shape), network.config)
        if len(source.names) > 1:
            for name, chunk in zip(source.names, tensor.chunk(len(source.names)), strict=True):
                parts[name].append(chunk.clone())
        else:
            parts[source.names[0]].append(tensor if source.rows else tensor.reshape(source.shape))
    stored = {name: torch.cat(some) if len(some) > 1 else some[0] for name, some in parts.items()}
    if network.logit_bias is not None:
        stored |= {name: stored[name].reshape(1) for name in ("logit_scale", "logit_bias")}
    return {name: tensor.cpu() for name, tensor in stored.items()}


def _config(config: CLIPConfig) -> dict[str, Any]:
    sizes = {"image_size": config.image_size, "patch_size": config.patch_size}
    text: dict[str, Any] = {
        "vocab_size": config.vocab_size,
        "max_position_embeddings": config.max_text_len,
        "bos_token_id": None,
        "eos_token_id": config.end_token,
    }
    family: dict[str, Any] = {"projection_dim": config.embed_dim}
    if config.loss == "sigmoid":
        family = {"model_type": "siglip", "architectures": ["SiglipModel"]}
        text["projection_size"] = config.embed_dim
    elif config.image.norm == "reference":
        family["model_type"] = huggingface.REFERENCE
    else:
        family |= {"model_type": "clip", "architectures": ["CLIPModel"]}
        if config.text_readout == "highest_token":
            text["eos_token_id"] = huggingface.LEGACY_END_TOKEN
    return {
        huggingface.FORMAT_KEY: huggingface.FORMAT_VERSION,
        **family,
        "dtype": "float32",
        "vision_config": _tower(config.image) | sizes,
        "text_config": _tower(config.text) | text,
    }


def _tower(tower: TowerConfig) -> dict[str, Any]:
    activations = huggingface.ACTIVATIONS.items()
    return {
        "hidden_size": tower.width,
        "num_attention_heads": tower.heads,
        "num_hidden_layers": tower.layers,
        "intermediate_size": tower.feed_forward,
        "hidden_act": next(theirs for theirs, ours in activations if ours == tower.activation),
        "layer_norm_eps": tower.norm_eps,
    }


def _preprocessor(steps: Preprocessing, config: CLIPConfig) -> dict[str, Any]:
    family = "Siglip" if config.loss == "sigmoid" else "CLIP"
    return {
        "image_processor_type": f"{family}ImageProcessor",
        "size": {"shortest_edge": steps.resize}
        if isinstance(steps.resize, int)
        else dict(zip(("width", "height"), steps.resize, strict=True)),
        "do_center_crop": steps.resize != (steps.size, steps.size),
        "crop_size": {"width": steps.size, "height": steps.size},
        "resample": steps.resample,
        "image_mean": [value / 255 for value in steps.mean],
        "image_std": [value / 255 for value in steps.std],
    }
