"""Writes random-weight checkpoints with transformers, which then serves as their oracle."""

import json
import re
import shutil

import torch
import transformers
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

from clipcore.checkpoints import names

WORDS = ["a photo of a cat dog bird rocket coffee cup the black and white"]


def tower(width, heads, layers, feed_forward, **more):
    return {
        "hidden_size": width,
        "num_attention_heads": heads,
        "num_hidden_layers": layers,
        "intermediate_size": feed_forward,
        **more,
    }


def write_clip(folder, *, activation="quick_gelu", legacy_end=False, seed=0, **save):
    """Every dimension differs from the others, so that a missing transpose can't pass."""
    tokenizer = _clip_tokenizer()
    config = transformers.CLIPConfig(
        text_config=tower(40, 5, 3, 56, hidden_act=activation)
        | {"vocab_size": len(tokenizer), "max_position_embeddings": 21}
        | {"bos_token_id": tokenizer.bos_token_id}
        | {"eos_token_id": 2 if legacy_end else tokenizer.eos_token_id},
        vision_config=tower(48, 4, 2, 72, hidden_act=activation, image_size=42, patch_size=7),
        projection_dim=24,
    )
    oracle = _scrambled(transformers.CLIPModel, config, seed)
    oracle.save_pretrained(folder, **save)
    tokenizer.save_pretrained(folder)
    transformers.CLIPImageProcessorPil(
        size={"shortest_edge": 42}, crop_size={"height": 42, "width": 42}
    ).save_pretrained(folder)
    return oracle


def write_siglip(folder, *, real_shape=False):
    """The small one's image is not a whole number of patches, as in the 384-pixel models."""
    text = {"bos_token_id": None, "eos_token_id": None}
    if real_shape:
        config = transformers.SiglipConfig(text_config=text | {"vocab_size": 256_000})
        torch.manual_seed(0)
        oracle = transformers.SiglipModel(config).eval().requires_grad_(False)
    else:
        config = transformers.SiglipConfig(
            text_config=tower(40, 5, 3, 56, vocab_size=300, projection_size=48, **text),
            vision_config=tower(48, 4, 2, 72, image_size=45, patch_size=7),
        )
        oracle = _scrambled(transformers.SiglipModel, config, 0)
    oracle.save_pretrained(folder)
    side = config.vision_config.image_size
    pixels = {"size": {"height": side, "width": side}, "resample": 2}
    pixels["image_processor_type"] = "SiglipImageProcessor"
    (folder / "preprocessor_config.json").write_text(json.dumps(pixels))
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    special = ["<pad>", "<eos>", "<bos>", "<unk>"]
    tokenizer.train_from_iterator(WORDS, trainers.BpeTrainer(special_tokens=special))
    tokenizer.post_processor = processors.TemplateProcessing("$A <eos>", None, [("<eos>", 1)])
    tokenizer.save(str(folder / "tokenizer.json"))
    return oracle


def write_open_clip(folder, source, *, custom_text=False):
    """The weights of `write_clip` or `write_siglip` in `source`, as open_clip stores them."""
    config = json.loads((source / "config.json").read_text())
    siglip = config["model_type"] == "siglip"
    state = _open_clip_state(load_file(source / "model.safetensors"), siglip, custom_text or siglip)
    folder.mkdir(exist_ok=True)
    save_file(state, folder / "open_clip_model.safetensors")
    for file in source.glob("tokenizer*"):
        shutil.copy(file, folder)
    text = {"width": 40, "heads": 5, "layers": 3, "mlp_ratio": 1.4}
    text["vocab_size"] = config["text_config"]["vocab_size"]
    text["context_length"] = config["text_config"]["max_position_embeddings"]
    if siglip:
        sizes = {"embed_dim": 48, "num_heads": 4, "depth": 2, "mlp_ratio": 1.5, "patch_size": 7}
        vision = {"image_size": 45, "timm_model_name": "vit_base_patch32_siglip_256"}
        vision |= {"timm_pool": "map", "timm_proj": "none"}
        vision["timm_model_kwargs"] = sizes | {"img_size": 45}
        text |= {"no_causal_mask": True, "proj_bias": True, "pool_type": "last"}
        text |= {"norm_kwargs": {"eps": 1e-6}, "act_kwargs": {"approximate": "tanh"}}
        model = {"embed_dim": 48, "init_logit_bias": -10, "custom_text": True}
        pixels = {"mean": [0.5] * 3, "std": [0.5] * 3}
        pixels |= {"interpolation": "bilinear", "resize_mode": "squash"}
    else:
        vision = {"width": 48, "head_width": 12, "layers": 2, "mlp_ratio": 1.5}
        vision |= {"image_size": 42, "patch_size": 7}
        model, pixels = {"embed_dim": 24, "custom_text": custom_text}, {}
        if config["text_config"]["hidden_act"] == "quick_gelu":
            model["quick_gelu"] = True
    model |= {"vision_cfg": vision, "text_cfg": text}
    settings = {"model_cfg": model, "preprocess_cfg": pixels}
    (folder / "open_clip_config.json").write_text(json.dumps(settings))
    return folder


