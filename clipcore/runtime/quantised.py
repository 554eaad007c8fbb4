"""int8 layers for x86 CPUs, and how to swap them into a copy of a packed image tower.

Weights are signed bytes with a scale for each output. Inputs are unsigned bytes, since signed ones
fall to a reference kernel, on a fixed grid that is shifted and smoothed for each channel.
"""

import copy
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from clipcore.model.layers import QUICK_GELU_GAIN, Norm
from clipcore.runtime import streams
from clipcore.runtime.packed import (
    ByteProduct,
    PackedDense,
    UnshiftedDotProduct,
    largest_byte_weight,
)
from clipcore.runtime.ranges import Ranges

M = TypeVar("M", bound=nn.Module)

_SMOOTHING = 0.85  # How much of a channel's spread moves from its inputs to its weights.
_HEADROOM, _HIDDEN_HEADROOM = 1.1, 1.25  # Clipping a value costs more than a coarser grid.
_WIDE_CHANNELS = 64
_LOWEST_ACTIVATION = -0.28


def quantised(tower: nn.Module, ranges: Ranges, dtype: torch.dtype) -> nn.Module:
    """It shares all but its blocks with `tower`. What is not int8 in them runs in `dtype`."""
    blocks = list(tower.get_submodule("blocks").named_children())
    twin = _shallow_copy(tower)
    twin.blocks = nn.Sequential(*streams.spread(lambda each: _block(*each, ranges, dtype), blocks))
    return twin


@dataclass(frozen=True)
class _Layer:
    """A linear layer in float32, with the mean of the inputs that it will get."""

    weight: Tensor
    bias: Tensor
    mean: Tensor

    def rows(self, rows: Tensor) -> "_Layer":
        return _Layer(self.weight[rows], self.bias[rows], self.mean)


@dataclass(frozen=True)
class _Grid:
    """byte = value * gain + offset, for each channel."""

    gain: Tensor
    offset: Tensor


def _block(name: str, packed: Any, ranges: Ranges, dtype: torch.dtype) -> nn.Module:
    block = _shallow_copy(packed)
    block.attention = attention = _shallow_copy(packed.attention)
    block.feed_forward = feed = _shallow_copy(packed.feed_forward)

    attention.mix = UnshiftedDotProduct()
    grid, layer = _for_bytes(attention.qkv, ranges[f"{name}.attention.qkv"])
    block.norm1, attention.qkv = ByteNorm(packed.norm1, grid, dtype), _product(layer, dtype)
    grid, layer = _for_bytes(attention.out, ranges[f"{name}.attention.out"])
    attention.out = OntoGrid(grid, _product(layer, dtype))
    grid, layer = _for_bytes(feed.up, ranges[f"{name}.feed_forward.up"])
    block.norm2 = ByteNorm(packed.norm2, grid, dtype)

    # The two GELUs differ by far less than a step of the grid, and the exact one is quicker here.
    activation, gain = (
        ("swish", QUICK_GELU_GAIN) if feed.up.activation == "quick_gelu" else ("gelu", 1)
    )
    up = _Layer(layer.weight.mul_(gain), layer.bias * gain, layer.mean)
    down, down_bias = feed.down.plain()
    hidden = ranges[f"{name}.feed_forward.down"] * gain
    if name == "0":  # Its many tiny activations would round to nothing, which later blocks magnify.
        feed.up = _product(up, dtype, activation)
        feed.down = PackedDense((down / gain).to(dtype), down_bias.to(dtype))
    else:
        feed.up, feed.down = _through_bytes(
            up, activation, down.div_(gain), down_bias, hidden, dtype
        )
        feed.dropout = nn.Identity()
    return block


def _for_bytes(packed: PackedDense, ranges: Tensor) -> tuple[_Grid, _Layer]:
    """A grid for a layer's inputs, and the layer as it must be to take them on that grid."""
    (weight, bias), (low, high, mean) = packed.plain(), ranges
    reach = ((high - low) / 2).clamp(min=1e-5)
    step = reach**_SMOOTHING / _largest(weight, 0).clamp(min=1e-5) ** (1 - _SMOOTHING)
    step *= _HEADROOM * (reach / step).max() / 127
    grid = _Grid(1 / step, 128 - (high + low) / 2 / step)
    weight *= step
    return grid, _Layer(weight, bias - weight @ grid.offset, mean * grid.gain + grid.offset)


