"""Faster layers for x86 CPUs, swapped into a loaded network.

Every use of torch's semi-private oneDNN operators is in this file. Each layer computes what
its plain counterpart in `clipcore.model.layers` does.
"""

import platform

import torch
from torch import Tensor, nn

from clipcore.model.layers import ACTIVATIONS, Dense, DotProduct

_onednn = torch.ops.mkldnn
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
            setattr(module, name, PackedDense(layer))
        elif isinstance(layer, DotProduct) and not layer.causal:
            setattr(module, name, StepwiseDotProduct())
        else:
            pack(layer)


class PackedDense(nn.Module):
    """`Dense`, with its weights already in the layout that the matrix kernel reads."""

    def __init__(self, plain: Dense) -> None:
        super().__init__()
        self.weight = _onednn._reorder_linear_weight(plain.weight.data, _USUAL_ROWS)
        self.bias = None if plain.bias is None else plain.bias.data
        self.fused = _FUSED.get(plain.activation, _FUSED[None])
        self.unfused = None if plain.activation in _FUSED else plain.activation

    def forward(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        if residual is not None:
            return _onednn._linear_pointwise.binary(x, residual, self.weight, self.bias, "add")
        x = _onednn._linear_pointwise(x, self.weight, self.bias, *self.fused)
        return ACTIVATIONS[self.unfused](x) if self.unfused else x


class StepwiseDotProduct(nn.Module):
    """`DotProduct` without a mask. In bf16, three steps beat torch's fused CPU kernel."""

    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        scores = (query * query.shape[-1] ** -0.5) @ key.transpose(-1, -2)
        return scores.softmax(dim=-1) @ value
