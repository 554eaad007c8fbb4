"""A training step of the ViT-B/32 preset beside transformers.CLIPModel, from the same weights.

python -m benchmarks.training_step [--batch 16] [--rounds 5]
"""

import argparse
import tempfile
from pathlib import Path

import torch
import transformers

import clipcore
from benchmarks.timing import interleaved
from clipcore.checkpoints.checkpoint import Checkpoint
from clipcore.training.learner import mixed_precision
from clipcore.training.presets import PRESETS
from tests.support.checkpoints import gradient_errors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    theirs = transformers.CLIPModel(transformers.CLIPConfig()).train()
    ours = clipcore.CLIP(PRESETS["vit-b-32"].config).train()
    with tempfile.TemporaryDirectory() as folder:
        theirs.save_pretrained(folder)
        for name in ("preprocessor_config.json", "tokenizer.json"):
            Path(folder, name).write_text("{}")
        ours.load_state_dict(Checkpoint(Path(folder)).network().state_dict())
    images = torch.randn(arguments.batch, 3, 224, 224)
    tokens = torch.randint(49406, (arguments.batch, 77))
    tokens[:, -1] = 49407  # Every text fills the context, so there is no padding to skip.

    def our_loss():
        return ours(images, tokens)[1]

    def our_mixed_loss():
        with torch.autocast("cpu", torch.bfloat16):
            vectors = ours.encode_image(images), ours.encode_text(tokens)
        return ours.compare(*vectors)[1]

    def their_loss():
        return theirs(input_ids=tokens, pixel_values=images, return_loss=True).loss

    def step_of(model, loss):
        optimiser = torch.optim.AdamW(model.parameters(), 1e-5, fused=True)

        def step():
            optimiser.zero_grad()
            loss().backward()
            optimiser.step()

        return step

    losses = our_loss(), their_loss()
    for loss in losses:
        loss.backward()
    print(f"Loss: {losses[0].item():.7f} here, {losses[1].item():.7f} in transformers")
    print(f"Largest relative error of a gradient: {max(gradient_errors(ours, theirs)):.1e}")
    steps = {"clipcore": step_of(ours, our_loss), "transformers": step_of(theirs, their_loss)}
    if mixed_precision("cpu") == torch.bfloat16:
        steps["clipcore in bf16"] = step_of(ours, our_mixed_loss)
    seconds = interleaved(steps, arguments.rounds)
    for name, median in seconds.items():
        print(f"{name}: {median:.2f} s a step, {median / seconds['transformers']:.2f} of the time")


if __name__ == "__main__":
    main()
