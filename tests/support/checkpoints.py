"""Writes random-weight checkpoints with transformers, which then serves as their oracle."""

import json

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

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
