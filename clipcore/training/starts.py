"""The model that a run starts from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import tokenizers
import torch
from tokenizers import decoders, models, normalizers, pre_tokenizers, trainers
from torch import nn

from clipcore.checkpoints.checkpoint import Checkpoint
from clipcore.checkpoints.saving import write_json
from clipcore.inputs.cleaning import clean
from clipcore.inputs.tokenizer import CLIP_END, CLIP_START, Tokenizer, mark_start_and_end
from clipcore.model.clip import CLIP
from clipcore.model.preprocessing import Preprocessing
from clipcore.training.presets import FINE_TUNING, Defaults, Preset


@dataclass(frozen=True)
class Start:
    network: CLIP
    preprocessing: Preprocessing
    tokenizer_folder: Path
    defaults: Defaults
    narrow: bool  # It knows only the captions that it was trained on here.

    def tokenizer(self) -> Tokenizer:
        return Tokenizer(
            self.tokenizer_folder, self.network.config, self.preprocessing.text_cleaning
        )


def pretrained(folder: Path, device: str) -> Start:
    checkpoint = Checkpoint(folder)
    narrow = checkpoint.match_cosine is not None
    return Start(checkpoint.network(device), checkpoint.preprocessing, folder, FINE_TUNING, narrow)


def untrained(preset: Preset, texts: Iterable[str], folder: Path, device: str) -> Start:
    """Random weights, with a tokenizer that is learned from `texts` and kept in `folder`."""
    tokenizer = _learn_tokenizer(preset, texts, folder)
    config = replace(
        preset.config,
        vocab_size=tokenizer.get_vocab_size(),
        end_token=tokenizer.token_to_id(CLIP_END),
    )
    network = CLIP(config)
    _initialise(network)
    return Start(network.to(device), preset.preprocessing, folder, preset.defaults, narrow=True)


def _learn_tokenizer(preset: Preset, texts: Iterable[str], folder: Path) -> tokenizers.Tokenizer:
    """Byte pairs, so that any text in any script has tokens."""
    tokenizer = tokenizers.Tokenizer(models.BPE())
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=preset.config.vocab_size,
        special_tokens=[CLIP_START, CLIP_END],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    cleaning = preset.preprocessing.text_cleaning
    tokenizer.train_from_iterator((clean(text, cleaning) for text in texts), trainer)
    mark_start_and_end(tokenizer)
    (folder / "tokenizer.json").write_text(tokenizer.to_str(), "utf-8")
    for_transformers = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_max_length": preset.config.max_text_len,
        "bos_token": CLIP_START,
        "eos_token": CLIP_END,
        "pad_token": CLIP_END,
    }
    write_json(folder / "tokenizer_config.json", for_transformers)
    return tokenizer


@torch.no_grad()
def _initialise(network: CLIP) -> None:
    # Random biases would drown the small token vectors, and make all texts alike.
    for layer in network.modules():
        if isinstance(layer, nn.Linear) and layer.bias is not None:
            layer.bias.zero_()
    # Colour is learned at once and shape slowly, so the patch filters start as nearly grey edges.
    filters = network.image.patches.weight.unflatten(1, (network.config.channels, -1))
    filters -= filters.mean(dim=2, keepdim=True)
    filters.copy_(1.5 * filters.mean(dim=1, keepdim=True) + 0.3 * filters)
