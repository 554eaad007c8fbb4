"""A network, cut into a fixed front that runs once and a rest that learns."""

from contextlib import AbstractContextManager

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from clipcore.model.clip import CLIP
from clipcore.model.preprocessing import Preprocessing
from clipcore.runtime import packed

_MOST_ZOOM = 0.15
_MOST_SHIFT = 0.1  # Of the image's side.


def mixed_precision(device: str) -> torch.dtype:
    """The type for matrix products. Weights, their updates and the loss stay in float32."""
    if device == "cpu":
        return torch.bfloat16 if packed.has_bf16() else torch.float32
    if device.startswith("cuda") and torch.cuda.get_device_capability(device) < (8, 0):
        return torch.float16
    return torch.float16 if device == "mps" else torch.bfloat16


class Learner:
    """Everything learns, from pixels that are shifted and zoomed afresh each time."""

    def __init__(self, network: CLIP, steps: Preprocessing, dtype: torch.dtype) -> None:
        self.network, self.dtype = network, dtype
        self.device = network.logit_scale.device
        self._mean = torch.tensor(steps.mean, device=self.device)
        self._std = torch.tensor(steps.std, device=self.device)

    def weights(self) -> dict[str, nn.Parameter]:
        """Those that learn."""
        return {name: w for name, w in self.network.named_parameters() if w.requires_grad}

    def image_front(self, pixels: Tensor) -> Tensor:
        """What to keep of (images, size, size, 3) bytes."""
        return pixels

    def text_front(self, tokens: Tensor) -> Tensor:
        """What to keep of (texts, tokens) ids."""
        return tokens

    def image_vectors(self, fronts: Tensor) -> Tensor:
        images = self._normalised(fronts)
        images = _shifted_and_zoomed(images) if self.network.training else images
        with self._mixed():
            return self.network.encode_image(images)

    def text_vectors(self, fronts: Tensor, tokens: Tensor) -> Tensor:
        with self._mixed():
            return self.network.encode_text(fronts[:, : self._length(tokens)])

    def _normalised(self, pixels: Tensor) -> Tensor:
        return ((pixels.to(self.device) - self._mean) / self._std).permute(0, 3, 1, 2)

    def _length(self, tokens: Tensor) -> int:
        if self.network.config.needs_padding:
            return tokens.shape[1]
        return int(self.network.text.readout_positions(tokens).max()) + 1

    def _mixed(self) -> AbstractContextManager[None]:
        return torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32)


class LastBlocksLearner(Learner):
    """The last `blocks` of each tower learn, with what follows them."""

    def __init__(
        self, network: CLIP, steps: Preprocessing, dtype: torch.dtype, blocks: int
    ) -> None:
        super().__init__(network, steps, dtype)
        self._image_cut = max(0, len(network.image.blocks) - blocks)
        self._text_cut = max(0, len(network.text.blocks) - blocks)
        # What is kept may outgrow float16, whose range is narrow.
        self._kept = torch.bfloat16 if dtype == torch.bfloat16 else torch.float32
        network.requires_grad_(False)
        for tower, cut in ((network.image, self._image_cut), (network.text, self._text_cut)):
            for part in (tower.blocks[cut:], tower.last_norm, tower.head):
                part.requires_grad_(True)
        for weight in network.parameters(recurse=False):
            weight.requires_grad_(True)

    def image_front(self, pixels: Tensor) -> Tensor:
        x = self.network.image.embed(self._normalised(pixels))
        with self._mixed():
            return self.network.image.blocks[: self._image_cut](x).to(self._kept)

    def text_front(self, tokens: Tensor) -> Tensor:
        x = self.network.text.embed(tokens)
        with self._mixed():
            return self.network.text.blocks[: self._text_cut](x).to(self._kept)

    def image_vectors(self, fronts: Tensor) -> Tensor:
        with self._mixed():
            x = self.network.image.finish(fronts.to(self.device).float(), self._image_cut)
        return F.normalize(x.float(), dim=-1)

    def text_vectors(self, fronts: Tensor, tokens: Tensor) -> Tensor:
        length = self._length(tokens)
        x = fronts[:, :length].to(self.device).float()
        with self._mixed():
            x = self.network.text.finish(x, tokens[:, :length], self._text_cut)
        return F.normalize(x.float(), dim=-1)


def _shifted_and_zoomed(images: Tensor) -> Tensor:
    """Mirroring or recolouring would make captions such as "red, on the left" untrue."""
    zoom, right, down = 2 * torch.rand(3, len(images)) - 1
    maps = torch.zeros(len(images), 2, 3)
    maps[:, 0, 0] = maps[:, 1, 1] = 1 + _MOST_ZOOM * zoom
    maps[:, 0, 2], maps[:, 1, 2] = 2 * _MOST_SHIFT * right, 2 * _MOST_SHIFT * down
    grid = F.affine_grid(maps.to(images.device), list(images.shape), align_corners=False)
    # Clamping repeats the edge. The padding mode that does so is not on every device.
    edge = 1 - 1 / images.shape[-1]
    return F.grid_sample(images, grid.clamp(-edge, edge), align_corners=False)