_BOTH_TOWERS = {
    "embeddings.position_embedding.weight": "positional_embedding",
    "encoder.layers": "transformer.resblocks",
    "layer_norm1": "ln_1",
    "layer_norm2": "ln_2",
    "self_attn.q_proj.": "attn.in_proj_",
    "self_attn": "attn",
    "fc1": "c_fc",
    "fc2": "c_proj",
    "vision_model.embeddings.patch_embedding": "visual.conv1",
    "vision_model.embeddings": "visual",
    "vision_model.pre_layrnorm": "visual.ln_pre",
    "vision_model.post_layernorm": "visual.ln_post",
    "vision_model": "visual",
    "visual_projection.weight": "visual.proj",
    "text_projection.weight": "text.text_projection",
    "text_model.embeddings": "text",
    "text_model.final_layer_norm": "text.ln_final",
    "text_model.head": "text.text_projection",
    "text_model": "text",
}
_TIMM_TOWER = {
    "vision_model": "visual.trunk",
    "embeddings.patch_embedding": "patch_embed.proj",
    "embeddings.position_embedding.weight": "pos_embed",
    "encoder.layers": "blocks",
    "layer_norm": "norm",
    "self_attn.q_proj": "attn.qkv",
    "self_attn.out_proj": "attn.proj",
    "post_layernorm": "norm",
    "head.probe": "attn_pool.latent",
    "head.attention.in_proj_": "attn_pool.q.",
    "head.attention.out_proj": "attn_pool.proj",
    "head.layernorm": "attn_pool.norm",
    "head.mlp": "attn_pool.mlp",
}


def _open_clip_state(theirs, siglip, custom_text):
    state = {}
    for old, tensor in theirs.items():
        if re.search(r"\.[kv]_proj", old):
            continue
        if ".q_proj" in old:
            tensor = torch.cat([theirs[old.replace(".q_proj", f".{part}_proj")] for part in "qkv"])
        name, timm = old, siglip and old.startswith("vision")
        for before, after in (_TIMM_TOWER if timm else _BOTH_TOWERS).items():
            name = name.replace(before, after)
        if old.endswith("_projection.weight"):
            tensor = tensor.T
        elif old.startswith("logit_"):
            tensor = tensor.reshape(())
        elif name.endswith("pos_embed"):
            tensor = tensor[None]
        elif "attn_pool.q." in name:
            tensor, state[name.replace(".q.", ".kv.")] = tensor[:48], tensor[48:].clone()
        state[name if custom_text else name.removeprefix("text.")] = tensor.contiguous()
    return state


def gradient_errors(ours, theirs):
    """For each of our tensors, the length of its gradient's error over that of the oracle's."""
    stored = dict(theirs.named_parameters())
    for name, weight in ours.named_parameters():
        source = names.in_hugging_face(name, tuple(weight.shape), ours.config)
        parts = [torch.atleast_1d(stored[part].grad) for part in source.names]
        expected = torch.cat(parts)[source.rows or slice(None)].reshape(weight.shape)
        # A bias on the keys has no true gradient, only rounding.
        yield ((weight.grad - expected).norm() / expected.norm().clamp(min=1e-4)).item()


def _scrambled(kind, config, seed):
    """Biases start at 0 and gains at 1, where mixing two of them up would go unseen."""
    torch.manual_seed(seed)
    oracle = kind(config).eval().requires_grad_(False)
    for weights in oracle.parameters():
        weights += 0.1 * torch.randn_like(weights)
    return oracle


def _clip_tokenizer():
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    merges = [("c", "a"), ("ca", "t</w>"), ("d", "o"), ("do", "g</w>"), ("o", "f</w>"), ("p", "h")]
    pieces = [*letters, *(f"{letter}</w>" for letter in letters), *map("".join, merges)]
    pieces += ["<|startoftext|>", "<|endoftext|>"]
    return transformers.CLIPTokenizer({piece: i for i, piece in enumerate(pieces)}, merges)
