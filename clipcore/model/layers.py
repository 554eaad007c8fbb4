"""The blocks that both towers are built from."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from clipcore.model.config import Activation, TowerConfig

QUICK_GELU_GAIN = 1.702  # Quick GELU is swish, of an input that is this much larger.
ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "gelu": F.gelu,
    "gelu_tanh": partial(F.gelu, approximate="tanh"),
    # x * sigmoid(gain * x), in the form whose gradient takes the fewest passes.
    "quick_gelu": lambda x: F.silu(QUICK_GELU_GAIN * x).div_(QUICK_GELU_GAIN),
}


def learned(*shape: int, std: float = 0.02) -> nn.Parameter:
    """A table of normally distributed starting values."""
    values = torch.empty(shape)
    # Drawing on the meta device, where checkpoints are laid out, imports torch's compiler.
    return nn.Parameter(values if values.is_meta else values.normal_(std=std))


class Dense(nn.Linear):
    """A linear layer with the step that follows it, so that a faster layer can fuse the two."""

    def __init__(
        self, inputs: int, outputs: int, *, bias: bool = True, activation: Activation | None = None
    ) -> None:
        super().__init__(inputs, outputs, bias)
        self.activation = activation

    def forward(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        x = super().forward(x)
        if self.activation:
            x = ACTIVATIONS[self.activation](x)
        return x if residual is None else residual + x


class Norm(nn.Module):
    """Layer normalisation over the last dimension."""

    def __init__(self, config: TowerConfig) -> None:
        super().__init__()
        self.standard = config.norm == "standard"
        self.eps = config.norm_eps
        self.weight = nn.Parameter(torch.ones(config.width))
        self.bias = nn.Parameter(torch.zeros(config.width))

    def forward(self, x: Tensor) -> Tensor:
        if self.standard:
            return F.layer_norm(x, self.weight.shape, self.weight, self.bias, self.eps)
        std, mean = torch.std_mean(x, dim=-1, keepdim=True)
        return self.weight * (x - mean) / (std + self.eps) + self.bias


class DotProduct(nn.Module):
    """softmax(query · key / sqrt(head width)) · value, on (batch, heads, tokens, head width)."""

    def __init__(self, causal: bool = False, dropout: float = 0.0) -> None:
        super().__init__()
        self.causal = causal
        self.dropout = dropout

    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        dropout = self.dropout if self.training else 0.0
        return F.scaled_dot_product_attention(
            query, key, value, dropout_p=dropout, is_causal=self.causal
        )


class Attention(nn.Module):
    """Multi-head self-attention on (batch, tokens, width), added to `residual`."""

    def __init__(self, config: TowerConfig, causal: bool, dropout: float) -> None:
        super().__init__()
        self.heads = config.heads
        self.qkv = Dense(config.width, 3 * config.width)
        self.mix = DotProduct(causal, dropout)
        self.out = Dense(config.width, config.width)

    def forward(self, x: Tensor, residual: Tensor) -> Tensor:
        query, key, value = self.qkv(x).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        return self.out(self.mix(query, key, value).transpose(1, 2).flatten(2), residual)


class FeedForward(nn.Module):
    """Two linear layers around the activation, added to `residual`."""

    def __init__(self, config: TowerConfig, dropout: float) -> None:
        super().__init__()
        self.up = Dense(config.width, config.feed_forward, activation=config.activation)
        self.dropout = nn.Dropout(dropout)
        self.down = Dense(config.feed_forward, config.width)

    def forward(self, x: Tensor, residual: Tensor) -> Tensor:
        return self.down(self.dropout(self.up(x)), residual)


class Block(nn.Module):
    """A pre-norm transformer block on (batch, tokens, width)."""

    def __init__(self, config: TowerConfig, causal: bool, dropout: float) -> None:
        super().__init__()
        self.norm1 = Norm(config)
        self.attention = Attention(config, causal, dropout)
        self.norm2 = Norm(config)
        self.feed_forward = FeedForward(config, dropout)

    def forward(self, x: Tensor) -> Tensor:
        x = x.to(self.norm1.weight.dtype)  # What comes before may run in a wider type.
        x = self.attention(self.norm1(x), x)
        return self.feed_forward(self.norm2(x), x)

    def at(self, x: Tensor, positions: Tensor) -> Tensor:
        """(batch, width): the output at one position of each row, for less work than all."""
        x = self.attention(self.norm1(x), x)[torch.arange(len(x), device=x.device), positions]
        return self.feed_forward(self.norm2(x), x)


class AttentionPool(nn.Module):
    """(batch, tokens, width) -> (batch, width): a learned probe attends to every token."""

    def __init__(self, config: TowerConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.probe = learned(1, 1, config.width)
        self.query = Dense(config.width, config.width)
        self.key_value = Dense(config.width, 2 * config.width)
        self.mix = DotProduct()
        self.out = Dense(config.width, config.width)
        self.norm = Norm(config)
        self.feed_forward = FeedForward(config, dropout=0.0)

    def forward(self, x: Tensor) -> Tensor:
        query = self.query(self.probe).view(1, self.heads, 1, -1).expand(len(x), -1, -1, -1)
        key, value = self.key_value(x).unflatten(-1, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        x = self.out(self.mix(query, key, value).flatten(1))
        return self.feed_forward(self.norm(x), x)
