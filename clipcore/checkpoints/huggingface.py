"""Reads Hugging Face config files into our own values."""

import hashlib
import json
from pathlib import Path
from typing import Any

from clipcore.checkpoints import layout
from clipcore.errors import CheckpointError, describe
from clipcore.model.config import Activation, CLIPConfig, TowerConfig
from clipcore.model.preprocessing import Preprocessing

ACTIVATIONS: dict[str, Activation] = {
    "gelu": "gelu",
    "gelu_pytorch_tanh": "gelu_tanh",
    "gelu_new": "gelu_tanh",
    "quick_gelu": "quick_gelu",
}

# A model that ClipDesk trained has this key in its config, with the version of its format.
FORMAT_KEY, FORMAT_VERSION = "clipdesk_format", 1
# The reference design has CLIP's files and tensor names. transformers has no class for it.
REFERENCE = "clipdesk"
VOCABULARY_KEY, MATCH_KEY = "vocabulary_sha256", "match_cosine"
CLIP_MEAN = (0.48145466, 0.4578275, 0.40821073)
CLIP_STD = (0.26862954, 0.26130258, 0.27577711)

# A config file lists only what differs from the defaults in transformers, which are these.
_BASE = {
    "hidden_size": 768,
    "intermediate_size": 3072,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "image_size": 224,
}
_CLIP = _BASE | {"hidden_act": "quick_gelu", "layer_norm_eps": 1e-5}
_SIGLIP = _BASE | {"hidden_act": "gelu_pytorch_tanh", "layer_norm_eps": 1e-6}
_DEFAULTS: dict[str, dict[str, dict[str, Any]]] = {
    "clip": {
        "vision": _CLIP | {"patch_size": 32},
        "text": _CLIP
        | {"hidden_size": 512, "intermediate_size": 2048, "num_attention_heads": 8}
        | {"vocab_size": 49408, "max_position_embeddings": 77, "eos_token_id": 49407},
        "pixels": {"do_center_crop": True, "image_mean": CLIP_MEAN, "image_std": CLIP_STD},
    },
    "siglip": {
        "vision": _SIGLIP | {"patch_size": 16},
        "text": _SIGLIP | {"vocab_size": 32000, "max_position_embeddings": 64},
        "pixels": {"do_center_crop": False, "image_mean": 0.5, "image_std": 0.5},
    },
}
_DEFAULTS[REFERENCE] = _DEFAULTS["clip"]
# Old CLIP configs name this id by mistake. It stands for "the highest id in the text".
LEGACY_END_TOKEN = 2


def read_config(path: Path) -> CLIPConfig:
    raw = layout.read_json(path)
    if raw.get(FORMAT_KEY, FORMAT_VERSION) != FORMAT_VERSION:
        raise CheckpointError(f"{path} is from a newer ClipDesk. Update ClipDesk to use it.")
    family = str(raw.get("model_type"))
    if family not in _DEFAULTS:
        kind = "a variable-resolution (NaFlex) model" if family == "siglip2" else f"a {family!r}"
        raise CheckpointError(
            f"{path} describes {kind if 'model_type' in raw else 'no model_type'}, which is not "
            "supported. Choose a CLIP model, or a fixed-resolution SigLIP or SigLIP 2."
        )
    try:
        return _config(raw, family)
    except (ValueError, TypeError) as error:
        raise CheckpointError(f"{path} can't be used: {describe(error)}.") from error


def _config(raw: dict[str, Any], family: str) -> CLIPConfig:
    vision, text = (
        _DEFAULTS[family][side]
        | (raw.get(f"{side}_config_dict") or raw.get(f"{side}_config") or {})
        for side in ("vision", "text")
    )
    shared: dict[str, Any] = {
        "dropout": 0.0,
        "image": _tower(vision, family),
        "image_size": int(vision["image_size"]),
        "patch_size": int(vision["patch_size"]),
        "text": _tower(text, family),
        "vocab_size": int(text["vocab_size"]),
        "max_text_len": int(text["max_position_embeddings"]),
    }
    if family == "siglip":
        return CLIPConfig(
            embed_dim=int(vision["hidden_size"]),
            loss="sigmoid",
            patch_bias=True,
            image_readout="attention_pool",
            causal=False,
            text_projection_bias=True,
            **shared,
        )
    if family == REFERENCE:
        return CLIPConfig(
            embed_dim=int(raw.get("projection_dim", 512)), end_token=text["eos_token_id"], **shared
        )
    legacy = text["eos_token_id"] == LEGACY_END_TOKEN
    return CLIPConfig(
        embed_dim=int(raw.get("projection_dim", 512)),
        norm_before_blocks=True,
        text_readout="highest_token" if legacy else "end_token",
        end_token=None if legacy else int(text["eos_token_id"]),
        **shared,
    )


