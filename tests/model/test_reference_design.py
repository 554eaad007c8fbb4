"""The reference design, against its formulas worked out in NumPy."""

import math

import numpy as np
import pytest
import torch

import clipcore

erf = np.vectorize(math.erf)


class ByHand:
    def __init__(self, network):
        self.w = {name: value.double().numpy() for name, value in network.state_dict().items()}

    def linear(self, x, name):
        return x @ self.w[f"{name}.weight"].T + self.w[f"{name}.bias"]

    def norm(self, x, name):
        centred, std = x - x.mean(-1, keepdims=True), x.std(-1, ddof=1, keepdims=True)
        return self.w[f"{name}.weight"] * centred / (std + 1e-7) + self.w[f"{name}.bias"]

    def attention(self, x, name, causal):
        query, key, value = np.split(self.linear(x, f"{name}.qkv"), 3, axis=-1)
        heads = []
        for head in np.split(np.arange(64), 8):
            scores = query[:, head] @ key[:, head].T / math.sqrt(8)
            weights = np.tril(np.exp(scores)) if causal else np.exp(scores)
            heads.append(weights / weights.sum(-1, keepdims=True) @ value[:, head])
        return self.linear(np.hstack(heads), f"{name}.out")

    def tower(self, x, name, causal, readout):
        x = x + self.w[f"{name}.positions"]
        for block in (f"{name}.blocks.0", f"{name}.blocks.1"):
            x = x + self.attention(self.norm(x, f"{block}.norm1"), f"{block}.attention", causal)
            up = self.linear(self.norm(x, f"{block}.norm2"), f"{block}.feed_forward.up")
            x = x + self.linear(up * (1 + erf(up / math.sqrt(2))) / 2, f"{block}.feed_forward.down")
        vector = self.w[f"{name}.head.weight"] @ self.norm(x, f"{name}.last_norm")[readout]
        return vector / np.linalg.norm(vector)

    def image(self, pixels):
        corners = [(top, left) for top in range(0, 32, 8) for left in range(0, 32, 8)]
        patches = np.array([pixels[:, y : y + 8, x : x + 8].ravel() for y, x in corners])
        x = np.vstack([self.w["image.class_token"], patches @ self.w["image.patches.weight"].T])
        return self.tower(x, "image", causal=False, readout=0)

    def text(self, tokens):
        return self.tower(self.w["text.tokens.weight"][tokens], "text", causal=True, readout=-1)


@pytest.fixture
def network():
    torch.manual_seed(0)
    return clipcore.CLIP(clipcore.CLIPConfig())


@pytest.fixture
def pairs(network):
    return torch.randn(5, 3, 32, 32), torch.randint(1000, (5, 16))


def test_the_default_has_the_designs_size_and_temperature(network):
    assert sum(weights.numel() for weights in network.parameters()) == 282_753
    assert network.logit_scale.exp().item() == pytest.approx(1 / 0.07)


@torch.no_grad()
def test_logits_and_loss_follow_the_formulas(network, pairs):
    for weights in network.parameters():
        weights += 0.1 * torch.randn_like(weights)
    logits, loss = network.eval()(*pairs)

    hand, (images, tokens) = ByHand(network), (part.numpy() for part in pairs)
    cosines = np.array([[hand.image(i) @ hand.text(t) for t in tokens] for i in images])
    expected = np.exp(hand.w["logit_scale"]) * cosines
    each_way = [np.log(np.exp(expected).sum(axis)) - np.diag(expected) for axis in (0, 1)]
    np.testing.assert_allclose(logits, expected, atol=1e-4)
    assert loss.item() == pytest.approx(np.mean(each_way), abs=1e-5)


def test_dropout_acts_only_in_training(network, pairs):
    assert not torch.equal(network(*pairs)[0], network(*pairs)[0])
    network.eval()
    assert torch.equal(network(*pairs)[0], network(*pairs)[0])


def test_every_weight_learns_until_the_pairs_are_told_apart(network, pairs):
    optimiser = torch.optim.AdamW(network.parameters(), 1e-3)
    for _ in range(60):
        optimiser.zero_grad()
        network(*pairs)[1].backward()
        optimiser.step()
    assert all(weights.grad.abs().sum() > 0 for weights in network.parameters())
    assert network.eval()(*pairs)[0].argmax(dim=1).tolist() == [0, 1, 2, 3, 4]
