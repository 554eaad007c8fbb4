"""Reads open_clip's config file into our own values."""

import re
from pathlib import Path
from typing import Any

from PIL.Image import Resampling

from clipcore.checkpoints import layout
from clipcore.checkpoints.huggingface import CLIP_MEAN, CLIP_STD
from clipcore.errors import CheckpointError, describe
from clipcore.model.config import Activation, CLIPConfig, TowerConfig
from clipcore.model.preprocessing import Preprocessing

# The defaults of CLIPVisionCfg and CLIPTextCfg in open_clip 4.3.
_VISION = {"layers": 12, "width": 768, "head_width": 64, "patch_size": 16, "image_size": 224}
_TEXT = {"layers": 12, "width": 512, "heads": 8, "context_length": 77, "vocab_size": 49408}
# Fields that make another architecture at any value but this one, which is also their default.
_FIXED_IN_BOTH = dict.fromkeys(
    ("qk_norm", "scaled_cosine_attn", "scale_heads", "scale_attn_inner", "scale_attn", "scale_fc"),
    False,
) | {"ls_init_value": None}
_FIXED_IN_VISION = _FIXED_IN_BOTH | {
    "attentional_pool": False,
    "global_average_pool": False,
    "input_patchnorm": False,
    "no_ln_pre": False,
    "pool_type": "tok",
}
_FIXED_IN_TEXT = _FIXED_IN_BOTH | {
    "hf_model_name": None,
    "text_arch": "clip",
    "embed_cls": False,
    "use_pad_mask": False,
    "proj_type": "linear",
    "norm_type": None,
}
_CLIP_TEXT = {"no_causal_mask": False, "pool_type": "argmax", "proj_bias": False}
# What a timm model's name stands for, in timm's own fields.
_TIMM_SIZES: dict[str, dict[str, float]] = {
    "base": {"embed_dim": 768, "depth": 12, "num_heads": 12},
    "large": {"embed_dim": 1024, "depth": 24, "num_heads": 16},
    "so400m": {"embed_dim": 1152, "depth": 27, "num_heads": 16, "mlp_ratio": 3.7362},
    "giantopt": {"embed_dim": 1536, "depth": 40, "num_heads": 16},
}
_TIMM_FIELDS = {"embed_dim", "depth", "num_heads", "mlp_ratio", "patch_size", "img_size"}
_TIMM_SIGLIP = re.compile(rf"vit_({'|'.join(_TIMM_SIZES)})_patch(\d+)_siglip_\d+(\..+)?")
_MALFORMED = (ValueError, TypeError, AttributeError, ZeroDivisionError)


def read_config(path: Path) -> CLIPConfig:
    raw = layout.read_json(path)
    try:
        return _config(raw.get("model_cfg", raw))
    except KeyError as error:
        raise CheckpointError(f"{path} can't be used: it has no {error}.") from error
    except _MALFORMED as error:
        raise CheckpointError(
            f"{path} can't be used: {describe(error)}. Choose a CLIP model with a vision "
            "transformer, or a fixed-resolution SigLIP or SigLIP 2."
        ) from error


def _config(raw: dict[str, Any]) -> CLIPConfig:
    if raw.keys() & {"multimodal_cfg", "genlip_cfg"}:
        raise ValueError("a captioning model such as CoCa is not supported")
    vision, text = _VISION | raw["vision_cfg"], _TEXT | raw["text_cfg"]
    if isinstance(vision["layers"], list):
        raise ValueError("a ResNet image tower is not supported")
    _require(vision, "vision_cfg", _FIXED_IN_VISION)
    _require(text, "text_cfg", _FIXED_IN_TEXT)
    shared: dict[str, Any] = {
        "embed_dim": int(raw["embed_dim"]),
        "dropout": 0.0,
        "image_size": _side(vision["image_size"]),
        "vocab_size": int(text["vocab_size"]),
        "max_text_len": int(text["context_length"]),
    }
    return (_siglip if vision.get("timm_model_name") else _clip)(raw, vision, text, shared)


def _clip(
    raw: dict[str, Any], vision: dict[str, Any], text: dict[str, Any], shared: dict[str, Any]
) -> CLIPConfig:
    _require(raw, "model_cfg", {"init_logit_bias": None})
    _require(text, "text_cfg", _CLIP_TEXT)
    vision["heads"] = vision["width"] // vision["head_width"]
    return CLIPConfig(
        image=_tower(vision, _activation(raw, vision)),
        patch_size=_side(vision["patch_size"]),
        norm_before_blocks=True,
        text=_tower(text, _activation(raw, text)),
        text_readout="highest_token",
        **shared,
    )


