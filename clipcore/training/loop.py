"""Takes a run's steps, from the start or from its checkpoint."""

import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from statistics import fmean

import numpy as np
import torch

from clipcore.training.dataset import Dataset, Numbers
from clipcore.training.held_out import HeldOut
from clipcore.training.optimiser import Optimiser
from clipcore.training.workspace import History, Workspace

# Checkpoints come this often, or less often if they would take over a twentieth of the time.
SECONDS_BETWEEN_CHECKPOINTS = 5.0
WORK_PER_CHECKPOINT = 20


@dataclass(frozen=True)
class Plan:
    images: Numbers
    epochs: int
    steps_per_epoch: int
    learning_rate: float
    seed: int

    @property
    def steps(self) -> int:
        return self.epochs * self.steps_per_epoch

    def batches(self, epoch: int) -> list[Numbers]:
        order = np.random.default_rng([self.seed, 1, epoch]).permutation(self.images)
        return np.array_split(order, self.steps_per_epoch)

    def seed_step(self, step: int) -> np.random.Generator:
        """Each step has its own seed, so a resumed run draws what an unbroken one would."""
        random = np.random.default_rng([self.seed, 2, step])
        torch.manual_seed(int(random.integers(2**63)))
        return random


class Diverged(Exception):
    """The loss is no longer a number."""


class Loop:
    def __init__(self, dataset: Dataset, held_out: HeldOut, plan: Plan, folder: Workspace) -> None:
        self.history = History()
        self._dataset, self._held_out, self._plan, self._folder = dataset, held_out, plan, folder
        self._network = dataset.learner.network
        self._optimiser = Optimiser(dataset.learner, plan.learning_rate, plan.steps)
        self._checkpoint_due = 0.0

    @property
    def step(self) -> int:
        return len(self.history.losses)

    def restore(self) -> None:
        tensors, self.history = self._folder.load()
        self._optimiser.restore(tensors)

    def run(self, report: Callable[[int, int, float], None]) -> None:
        """`report` hears the steps done, their total and the last loss."""
        plan = self._plan
        if not self.history.epochs:
            self._measure()
        for epoch in range(self.step // plan.steps_per_epoch, plan.epochs):
            self._network.train()
            for images in plan.batches(epoch)[self.step % plan.steps_per_epoch :]:
                self._take_step(images)
                report(self.step, plan.steps, self.history.losses[-1])
            self._measure()
            self._folder.write_metrics(self.history)
        with torch.no_grad():  # No later step vouches for the last update.
            self._loss(plan.batches(0)[0])

    def _take_step(self, images: Numbers) -> None:
        loss = self._loss(images)
        # Saved before the update, when the loss has just shown these weights to be good.
        if (started := time.monotonic()) >= self._checkpoint_due:
            self._folder.save(self._optimiser.state(), self.history)
            wait = WORK_PER_CHECKPOINT * (time.monotonic() - started)
            self._checkpoint_due = time.monotonic() + max(SECONDS_BETWEEN_CHECKPOINTS, wait)
        self._optimiser.update(loss, self.step)
        self.history.losses.append(loss.item())

    def _loss(self, images: Numbers) -> torch.Tensor:
        loss = self._dataset.loss(images, self._plan.seed_step(self.step))
        if not loss.isfinite():
            raise Diverged
        return loss

    def _measure(self) -> None:
        scores, recent = self._held_out.scores(), self.history.losses[-self._plan.steps_per_epoch :]
        if scores and not math.isfinite(scores.loss):
            raise Diverged
        row = {
            "epoch": len(self.history.epochs),
            "step": self.step,
            "loss": fmean(recent) if recent else None,
            "learning_rate": self._optimiser.rate(self.step - 1),
            "scale": self._network.logit_scale.exp().item(),
            "held_out": asdict(scores) if scores else None,
        }
        self.history.epochs.append(row)
