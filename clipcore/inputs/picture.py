"""A decoded image, which renders at any size as a person would see it."""

import contextlib
import io
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms

from clipcore.errors import ImageError
from clipcore.inputs.tones import image_from_samples
from clipcore.model.preprocessing import Preprocessing

MAX_PIXELS = 500_000_000

Pixels = NDArray[np.uint8]

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_NEARLY_WHITE = 235


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(
            f"at {width:,} × {height:,} pixels it is over the limit of "
            f"{MAX_PIXELS // 10**6} megapixels; use a smaller copy"
        )
    if not width or not height:
        raise ImageError("it has no pixels")


def check_missing(share: float) -> None:
    """A picture that is mostly filler would get a confident and wrong label."""
    if share > 0.5:
        raise ImageError("it is damaged or cut short, and most of the picture is missing")


def orientation_of(image: Image.Image) -> int | None:
    # Pillow raises all kinds of errors on malformed EXIF, and the picture is fine without it.
    with contextlib.suppress(Exception):
        return int(image.getexif()[ExifTags.Base.Orientation])
    return None


@dataclass(frozen=True)
class Picture:
    """Upright 8-bit pixels. Colours are converted after resizing, when there are few left."""

    image: Image.Image
    profile: bytes | None
    format: str = ""
    full_size: tuple[int, int] | None = None  # The file's own, unturned, if `image` is smaller.
    reduced: bool = False  # Detail was skipped on request, which changes its vector a little.
    missing: float = 0.0  # The share of the picture that a file cut short lacks.

    @classmethod
    def of(
        cls, image: Image.Image, *, orientation: int | None = None, profile: bytes | None = None
    ) -> "Picture":
        """`orientation` (an EXIF value) and `profile` replace the image's own."""
        check_size(*image.size)
        image.load()  # Pillow turns a TIFF while loading it, and then drops its orientation.
        turn = _UPRIGHT.get(orientation or orientation_of(image) or 1)
        profile = profile or image.info.get("icc_profile")
        image = _in_plain_mode(image)
        return cls(
            image if turn is None else image.transpose(turn),
            profile if isinstance(profile, bytes) else None,
        )

    def pixels(self, steps: Preprocessing) -> Pixels:
        """(size, size, 3): what the model sees."""
        width, height = self.image.size
        if isinstance(steps.resize, int):
            short = min(width, height)
            wide, high = steps.resize * width // short, steps.resize * height // short
        else:
            wide, high = steps.resize
        # Resizing only the part that the crop keeps spares a panorama's memory.
        left, top = (wide - steps.size) // 2, (high - steps.size) // 2
        right, bottom = left + steps.size, top + steps.size
        box = (
            left * width / wide,
            top * height / high,
            right * width / wide,
            bottom * height / high,
        )
        return np.asarray(self._in_srgb(self.image.resize((steps.size,) * 2, steps.resample, box)))

    def fitted(self, long_side: int) -> Image.Image:
        """The whole picture, never enlarged."""
        width, height = self.image.size
        scale = min(1, long_side / max(width, height))
        size = max(1, round(width * scale)), max(1, round(height * scale))
        return self._in_srgb(self.image.resize(size, Image.Resampling.BICUBIC, reducing_gap=1.5))

    def _in_srgb(self, image: Image.Image) -> Image.Image:
        alpha = None
        if image.mode in ("LA", "RGBA"):
            alpha, image = image.getchannel("A"), image.convert(image.mode[:-1])
        transform = _to_srgb(self.profile, image.mode) if self.profile else None
        image = transform.apply(image) if transform else image.convert("RGB")
        return _flatten(image, alpha) if alpha else image


def _in_plain_mode(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        samples = np.asarray(image)
        plain = image_from_samples(samples)
        if "transparency" in image.info:
            plain.putalpha(Image.fromarray(samples != image.info["transparency"]).convert("L"))
        return plain
    if image.mode == "La":
        return image.convert("LA")
    grey = image.mode in ("1", "L", "LA")
    if image.has_transparency_data:
        mode = "LA" if grey else "RGBA"
    else:
        mode = "L" if grey else "CMYK" if image.mode == "CMYK" else "RGB"
    return image if image.mode == mode else image.convert(mode)


@lru_cache(maxsize=16)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is damaged or meant for other channels, which viewers ignore."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None


def _flatten(image: Image.Image, alpha: Image.Image) -> Image.Image:
    """Lay the image on white, or on dark grey if it is white itself and would vanish."""
    shown = np.asarray(image.convert("L"))[np.asarray(alpha) > 32]
    white = shown.size and np.mean(shown > _NEARLY_WHITE) > 0.98
    backdrop = Image.new("RGB", image.size, "#404040" if white else "white")
    return Image.composite(image, backdrop, alpha)
