"""Draws a run's loss curve beside its similarity matrix."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from clipcore.model.preprocessing import Preprocessing
from clipcore.runtime.pipeline import Decoded
from clipcore.training.dataset import Dataset, Numbers, decoded
from clipcore.training.held_out import vectors
from clipcore.training.workspace import History

_MOST_PAIRS = 10
_MOST_POINTS = 200
_SIZE = (2800, 1240)
_LEFT, _TOP, _RIGHT, _BOTTOM = 150, 200, 1200, 1100  # Of the curve.
_MATRIX_LEFT, _MATRIX_SIDE = 1900, 900
_INK, _MUTED, _RULE = "#1c2430", "#5d6877", "#e2e6ec"
_BLUE, _ORANGE = (37, 99, 200), (222, 120, 20)


@dataclass(frozen=True)
class Matrix:
    captions: list[str]
    images: list[Image.Image | None]
    cosines: NDArray[np.float32]  # (captions, images)


def sample(dataset: Dataset, among: Numbers, names: Sequence[str], steps: Preprocessing) -> Matrix:
    """A few images with different captions, so that only the diagonal is true."""
    image_of = {dataset.images.captions[image][0]: image for image in among}
    chosen = np.linspace(0, len(image_of) - 1, min(len(image_of), _MOST_PAIRS)).astype(int)
    captions, images = np.array(sorted(image_of.items()))[chosen].T
    image_vectors, text_vectors = vectors(dataset, images, captions)
    return Matrix(
        [names[caption] for caption in captions],
        [
            Image.fromarray(image.pixels) if isinstance(image, Decoded) else None
            for batch in decoded([dataset.images.paths[image] for image in images], steps)
            for image in batch
        ],
        (text_vectors @ image_vectors.T).cpu().numpy(),
    )


def draw(history: History, matrix: Matrix, *, held_out: bool) -> Image.Image:
    picture = Image.new("RGB", _SIZE, "white")
    pen = ImageDraw.Draw(picture)
    pen.text((_LEFT, 60), "Loss", _INK, _font(44))
    title = f"Cosines of texts with {'held-out' if held_out else 'training'} images"
    pen.text((_MATRIX_LEFT - 100, 60), title, _INK, _font(44))
    _curve(pen, history)
    _matrix(picture, pen, matrix)
    return picture.reduce(2)  # Pillow draws lines without smoothing.


def _curve(pen: ImageDraw.ImageDraw, history: History) -> None:
    steps = len(history.losses)
    groups = np.array_split(np.array(list(enumerate(history.losses))), min(steps, _MOST_POINTS))
    training = [tuple(group.mean(axis=0)) for group in groups]
    held = [(row["step"], row["held_out"]["loss"]) for row in history.epochs if row["held_out"]]
    highest = max(1e-3, *(loss for _, loss in training + held))

    def place(step: float, loss: float) -> tuple[float, float]:
        return _LEFT + (_RIGHT - _LEFT) * step / steps, _BOTTOM - (_BOTTOM - _TOP) * loss / highest

    for loss in _ticks(highest):
        pen.line([place(0, loss), place(steps, loss)], _RULE, 2)
        pen.text((_LEFT - 20, place(0, loss)[1]), f"{loss:g}", _MUTED, _font(28), "rm")
    for step in filter(float.is_integer, _ticks(steps)):
        pen.text((place(step, 0)[0], _BOTTOM + 20), f"{step:,.0f}", _MUTED, _font(28), "mt")
    pen.text(((_LEFT + _RIGHT) / 2, _BOTTOM + 70), "Step", _MUTED, _font(28), "mt")
    lines = (("Training", training, _BLUE, _RIGHT - 170), ("Held out", held, _ORANGE, _RIGHT))
    for name, points, colour, right in lines:
        if points:
            pen.line([place(*point) for point in points], colour, 5, "curve")
            pen.text((right, 100), name, colour, _font(32), "rs")


def _ticks(highest: float) -> list[float]:
    unit = 10.0 ** np.floor(np.log10(highest / 6))
    gap = next(unit * times for times in (1, 2, 5, 10) if highest / (unit * times) <= 6)
    return [float(gap * count) for count in range(int(highest / gap) + 1)]


def _matrix(picture: Image.Image, pen: ImageDraw.ImageDraw, matrix: Matrix) -> None:
    side = min(160, (_MATRIX_SIDE - 40) // len(matrix.captions))
    top = _TOP - 50 + side
    shades = (matrix.cosines - matrix.cosines.min()) / max(np.ptp(matrix.cosines), 1e-6)
    for at, (caption, image) in enumerate(zip(matrix.captions, matrix.images, strict=True)):
        if image:
            picture.paste(image.resize((side - 4,) * 2), (_MATRIX_LEFT + at * side, top - side - 6))
        lines = textwrap.fill(caption.encode(errors="replace").decode(), 40, max_lines=2)
        middle = (_MATRIX_LEFT - 20, top + (at + 0.5) * side)
        pen.text(middle, lines, _INK, _font(28), "rm", align="right")
    for (row, column), shade in np.ndenumerate(shades):
        x, y = _MATRIX_LEFT + column * side, top + row * side
        colour = tuple(round(244 + shade * (channel - 244)) for channel in _BLUE)
        pen.rectangle((x, y, x + side - 5, y + side - 5), colour)
        middle, ink = (x + side / 2 - 2, y + side / 2 - 2), "white" if shade > 0.65 else _INK
        pen.text(middle, f"{matrix.cosines[row, column]:z.2f}", ink, _font(26), "mm")


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has little but ASCII, so one of the system's comes first."""
    for name in ("DejaVuSans.ttf", "segoeui.ttf", "Arial Unicode.ttf"):
        try:
            return ImageFont.truetype(name, size)
        except OSError:
            continue
    return ImageFont.load_default(size)
