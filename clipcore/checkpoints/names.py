"""Where each of our tensors is stored in a Hugging Face checkpoint."""

import re
from dataclasses import dataclass

from clipcore.model.config import CLIPConfig


@dataclass(frozen=True)
class Source:
    """Stored tensors of one `shape`. Their `rows`, joined and reshaped, make one of ours."""

    names: tuple[str, ...]
    shape: tuple[int, ...]
    rows: slice | None = None


# Applied in order, each to the result of those before.
_RENAMES = (
    (r"^image\.head\.weight", "visual_projection.weight"),
    (r"^image\.", "vision_model."),
    (r"^text\.", "text_model."),
    (r"\.blocks\.", ".encoder.layers."),
    (r"\.patches\.", ".embeddings.patch_embedding."),
    (r"\.class_token", ".embeddings.class_embedding"),
    (r"\.positions", ".embeddings.position_embedding.weight"),
    (r"\.tokens\.", ".embeddings.token_embedding."),
    (r"\.first_norm\.", ".pre_layrnorm."),  # Misspelt in the format.
    (r"vision_model\.last_norm", "vision_model.post_layernorm"),
    (r"\.last_norm\.", ".final_layer_norm."),
    (r"\.norm(\d)\.", r".layer_norm\1."),
    (r"\.attention\.out\.", ".self_attn.out_proj."),
    (r"\.attention\.qkv\.", ".self_attn.{}_proj."),
    (r"\.feed_forward\.up\.", ".mlp.fc1."),
    (r"\.feed_forward\.down\.", ".mlp.fc2."),
    (r"\.head\.(query|key_value)\.", ".head.attention.in_proj_"),
    (r"\.head\.out\.", ".head.attention.out_proj."),
    (r"\.head\.norm\.", ".head.layernorm."),
)


def source_of(ours: str, shape: tuple[int, ...], config: CLIPConfig) -> Source:
    name = ours
    for pattern, replacement in _RENAMES:
        name = re.sub(pattern, replacement, name)
    if "{}" in name:
        return Source(tuple(name.format(part) for part in "qkv"), (shape[0] // 3, *shape[1:]))
    if "in_proj" in name:
        width = config.image.width
        rows = slice(width) if ".query." in ours else slice(width, None)
        return Source((name,), (3 * width, *shape[1:]), rows)
    if ours == "image.patches.weight":
        shape = (shape[0], config.channels, config.patch_size, config.patch_size)
    elif ours == "text.head.weight" and config.loss == "infonce":
        name = "text_projection.weight"
    return Source((name,), shape)


def is_derived(name: str) -> bool:
    """Older checkpoints also store the sequence 0, 1, 2..., which is not a weight."""
    return name.endswith(".embeddings.position_ids")
