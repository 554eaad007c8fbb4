"""The values that tell one model from another. The defaults are the reference design."""

from dataclasses import dataclass
from typing import Literal

Activation = Literal["gelu", "gelu_tanh", "quick_gelu"]


@dataclass(frozen=True)
class TowerConfig:
    """One stack of transformer blocks."""

    width: int = 64
    heads: int = 8
    layers: int = 2
    feed_forward: int = 256
    activation: Activation = "gelu"
    # "reference" divides by (unbiased std + eps); "standard" by sqrt(biased variance + eps).
    norm: Literal["reference", "standard"] = "reference"
    norm_eps: float = 1e-7

    def __post_init__(self) -> None:
        if self.heads < 1 or self.width % self.heads:
            raise ValueError(f"a width of {self.width} does not split into {self.heads} heads")


@dataclass(frozen=True)
class CLIPConfig:
    """Two towers that project into one space of `embed_dim` dimensions."""

    embed_dim: int = 32
    dropout: float = 0.1
    loss: Literal["infonce", "sigmoid"] = "infonce"

    image: TowerConfig = TowerConfig()
    image_size: int = 32
    patch_size: int = 8
    channels: int = 3
    patch_bias: bool = False
    norm_before_blocks: bool = False
    image_readout: Literal["class_token", "attention_pool"] = "class_token"

    text: TowerConfig = TowerConfig()
    vocab_size: int = 1000
    max_text_len: int = 16
    causal: bool = True
    text_readout: Literal["last", "end_token", "highest_token"] = "last"
    end_token: int | None = None
    text_projection_bias: bool = False

    @property
    def num_patches(self) -> int:
        return (self.image_size // self.patch_size) ** 2

    @property
    def needs_padding(self) -> bool:
        """Whether tokens after the end of a text change its vector."""
        return self.text_readout == "last" or not self.causal
