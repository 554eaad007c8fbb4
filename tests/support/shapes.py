"""Draws coloured shapes to train on, at random places, sizes and angles on a noisy ground."""

import itertools

import numpy as np
from PIL import Image, ImageDraw

SHAPES = ("circle", "square", "triangle", "cross")
COLOURS = {
    "red": (220, 40, 40),
    "green": (40, 180, 60),
    "blue": (50, 80, 230),
    "yellow": (235, 220, 40),
    "purple": (150, 50, 190),
    "orange": (245, 140, 30),
}


def draw(shape, colour, random):
    side = 64
    ground = random.uniform(0, 90) + random.normal(0, 8, (side, side, 3))
    image = Image.fromarray(ground.clip(0, 255).astype(np.uint8))
    radius = random.uniform(14, 26)
    x, y = random.uniform(radius, side - radius, 2)
    fill = tuple(int(value) for value in COLOURS[colour] + random.integers(-10, 11, 3))
    pen, turn = ImageDraw.Draw(image), random.uniform(-15, 15)
    if shape == "circle":
        pen.circle((x, y), radius, fill)
    elif shape == "cross":
        for angle in np.radians([turn, turn + 90]):
            dx, dy = radius * np.cos(angle), radius * np.sin(angle)
            pen.line((x - dx, y - dy, x + dx, y + dy), fill, round(radius / 1.7))
    else:
        pen.regular_polygon((x, y, radius), 4 if shape == "square" else 3, turn, fill)
    return image


def write_folders(folder, count, *, seed=0, shapes=SHAPES, colours=tuple(COLOURS)):
    """`count` images, in subfolders named like "red circle"."""
    random = np.random.default_rng(seed)
    kinds = itertools.cycle(itertools.product(colours, shapes))
    for number, (colour, shape) in zip(range(count), kinds, strict=False):
        (subfolder := folder / f"{colour} {shape}").mkdir(parents=True, exist_ok=True)
        draw(shape, colour, random).save(subfolder / f"{number}.png", compress_level=1)
    return folder


def write_captions(folder):
    """A captions file for the images that `write_folders` made."""
    rows = [f"{p.parent.name}/{p.name},A {p.parent.name}." for p in sorted(folder.glob("*/*.png"))]
    (folder / "captions.csv").write_text("\n".join(["file,caption", *rows]))
    return folder / "captions.csv"