def _tower(raw: dict[str, Any], family: str) -> TowerConfig:
    if raw["hidden_act"] not in ACTIVATIONS:
        raise ValueError(f"the activation {raw['hidden_act']!r} is not supported")
    return TowerConfig(
        width=int(raw["hidden_size"]),
        heads=int(raw["num_attention_heads"]),
        layers=int(raw["num_hidden_layers"]),
        feed_forward=int(raw["intermediate_size"]),
        activation=ACTIVATIONS[raw["hidden_act"]],
        norm="reference" if family == REFERENCE else "standard",
        norm_eps=float(raw["layer_norm_eps"]),
    )


def vocabulary_digest(folder: Path) -> str:
    vocabulary = layout.read_json(folder / layout.TOKENIZERS[0]).get("model")
    return hashlib.sha256(json.dumps(vocabulary, sort_keys=True).encode()).hexdigest()


def check_vocabulary(folder: Path) -> None:
    """Two tokenizers that were learned from different captions can have the same size."""
    wanted = layout.read_json(folder / layout.HUGGING_FACE.config).get(VOCABULARY_KEY)
    if wanted and wanted != vocabulary_digest(folder):
        raise CheckpointError(
            f"The tokenizer in {folder} belongs to another model: it is not the one that this "
            "one was trained with. Use the model's own."
        )


def read_match_cosine(folder: Path) -> float | None:
    value = layout.read_json(folder / layout.HUGGING_FACE.config).get(MATCH_KEY)
    return float(value) if isinstance(value, int | float) else None


def read_preprocessing(folder: Path, config: CLIPConfig) -> Preprocessing:
    path = folder / str(layout.first_of(layout.HUGGING_FACE.preprocessing, layout.names_in(folder)))
    raw = layout.read_json(path)
    try:
        return _preprocessing(raw.get("image_processor", raw), config)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise CheckpointError(f"{path} can't be used: {describe(error)}.") from error


def _preprocessing(raw: dict[str, Any], config: CLIPConfig) -> Preprocessing:
    family: Any = "siglip" if config.loss == "sigmoid" else "clip"
    raw = _DEFAULTS[family]["pixels"] | {k: v for k, v in raw.items() if v is not None}
    size = raw.get("size", config.image_size)
    resize: int | tuple[int, int]
    if isinstance(size, int):
        resize = size if raw["do_center_crop"] else (size, size)
    else:
        resize = size.get("shortest_edge") or (size["width"], size["height"])
    result = raw.get("crop_size", config.image_size) if raw["do_center_crop"] else resize
    sides = set(result.values()) if isinstance(result, dict) else set(_repeat(result, 2))
    if sides != {config.image_size}:
        raise ValueError(
            f"it makes images of {max(sides):g} pixels, and the model reads {config.image_size}"
        )
    if min(_repeat(resize, 2)) < config.image_size:
        raise ValueError("it crops to more than it resizes to")
    unit = 1 / raw.get("rescale_factor", 1 / 255) if raw.get("do_rescale", True) else 1
    mean, std = (raw["image_mean"], raw["image_std"]) if raw.get("do_normalize", True) else (0, 1)
    return Preprocessing(
        size=config.image_size,
        resize=resize,
        resample=int(raw.get("resample", 3)),
        mean=tuple(unit * value for value in _repeat(mean, 3)),
        std=tuple(unit * value for value in _repeat(std, 3)),
        text_cleaning=family,
    )


def _repeat(value: Any, times: int) -> tuple[float, ...]:
    return (value,) * times if isinstance(value, int | float) else tuple(value)
