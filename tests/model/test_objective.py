"""The losses, their gradients and the temperature."""

import math

import pytest
import torch
import transformers

import clipcore
from clipcore.checkpoints import huggingface
from clipcore.checkpoints.checkpoint import Checkpoint
from clipcore.model import losses
from clipcore.training.presets import PRESETS
from tests.support import checkpoints


@pytest.mark.parametrize("write", [checkpoints.write_clip, checkpoints.write_siglip])
def test_loss_and_gradients_agree_with_transformers(tmp_path, write):
    theirs = write(tmp_path).train().requires_grad_(True)
    ours = Checkpoint(tmp_path).network().train().requires_grad_(True)
    config = ours.config
    images = torch.randn(4, 3, config.image_size, config.image_size)
    tokens = torch.randint(3, 200, (4, config.max_text_len))
    tokens[range(4), [3, 9, 20, 9]] = config.end_token or 1
    expected = theirs(input_ids=tokens, pixel_values=images, return_loss=True).loss
    loss = ours(images, tokens)[1]
    (loss + expected).backward()
    assert loss.item() == pytest.approx(expected.item(), rel=1e-5)
    assert max(checkpoints.gradient_errors(ours, theirs)) < 1e-3


def test_the_vit_b_32_preset_is_the_default_of_transformers(tmp_path):
    transformers.CLIPConfig().save_pretrained(tmp_path)
    assert huggingface.read_config(tmp_path / "config.json") == PRESETS["vit-b-32"].config


@pytest.mark.parametrize("loss", [losses.infonce, losses.sigmoid])
def test_images_that_share_a_caption_are_not_pushed_apart(loss):
    labels = torch.tensor([0, 0, 1, 2, 2])
    matches = labels[:, None] == labels
    logits = torch.randn(5, 5, generator=torch.Generator().manual_seed(0), requires_grad=True)
    loss(logits, matches).backward()
    assert (logits.grad[matches] <= 0).all()
    assert (logits.grad[~matches] > 0).all()
    assert loss(torch.where(matches, 20.0, -20.0), matches) < 1e-6
    assert loss(logits, torch.eye(5, dtype=torch.bool)) == loss(logits)


@pytest.mark.parametrize(("loss", "scale"), [("infonce", 100), ("sigmoid", 200)])
def test_only_infonce_caps_its_temperature(loss, scale):
    network = clipcore.CLIP(clipcore.CLIPConfig(loss=loss))
    network.logit_scale.data.fill_(math.log(200))
    network.cap_temperature()
    assert network.logit_scale.exp().item() == pytest.approx(scale)
