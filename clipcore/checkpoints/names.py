"""Where each of our tensors is stored in a checkpoint."""

import re
from dataclasses import dataclass

from clipcore.model.config import CLIPConfig


@dataclass(frozen=True)
class Source:
    """Stored tensors of one `shape`. Their `rows`, joined and reshaped, make one of ours."""

    names: tuple[str, ...]
    shape: tuple[int, ...]
    rows: slice | None = None
    transposed: bool = False


# Applied in order, each to the result of those before.
_HUGGING_FACE = (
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
_OPEN_CLIP = (
    (r"^image\.head\.weight", "visual.proj"),
    (r"^image\.patches", "visual.conv1"),
    (r"^image\.class_token", "visual.class_embedding"),
    (r"^image\.first_norm", "visual.ln_pre"),
    (r"^image\.last_norm", "visual.ln_post"),
    (r"^image\.", "visual."),
    (r"^text\.tokens", "text.token_embedding"),
    (r"^text\.last_norm", "text.ln_final"),
    (r"^text\.head", "text.text_projection"),
    (r"\.positions", ".positional_embedding"),
    (r"\.blocks\.", ".transformer.resblocks."),
    (r"\.norm(\d)\.", r".ln_\1."),
    (r"\.attention\.qkv\.", ".attn.in_proj_"),
    (r"\.attention\.out\.", ".attn.out_proj."),
    (r"\.feed_forward\.up\.", ".mlp.c_fc."),
    (r"\.feed_forward\.down\.", ".mlp.c_proj."),
)
# open_clip's SigLIP models take their image tower from timm.
_TIMM = (
    (r"^image\.", "visual.trunk."),
    (r"\.patches\.", ".patch_embed.proj."),
    (r"\.positions", ".pos_embed"),
    (r"\.last_norm\.", ".norm."),
    (r"\.head\.", ".attn_pool."),
    (r"\.probe", ".latent"),
    (r"\.query\.", ".q."),
    (r"\.key_value\.", ".kv."),
    (r"\.attention\.", ".attn."),
    (r"\.out\.", ".proj."),
    (r"\.feed_forward\.up\.", ".mlp.fc1."),
    (r"\.feed_forward\.down\.", ".mlp.fc2."),
)


def in_hugging_face(ours: str, shape: tuple[int, ...], config: CLIPConfig) -> Source:
    name = _renamed(ours, _HUGGING_FACE)
    if "{}" in name:
        return Source(tuple(name.format(part) for part in "qkv"), (shape[0] // 3, *shape[1:]))
    if "in_proj" in name:
        width = config.image.width
        rows = slice(width) if ".query." in ours else slice(width, None)
        return Source((name,), (3 * width, *shape[1:]), rows)
    if ours == "text.head.weight" and config.loss == "infonce":
        name = "text_projection.weight"
    return Source((name,), _stored_shape(ours, shape, config))


def in_open_clip(
    ours: str, shape: tuple[int, ...], config: CLIPConfig, *, text_prefix: str
) -> Source:
    """`text_prefix` is "text." if the text tower was saved as a module of its own, or else ""."""
    timm = config.image_readout == "attention_pool" and ours.startswith("image.")
    name = re.sub(r"^text\.", text_prefix, _renamed(ours, _TIMM if timm else _OPEN_CLIP))
    if ours == "image.head.weight" or (
        ours == "text.head.weight" and not config.text_projection_bias
    ):
        return Source((name.removesuffix(".weight"),), shape[::-1], transposed=True)
    if timm and ours == "image.positions":
        shape = (1, *shape)
    return Source((name,), _stored_shape(ours, shape, config))


def is_derived(name: str) -> bool:
    """Older checkpoints also store the sequence 0, 1, 2... or the mask, which are not weights."""
    return name.endswith((".embeddings.position_ids", "attn_mask"))


def _renamed(name: str, renames: tuple[tuple[str, str], ...]) -> str:
    for pattern, replacement in renames:
        name = re.sub(pattern, replacement, name)
    return name


def _stored_shape(ours: str, shape: tuple[int, ...], config: CLIPConfig) -> tuple[int, ...]:
    if ours == "image.patches.weight":  # Stored as a convolution.
        return (shape[0], config.channels, config.patch_size, config.patch_size)
    return shape
