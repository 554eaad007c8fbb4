"""Contrastive losses on (images, texts) logits whose diagonal holds the true pairs.

`matches` has the logits' shape, and marks any other pairs that are true, as when two images
share a caption. Those are never pushed apart.
"""

import torch
from torch import Tensor
from torch.nn import functional as F


def infonce(logits: Tensor, matches: Tensor | None = None) -> Tensor:
    """Cross-entropy from images to texts, averaged with that from texts to images."""
    pairs = torch.arange(len(logits), device=logits.device)
    if matches is not None:
        logits = logits.masked_fill(matches & (pairs[:, None] != pairs), -torch.inf)
    return (F.cross_entropy(logits, pairs) + F.cross_entropy(logits.T, pairs)) / 2


def sigmoid(logits: Tensor, matches: Tensor | None = None) -> Tensor:
    """Each pair as its own yes-or-no question, summed for an image and averaged over images."""
    true = torch.eye(len(logits), dtype=torch.bool, device=logits.device)
    if matches is not None:
        true |= matches
    return -F.logsigmoid(torch.where(true, logits, -logits)).sum() / len(logits)