def _siglip(
    raw: dict[str, Any], vision: dict[str, Any], text: dict[str, Any], shared: dict[str, Any]
) -> CLIPConfig:
    if not (name := _TIMM_SIGLIP.fullmatch(vision["timm_model_name"])):
        raise ValueError(f"the image tower {vision['timm_model_name']} is not supported")
    timm = _TIMM_SIZES[name[1]] | {"patch_size": int(name[2])}
    timm |= vision.get("timm_model_kwargs") or {}
    if unknown := timm.keys() - _TIMM_FIELDS:
        raise ValueError(f"timm_model_kwargs.{min(unknown)} is not supported")
    vision = {"timm_pool": "avg", "timm_proj": "linear"} | vision
    text = _CLIP_TEXT | text
    _require(raw, "model_cfg", {"quick_gelu": False, "embed_dim": timm["embed_dim"]})
    _require(vision, "vision_cfg", {"timm_pool": "map", "timm_proj": "none"})
    _require(text, "text_cfg", {"no_causal_mask": True, "pool_type": "last", "proj_bias": True})
    image = {
        "width": timm["embed_dim"],
        "heads": timm["num_heads"],
        "layers": timm["depth"],
        "mlp_ratio": timm.get("mlp_ratio", 4),
        "norm_kwargs": {"eps": 1e-6},
    }
    # Every SigLIP was trained with tanh GELU, though open_clip runs some towers with the exact one.
    return CLIPConfig(
        loss="sigmoid",
        image=_tower(image, "gelu_tanh"),
        patch_size=_side(timm["patch_size"]),
        patch_bias=True,
        image_readout="attention_pool",
        text=_tower(text, "gelu_tanh"),
        causal=False,
        text_projection_bias=True,
        **shared,
    )


def _require(raw: dict[str, Any], section: str, values: dict[str, Any]) -> None:
    for field, value in values.items():
        if raw.get(field, value) != value:
            raise ValueError(f"{section}.{field} = {raw[field]!r} is not supported")


def _activation(model: dict[str, Any], tower: dict[str, Any]) -> Activation:
    if model.get("quick_gelu"):
        return "quick_gelu"
    return "gelu_tanh" if (tower.get("act_kwargs") or {}).get("approximate") == "tanh" else "gelu"


def _tower(raw: dict[str, Any], activation: Activation) -> TowerConfig:
    return TowerConfig(
        width=int(raw["width"]),
        heads=int(raw["heads"]),
        layers=int(raw["layers"]),
        feed_forward=int(raw["width"] * raw.get("mlp_ratio", 4)),
        activation=activation,
        norm="standard",
        norm_eps=float((raw.get("norm_kwargs") or {}).get("eps", 1e-5)),
    )


def _side(size: Any) -> int:
    height, width = size if isinstance(size, list) else (size, size)
    if height != width or height < 1:
        raise ValueError(f"the size {width} × {height} is not supported")
    return int(height)


def read_preprocessing(folder: Path, config: CLIPConfig) -> Preprocessing:
    path = folder / layout.OPEN_CLIP.config
    try:
        return _preprocessing(layout.read_json(path).get("preprocess_cfg") or {}, config)
    except _MALFORMED as error:
        raise CheckpointError(f"{path} can't be used: {describe(error)}.") from error


def _preprocessing(raw: dict[str, Any], config: CLIPConfig) -> Preprocessing:
    siglip, size = config.loss == "sigmoid", config.image_size
    # open_clip keeps SigLIP's values in a table of its own, which a bare model config lacks.
    usual = {"mean": [0.5] * 3, "std": [0.5] * 3, "resize_mode": "squash"} if siglip else {}
    given = {field: value for field, value in raw.items() if value is not None}
    raw = {"mean": CLIP_MEAN, "std": CLIP_STD} | usual | given
    squash = raw.get("resize_mode") == "squash"
    _require(raw, "preprocess_cfg", {} if squash else {"resize_mode": "shortest"})
    if len(raw["mean"]) != 3 or len(raw["std"]) != 3:
        raise ValueError("its mean and std need three numbers each")
    bilinear = raw.get("interpolation") == "bilinear"
    return Preprocessing(
        size=size,
        resize=(size, size) if squash else size,
        resample=int(Resampling.BILINEAR if bilinear else Resampling.BICUBIC),
        mean=tuple(255 * float(value) for value in raw["mean"]),
        std=tuple(255 * float(value) for value in raw["std"]),
        text_cleaning="siglip" if siglip else "clip",
    )
