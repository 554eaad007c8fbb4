"""AdamW on a schedule, with a state that can be saved."""

import math
from collections import defaultdict

import torch
from torch import Tensor

from clipcore.training.learner import Learner

_WARM_UP = 0.1  # Of the run.
_WEIGHT_DECAY = 0.1
_LONGEST_GRADIENT = 1.0


class Optimiser:
    def __init__(self, learner: Learner, peak_rate: float, steps: int) -> None:
        self._network, self._peak_rate, self._steps = learner.network, peak_rate, steps
        weights = learner.weights()
        matrices = {n: w for n, w in weights.items() if w.ndim > 1 and n.endswith(".weight")}
        others = {name: w for name, w in weights.items() if name not in matrices}
        self._weights = matrices | others  # In the order in which AdamW numbers them.
        self._adamw = torch.optim.AdamW(
            [
                {"params": list(matrices.values()), "weight_decay": _WEIGHT_DECAY},
                {"params": list(others.values()), "weight_decay": 0.0},
            ],
            betas=(0.9, 0.98),
            eps=1e-6,
            fused=True,
        )
        # Small gradients vanish in float16 unless the loss is scaled up.
        self._scaler = torch.GradScaler(learner.device.type, enabled=learner.dtype == torch.float16)

    def rate(self, step: int) -> float:
        """A linear rise, then half a cosine down to nothing."""
        rising = math.ceil(_WARM_UP * self._steps)
        if step < rising:
            return self._peak_rate * (step + 1) / rising
        fallen = (step + 1 - rising) / (self._steps + 1 - rising)
        return self._peak_rate * (1 + math.cos(math.pi * fallen)) / 2

    def update(self, loss: Tensor, step: int) -> None:
        for group in self._adamw.param_groups:
            group["lr"] = self.rate(step)
        self._scaler.scale(loss).backward()
        self._scaler.unscale_(self._adamw)
        torch.nn.utils.clip_grad_norm_(self._weights.values(), _LONGEST_GRADIENT)
        self._scaler.step(self._adamw)
        self._scaler.update()
        self._adamw.zero_grad()
        self._network.cap_temperature()

    def state(self) -> dict[str, Tensor]:
        """The weights that learn, and all that decides their next update."""
        tensors = {f"weights/{name}": weight.detach() for name, weight in self._weights.items()}
        for name, weight in self._weights.items():
            for kind, tensor in self._adamw.state.get(weight, {}).items():
                tensors[f"{kind}/{name}"] = tensor
        for name, value in self._scaler.state_dict().items():
            tensors[f"scaler/{name}"] = torch.tensor(value)
        return tensors

    @torch.no_grad()
    def restore(self, tensors: dict[str, Tensor]) -> None:
        numbers = {name: number for number, name in enumerate(self._weights)}
        moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
        scaler = {}
        for key, tensor in tensors.items():
            kind, name = key.split("/")
            if kind == "weights":
                self._weights[name].copy_(tensor)
            elif kind == "scaler":
                scaler[name] = tensor.item()
            else:
                moments[numbers[name]][kind] = tensor.clone()
        self._adamw.load_state_dict(self._adamw.state_dict() | {"state": moments})
        if scaler:
            self._scaler.load_state_dict(scaler)
