"""Contrastive losses on (images, texts) logits whose diagonal holds the true pairs."""

import torch
from torch import Tensor
from torch.nn import functional as F


def infonce(logits: Tensor) -> Tensor:
    """Cross-entropy from images to texts, averaged with that from texts to images."""
    pairs = torch.arange(len(logits), device=logits.device)
    return (F.cross_entropy(logits, pairs) + F.cross_entropy(logits.T, pairs)) / 2


def sigmoid(logits: Tensor) -> Tensor:
    """Each pair as its own yes-or-no question, summed for an image and averaged over images."""
    signs = 2 * torch.eye(len(logits), device=logits.device) - 1
    return -F.logsigmoid(signs * logits).sum() / len(logits)
