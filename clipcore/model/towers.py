"""The two encoders, which share block code but no weights."""

import torch
from torch import Tensor, nn

from clipcore.model.config import CLIPConfig, TowerConfig
from clipcore.model.layers import AttentionPool, Block, Dense, Norm, learned


def _blocks(tower: TowerConfig, causal: bool, dropout: float) -> nn.Sequential:
    return nn.Sequential(*(Block(tower, causal, dropout) for _ in range(tower.layers)))


def _from(blocks: nn.Sequential, first: int) -> nn.Module:
    return blocks[first:] if first else blocks


def _output_at(blocks: nn.Sequential, first: int, x: Tensor, positions: Tensor) -> Tensor:
    """(batch, width): what the blocks from `first` on give at one position of each row."""
    # Inference runs every block whole, since faster layers may have taken their place.
    if blocks.training and first < len(blocks) and isinstance(last := blocks[-1], Block):
        return last.at(blocks[first:-1](x), positions)
    return _from(blocks, first)(x)[torch.arange(len(x), device=x.device), positions]


class ImageTower(nn.Module):
    """A vision transformer: (batch, channels, size, size) -> (batch, embed_dim)."""

    def __init__(self, config: CLIPConfig) -> None:
        super().__init__()
        tower = config.image
        pooled = config.image_readout == "attention_pool"
        self.patch_size = config.patch_size
        self.patches = Dense(
            config.channels * config.patch_size**2, tower.width, bias=config.patch_bias
        )
        self.class_token = None if pooled else learned(tower.width)
        self.positions = learned(config.num_patches + (not pooled), tower.width)
        self.dropout = nn.Dropout(config.dropout)
        self.first_norm = Norm(tower) if config.norm_before_blocks else nn.Identity()
        self.blocks = _blocks(tower, causal=False, dropout=config.dropout)
        self.last_norm = Norm(tower)
        self.head = (
            AttentionPool(tower) if pooled else Dense(tower.width, config.embed_dim, bias=False)
        )

    def forward(self, images: Tensor) -> Tensor:
        return self.finish(self.embed(images))

    def embed(self, images: Tensor) -> Tensor:
        """(batch, tokens, width): what the first block reads."""
        # A convolution whose stride equals its kernel is a matrix product on the patches.
        # Like the convolution, `unfold` drops a margin that is narrower than a patch.
        size = self.patch_size
        grid = images.unfold(2, size, size).unfold(3, size, size).permute(0, 2, 3, 1, 4, 5)
        x = self.patches(grid.flatten(3).flatten(1, 2))
        if self.class_token is not None:
            x = torch.cat([self.class_token.expand(len(x), 1, -1), x], dim=1)
        return self.first_norm(self.dropout(x + self.positions))

    def finish(self, x: Tensor, first: int = 0) -> Tensor:
        """Go on from the input of block `first`."""
        if self.class_token is None:
            x = _from(self.blocks, first)(x)
        else:
            positions = torch.zeros(len(x), dtype=torch.long, device=x.device)
            x = _output_at(self.blocks, first, x, positions)
        return self.head(self.last_norm(x.to(self.last_norm.weight.dtype)))


class TextTower(nn.Module):
    """A text transformer: (batch, tokens) ids -> (batch, embed_dim)."""

    def __init__(self, config: CLIPConfig) -> None:
        super().__init__()
        tower = config.text
        self.readout = config.text_readout
        self.end_token = config.end_token
        self.tokens = nn.Embedding.from_pretrained(
            learned(config.vocab_size, tower.width), freeze=False
        )
        self.positions = learned(config.max_text_len, tower.width)
        self.dropout = nn.Dropout(config.dropout)
        self.blocks = _blocks(tower, config.causal, config.dropout)
        self.last_norm = Norm(tower)
        self.head = Dense(tower.width, config.embed_dim, bias=config.text_projection_bias)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.finish(self.embed(tokens), tokens)

    def embed(self, tokens: Tensor) -> Tensor:
        """(batch, tokens, width): what the first block reads."""
        # A loaded token table stays in its file, whatever device and type the rest has.
        x = self.tokens(tokens.to(self.tokens.weight.device)).to(self.positions)
        return self.dropout(x + self.positions[: tokens.shape[1]])

    def finish(self, x: Tensor, tokens: Tensor, first: int = 0) -> Tensor:
        """Go on from the input of block `first`."""
        positions = self.readout_positions(tokens).to(x.device)
        return self.head(self.last_norm(_output_at(self.blocks, first, x, positions)))

    def readout_positions(self, tokens: Tensor) -> Tensor:
        """(batch,): where each text's vector is read."""
        if self.readout == "last":
            return torch.full((len(tokens),), tokens.shape[1] - 1)
        marks = tokens if self.end_token is None else tokens.eq(self.end_token).int()
        return marks.argmax(dim=1)
