"""Images and prompts a second, beside transformers with its defaults on the same device.

python -m benchmarks.throughput FOLDER... [--device cuda --random-weights]
"""

import argparse
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image

import clipcore
from benchmarks.timing import interleaved, photos_in, scratch_home
from clipcore.checkpoints import hub
from clipcore.store.prompts import clear_cache


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--count", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--random-weights", action="store_true", help="for a machine offline")
    args = parser.parse_args()
    with scratch_home() as scratch:
        name = hub.DEFAULT_MODEL
        if args.random_weights:
            from tests.support.checkpoints import write_siglip

            name = scratch
            write_siglip(Path(name), real_shape=True)
        compare(clipcore.load(name, device=args.device), hub.find(name), args)


@torch.inference_mode()
def compare(ours, folder, args):
    peer = transformers.SiglipModel.from_pretrained(folder).to(args.device)
    processor = transformers.SiglipImageProcessor.from_pretrained(folder)
    batch = 8 if args.device == "cpu" else 64
    print(f"{ours.info.device.name}, {ours.info.arithmetic}, torch {torch.__version__}")

    def peer_tower(pixels):
        for part in pixels.split(batch):
            peer.get_image_features(part.to(args.device)).pooler_output.cpu()

    def peer_files(files):
        for start in range(0, len(files), batch):
            images = [Image.open(file).convert("RGB") for file in files[start : start + batch]]
            peer_tower(processor(images, return_tensors="pt").pixel_values)

    def peer_prompts():
        for part in tokens.split(64):
            peer.get_text_features(part.to(args.device)).pooler_output.cpu()

    def our_prompts():
        clear_cache()
        ours.encode_texts(prompts)

    def report(title, own, other):
        seconds = interleaved({"own": own, "other": other}, args.rounds)
        rates = {name: args.count / value for name, value in seconds.items()}
        print(
            f"{title}: clipcore {rates['own']:.1f}/s, transformers {rates['other']:.1f}/s, "
            f"{rates['own'] / rates['other']:.2f}x"
        )

    pixels = np.random.default_rng(0).integers(256, size=(args.count, 224, 224, 3), dtype=np.uint8)
    scaled = (torch.tensor(pixels).permute(0, 3, 1, 2) / 127.5 - 1).contiguous()
    report("Image tower", lambda: ours.encode_pixels(pixels), lambda: peer_tower(scaled))
    prompts = [
        f"a photo of {n:b}".replace("0", "cat ").replace("1", "dog ") for n in range(args.count)
    ]
    tokens = torch.randint(1000, (args.count, 64))  # The peer is spared tokenising.
    report("Prompts", our_prompts, peer_prompts)
    for source in args.folders:
        files = photos_in(source, args.count)
        report(
            f"Files in {source.name}",
            lambda f=files: ours.encode_images(f),
            lambda f=files: peer_files(f),
        )


if __name__ == "__main__":
    main()
