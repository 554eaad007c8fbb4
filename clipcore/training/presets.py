"""The models that can be trained from scratch, and how."""

import math
from dataclasses import dataclass

from PIL.Image import Resampling

from clipcore.checkpoints.huggingface import CLIP_MEAN, CLIP_STD
from clipcore.model.config import CLIPConfig, TowerConfig
from clipcore.model.preprocessing import Preprocessing

_FEWEST_STEPS = 60  # The first dozen only unsettle a model, however few the images are.


@dataclass(frozen=True)
class Defaults:
    """A run makes about `steps` updates, as far as the limits on its `epochs` allow."""

    batch_size: int
    learning_rate: float
    steps: int
    epochs: tuple[int, int]

    def epochs_for(self, steps_per_epoch: int) -> int:
        fewest, most = self.epochs
        fewest = max(fewest, math.ceil(_FEWEST_STEPS / steps_per_epoch))
        return max(fewest, min(most, round(self.steps / steps_per_epoch)))


@dataclass(frozen=True)
class Preset:
    config: CLIPConfig  # Its vocabulary is the most that the tokenizer may learn.
    defaults: Defaults
    # A second thread saves a tenth of a tiny step, and triples it if another program is busy.
    threads: int | None = None

    @property
    def preprocessing(self) -> Preprocessing:
        size = self.config.image_size
        mean, std = (tuple(255 * value for value in values) for values in (CLIP_MEAN, CLIP_STD))
        return Preprocessing(size, size, int(Resampling.BICUBIC), mean, std, "clip")


def _clip_tower(width: int, heads: int) -> TowerConfig:
    return TowerConfig(width, heads, 12, 4 * width, "quick_gelu", "standard", 1e-5)


PRESETS = {
    "tiny": Preset(CLIPConfig(), Defaults(64, 2e-3, steps=3000, epochs=(10, 200)), threads=1),
    "vit-b-32": Preset(
        CLIPConfig(
            embed_dim=512,
            dropout=0.0,
            image=_clip_tower(768, 12),
            image_size=224,
            patch_size=32,
            norm_before_blocks=True,
            text=_clip_tower(512, 8),
            vocab_size=49408,
            max_text_len=77,
            text_readout="end_token",
            end_token=49407,
        ),
        Defaults(64, 1e-4, steps=10_000, epochs=(10, 32)),
    ),
}
FINE_TUNING = Defaults(32, 1e-4, steps=300, epochs=(2, 8))
FINE_TUNED_BLOCKS = 2