def _through_bytes(
    up: _Layer, activation: str, down: Tensor, bias: Tensor, hidden: Tensor, dtype: torch.dtype
) -> tuple[nn.Module, nn.Module]:
    """The first layer writes bytes for the second, on one grid for all channels.

    A few channels are hundreds of times the size of the rest, and go around as floats.
    """
    _, high, mean = hidden
    order, count = high.argsort(descending=True), min(_WIDE_CHANNELS, len(high) // 4)
    wide, narrow = order[:count], order[count:].sort().values
    step = (_HIDDEN_HEADROOM * max(float(high[narrow].max()), 0) - _LOWEST_ACTIVATION) / 254
    zero = -int(_LOWEST_ACTIVATION // step)
    weight = down.index_select(1, narrow).mul_(step)
    second = _Layer(weight, bias - weight.sum(1) * zero, mean[narrow] / step + zero)
    return (
        Split(
            _product(up.rows(narrow), (step, zero), activation),
            _product(up.rows(wide), dtype, activation),
        ),
        Join(_product(second, dtype), down[:, wide].T.contiguous().to(dtype)),
    )


def _product(
    layer: _Layer, output: torch.dtype | tuple[float, int], activation: str = "none"
) -> ByteProduct:
    """It uses up the layer's weight."""
    scales = _largest(layer.weight, 1).clamp(min=1e-12) / largest_byte_weight()
    usual = layer.weight @ layer.mean
    rounded = layer.weight.div_(scales[:, None]).round_()
    # What the rounding does to an average input is taken back.
    bias = layer.bias + usual - (rounded @ layer.mean) * scales
    return ByteProduct(rounded.to(torch.int8), scales, bias, output, activation)


def _largest(weight: Tensor, dim: int) -> Tensor:
    return torch.maximum(weight.amax(dim), -weight.amin(dim))


def _as_bytes(values: Tensor) -> Tensor:
    """Round down. torch vectorises these two casts, but not the direct one."""
    return values.clamp_(0, 255).to(torch.int16).to(torch.uint8)


def _shallow_copy(module: M) -> M:
    twin = copy.copy(module)
    twin._modules = dict(module._modules)
    return twin


class ByteNorm(nn.Module):
    """`Norm`, with the next layer's grid folded into its weights."""

    def __init__(self, norm: Norm, grid: _Grid, dtype: torch.dtype) -> None:
        super().__init__()
        self.weight = torch.empty(0, dtype=dtype)  # A block casts its input to this one's type.
        self.norm = copy.deepcopy(norm)
        self.norm.weight.data = norm.weight * grid.gain
        self.norm.bias.data = norm.bias * grid.gain + grid.offset + 0.5

    def forward(self, x: Tensor) -> Tensor:
        return _as_bytes(self.norm(x.float()))


class OntoGrid(nn.Module):
    """`Dense`, for an input that is not bytes yet."""

    def __init__(self, grid: _Grid, product: ByteProduct) -> None:
        super().__init__()
        self.gain, self.offset, self.product = grid.gain, grid.offset + 0.5, product

    def forward(self, x: Tensor, residual: Tensor) -> Tensor:
        values = x.float()
        torch.addcmul(self.offset, values, self.gain, out=values)
        return self.product(_as_bytes(values), residual)


class Split(nn.Module):
    """`Dense`, giving most channels as bytes and the rest as floats."""

    def __init__(self, narrow: ByteProduct, wide: ByteProduct) -> None:
        super().__init__()
        self.narrow, self.wide = narrow, wide

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return self.narrow(x), self.wide(x)


class Join(nn.Module):
    """`Dense`, for what `Split` gives. It adds to `residual` in place."""

    def __init__(self, narrow: ByteProduct, wide: Tensor) -> None:
        super().__init__()
        self.narrow, self.wide = narrow, wide

    def forward(self, x: tuple[Tensor, Tensor], residual: Tensor) -> Tensor:
        residual.view(-1, residual.shape[-1]).addmm_(x[1].flatten(0, -2), self.wide)
        return self.narrow(x[0], residual)
