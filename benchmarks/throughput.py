"""Images and prompts a second, beside OpenVINO, ONNX Runtime and transformers.

python -m benchmarks.throughput FOLDER... [--device cuda --random-weights]

On the CPU it needs the `peers` extra. The first folder's photos also time the tower alone.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch

import clipcore
from benchmarks import peers
from benchmarks.timing import distinct_copies, interleaved, photos_in, scratch_home
from clipcore.checkpoints import hub
from clipcore.inputs.images import open_image
from clipcore.store.prompts import clear_cache


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--count", type=int, default=256, help="`auto` is fast from 64")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--random-weights", action="store_true", help="for a machine offline")
    args = parser.parse_args()
    with scratch_home() as scratch:
        name = hub.DEFAULT_MODEL
        if args.random_weights:
            from tests.support.checkpoints import write_siglip

            name = scratch
            write_siglip(Path(name), real_shape=True)
        ours = clipcore.load(name, device=args.device)
        print(f"{ours.info.device.name}, {ours.info.arithmetic}, torch {torch.__version__}")
        others = {"transformers": peers.Transformers(hub.find(name), args.device)}
        if args.device == "cpu":
            others["transformers"].export(file := str(Path(scratch, "tower.onnx")))
            others |= {"ONNX Runtime": peers.OnnxRuntime(file), "OpenVINO": peers.OpenVino(file)}
        time_tower(ours, others, args)
        time_prompts(ours, others["transformers"], args)
        for folder in args.folders:
            time_indexing(ours, others, folder, args)


def time_tower(ours, others, args):
    steps = ours.info.preprocessing
    photos = photos_in(args.folders[0], args.count)
    pixels = np.stack([open_image(photo, steps.size).pixels(steps) for photo in photos])

    def own(pixels):
        size = ours.info.batch_size
        batches = (pixels[start : start + size] for start in range(0, len(pixels), size))
        return np.concatenate([ours.encode_pixels(batch, fast=True) for batch in batches])

    contenders = {"clipcore": (own, pixels)}
    contenders |= {name: (peer.tower, peers.scaled(pixels)) for name, peer in others.items()}
    report("Image tower", contenders, args)
    report_agreement({name: run(images[:8]) for name, (run, images) in contenders.items()})


def time_prompts(ours, peer, args):
    def own(prompts):
        clear_cache()
        return ours.encode_texts(prompts)

    prompts = [
        f"a photo of {n:b}".replace("0", "cat ").replace("1", "dog ") for n in range(args.count)
    ]
    tokenizer = ours._tokenizer  # The peer is spared tokenising.
    tokens = torch.tensor(tokenizer.pad([tokenizer.encode(prompt) for prompt in prompts]))
    contenders = {"clipcore": (own, prompts), "transformers": (peer.prompts, tokens)}
    report("Prompts", contenders, args)
    report_agreement({name: run(inputs[:16]) for name, (run, inputs) in contenders.items()})


def time_indexing(ours, others, folder, args):
    """The peers stop at vectors. clipcore also hashes, makes thumbnails and fills a new library."""
    with tempfile.TemporaryDirectory() as root:

        def own(files):
            with (
                tempfile.TemporaryDirectory() as home,
                clipcore.Library(ours, folder=home) as library,
            ):
                assert library.index(root).encoded == len(files)

        files = distinct_copies(folder, args.count, root)
        contenders = {"clipcore": (own, files)}
        contenders |= {name: (peer.files, files) for name, peer in others.items()}
        report(f"Files in {folder.name}", contenders, args)


def report(title, contenders, args):
    """The slow peers get fewer of the inputs, which keeps a round short."""
    slow = ("transformers", "ONNX Runtime") if args.device == "cpu" else ()
    counts = {name: args.count // 4 if name in slow else args.count for name in contenders}
    runs = {name: partial(run, items[: counts[name]]) for name, (run, items) in contenders.items()}
    rates = {name: counts[name] / time for name, time in interleaved(runs, args.rounds).items()}
    own = rates.pop("clipcore")
    beside = (f"{name} {rate:.1f}/s ({own / rate:.2f}x)" for name, rate in rates.items())
    print(f"{title}: clipcore {own:.1f}/s,", ", ".join(beside), flush=True)


def report_agreement(vectors):
    units = {name: rows / np.linalg.norm(rows, axis=1)[:, None] for name, rows in vectors.items()}
    reference = units.pop("transformers")
    worst = (f"{name} {(rows * reference).sum(1).min():.4f}" for name, rows in units.items())
    print("  Worst cosine to transformers:", ", ".join(worst))


if __name__ == "__main__":
    main()
