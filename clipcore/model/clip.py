"""The dual encoder."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from clipcore.model import losses
from clipcore.model.config import CLIPConfig
from clipcore.model.towers import ImageTower, TextTower

MAX_SCALE = 100


class CLIP(nn.Module):
    """Maps images and texts to unit vectors that are close when the two belong together."""

    def __init__(self, config: CLIPConfig) -> None:
        super().__init__()
        self.config = config
        self.image = ImageTower(config)
        self.text = TextTower(config)
        # The temperature is learned as a logarithm, which keeps it positive.
        self.logit_scale = nn.Parameter(torch.tensor(math.log(1 / 0.07)))
        self.logit_bias = nn.Parameter(torch.tensor(-10.0)) if config.loss == "sigmoid" else None

    def encode_image(self, images: Tensor) -> Tensor:
        """(batch, channels, size, size) -> (batch, embed_dim) float32 unit vectors."""
        return F.normalize(self.image(images).float(), dim=-1)

    def encode_text(self, tokens: Tensor) -> Tensor:
        """(batch, tokens) ids -> (batch, embed_dim) float32 unit vectors."""
        return F.normalize(self.text(tokens).float(), dim=-1)

    def forward(self, images: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Return the (images, texts) logits, then the loss for pairing image i with text i."""
        return self.compare(self.encode_image(images), self.encode_text(tokens))

    def compare(
        self, images: Tensor, texts: Tensor, matches: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """`forward`, from unit vectors. `matches` marks the other pairs that are also true."""
        logits = self.logit_scale.exp() * images @ texts.T
        if self.logit_bias is None:
            return logits, losses.infonce(logits, matches)
        logits = logits + self.logit_bias
        return logits, losses.sigmoid(logits, matches)

    @torch.no_grad()
    def cap_temperature(self) -> None:
        """Call after each update. InfoNCE would otherwise sharpen its logits without end."""
        if self.logit_bias is None:
            self.logit_scale.clamp_(max=math.log(MAX_SCALE))
