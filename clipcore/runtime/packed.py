"""Faster layers for x86 CPUs, swapped into a loaded network.

Every use of torch's semi-private oneDNN operators is in this file. Each layer computes what
its plain counterpart in `clipcore.model.layers` does.
"""

import math
import platform
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from clipcore.model.config import Activation
from clipcore.model.layers import ACTIVATIONS, AttentionPool, Dense, DotProduct

_onednn, _bytes = torch.ops.mkldnn, torch.ops.onednn
# The activations that oneDNN applies as it writes the product: (name, scalars, algorithm).
_FUSED: dict[str | None, tuple[str, list[float], str]] = {
    None: ("none", [], ""),
    "gelu": ("gelu", [], "none"),
    "gelu_tanh": ("gelu", [], "tanh"),
}
# oneDNN lays weights out for a number of input rows. Any number works with any layout.
_USUAL_ROWS = 256


def can_pack() -> bool:
    return (
        platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()
    )


def has_bf16() -> bool:
    """Whether this CPU multiplies bf16 in hardware. oneDNN also emulates it, slowly."""
    return (
        can_pack() and torch.cpu._is_avx512_bf16_supported() and _onednn._is_mkldnn_bf16_supported()
    )


def pack(module: nn.Module) -> None:
    """Swap the layers of `module` in place. It can no longer be trained or moved."""
    for name, layer in module.named_children():
        if isinstance(layer, Dense):
            bias = None if layer.bias is None else layer.bias.data
            setattr(module, name, PackedDense(layer.weight.data, bias, layer.activation))
        elif isinstance(layer, DotProduct) and not layer.causal:
            setattr(module, name, StepwiseDotProduct())
        elif isinstance(layer, AttentionPool):
            setattr(module, name, pool := FoldedPool(layer))
            pack(pool)
        else:
            pack(layer)


class PackedDense(nn.Module):
    """`Dense`, with its weights already in the layout that the matrix kernel reads."""

    def __init__(
        self, weight: Tensor, bias: Tensor | None, activation: Activation | None = None
    ) -> None:
        super().__init__()
        self.weight = _onednn._reorder_linear_weight(weight, _USUAL_ROWS)
        self.bias, self.activation = bias, activation
        self.fused = _FUSED.get(activation, _FUSED[None])
        self.unfused = None if activation in _FUSED else activation

    def plain(self) -> tuple[Tensor, Tensor]:
        """A float32 copy of its weight, and its bias."""
        weight = self.weight.to_dense().float()
        return weight, torch.zeros(len(weight)) if self.bias is None else self.bias.float()

    def forward(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        if residual is not None:
            return _onednn._linear_pointwise.binary(x, residual, self.weight, self.bias, "add")
        x = _onednn._linear_pointwise(x, self.weight, self.bias, *self.fused)
        return ACTIVATIONS[self.unfused](x) if self.unfused else x


class ByteProduct(nn.Module):
    """Unsigned bytes times signed ones. `output` is a type, or the step and zero of new bytes."""

    def __init__(
        self,
        weight: Tensor,
        scales: Tensor,
        bias: Tensor,
        output: torch.dtype | tuple[float, int],
        activation: str = "none",
    ) -> None:
        super().__init__()
        packed = _bytes.qlinear_prepack(weight, [_USUAL_ROWS, weight.shape[1]])
        self.weight, self.bias = (packed, scales, torch.zeros(len(scales), dtype=torch.int64)), bias
        self.output = (*output, None) if isinstance(output, tuple) else (1.0, 0, output)
        self.activation = (activation, list[float](), "none" if activation == "gelu" else "")

    def forward(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        """It adds to `residual` in place."""
        weight, bias, output, activation = self.weight, self.bias, self.output, self.activation
        if residual is None:
            return _bytes.qlinear_pointwise(x, 1.0, 0, *weight, bias, *output, *activation)
        add = (1.0, 0, "sum", 1.0)
        return _bytes.qlinear_pointwise.binary(
            x, 1.0, 0, *weight, residual, bias, *output, *add, *activation
        )


@cache
def largest_byte_weight() -> int:
    """Without VNNI, pairs of products are summed in 16 bits, which full weights would overflow."""
    ones = torch.ones(64)
    product = ByteProduct(torch.full((64, 64), 127, dtype=torch.int8), ones, ones, torch.float32)
    sums = product(torch.full((64, 64), 255, dtype=torch.uint8))
    return 127 if bool((sums == 64 * 127 * 255 + 1).all()) else 63


def _by_head(part: Tensor) -> Tensor:
    """(batch, heads, tokens, head width) -> (batch * heads, tokens, head width)."""
    return part.contiguous().flatten(0, 1)


def _scores(query: Tensor, key: Tensor, unit: float = 1.0) -> Tensor:
    q, k = _by_head(query), _by_head(key)
    return torch.baddbmm(q.new_empty(()), q, k.mT, beta=0, alpha=q.shape[-1] ** -0.5 / unit)


class StepwiseDotProduct(nn.Module):
    """`DotProduct` without a mask. In bf16, three steps beat torch's fused CPU kernel."""

    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        scores, v = _scores(query, key), _by_head(value)
        # oneDNN's softmax takes half the time of torch's, which pays for the two copies.
        return torch.bmm(scores.to_mkldnn().softmax(dim=-1).to_dense(), v).view(query.shape)


class UnshiftedDotProduct(StepwiseDotProduct):
    """The same with one pass over the scores, for as long as their powers stay in range."""

    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        weights = _scores(query, key, unit=math.log(2)).exp2_()
        sums = weights.sum(dim=-1, keepdim=True)
        if not 1e-30 < float(sums.min()) <= float(sums.max()) < 1e30:
            return super().forward(query, key, value)
        return torch.bmm(weights, _by_head(value)).div_(sums).view(query.shape)


class FoldedPool(nn.Module):
    """`AttentionPool`, whose one query is fixed. So no token needs a key or a value of its own."""

    def __init__(self, plain: AttentionPool) -> None:
        super().__init__()
        self.out, self.norm, self.feed_forward = plain.out, plain.norm, plain.feed_forward
        heads, layer = plain.heads, plain.query
        query = F.linear(plain.probe.float(), layer.weight.float(), layer.bias.float())
        keys, values = plain.key_value.weight.data.float().unflatten(0, (2, heads, -1))
        # The keys' bias adds the same to every token's score, which the softmax takes away.
        self.scores = (
            torch.einsum("hc,hcw->hw", query.view(heads, -1), keys) * keys.shape[1] ** -0.5
        )
        self.values, self.value_bias = values.clone(), plain.key_value.bias.data.chunk(2)[1]

    def forward(self, x: Tensor) -> Tensor:
        tokens = x.float()
        pooled = (self.scores @ tokens.mT).softmax(dim=-1) @ tokens
        values = torch.einsum("bhw,hcw->bhc", pooled, self.values).flatten(1) + self.value_bias
        x = self.out(values.to(x.dtype))
        return self.feed_forward(self.norm(x), x)
