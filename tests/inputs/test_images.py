import io
import os
import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

from clipcore.errors import ImageError
from clipcore.inputs.files import find_images
from clipcore.inputs.formats import jxl
from clipcore.inputs.images import open_image
from tests.support import photos

RGB = np.asarray(Image.open(photos.CAT).convert("RGB").resize((120, 80)))
GREY = np.asarray(Image.fromarray(RGB).convert("L"))
FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP"]


def saved(image, kind, **options):
    buffer = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        buffer, kind, **options
    )
    return buffer.getvalue()


def tiff(samples, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, samples, **options)
    return buffer.getvalue()


def seen(source, short_side=32):
    return np.asarray(open_image(source, short_side).fitted(10_000)).astype(int)


def difference(source, expected):
    return np.abs(seen(source) - np.atleast_3d(expected)).mean()


@pytest.mark.parametrize("kind", FORMATS)
def test_a_format_is_told_by_content(tmp_path, kind):
    (tmp_path / "photo.cr2").write_bytes(saved(RGB, kind))
    assert difference(tmp_path / "photo.cr2", RGB) < 6


@pytest.mark.parametrize("kind", ["PPM", "TGA", "ICO", "PCX", "EPS", "JPEG2000"])
def test_other_decoders_are_not_enabled(kind):
    with pytest.raises(ImageError, match="not a JPEG"):
        seen(saved(RGB, kind))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation_comes_out_upright(kind, orientation):
    image = Image.fromarray(RGB)
    exif = image.getexif()
    exif[0x0112] = orientation
    data = saved(RGB, kind, exif=exif.tobytes())
    assert difference(data, np.asarray(ImageOps.exif_transpose(image))) < 6


@pytest.mark.parametrize("exif", [b"Exif\0\0junk", b"Exif\0\0II*\0\xff\xff\xff\xff", b"Exif\0\0"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_odd_exif_is_ignored(exif):
    assert difference(saved(RGB, "JPEG", exif=exif), RGB) < 6


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("write", [tiff, imagecodecs.png_encode, imagecodecs.jpegxl_encode])
@pytest.mark.parametrize("picture", [RGB, GREY], ids=["rgb", "grey"])
def test_deep_samples_keep_their_tones(picture, write, bits):
    assert difference(bytes(write(picture.astype(np.uint16) << (bits - 8))), picture) < 1


@pytest.mark.parametrize("white", [1, 255])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_float_samples_keep_their_tones(dtype, white):
    samples = (RGB / 255 * white).astype(dtype)
    samples[0, 0], samples[0, 1] = np.nan, np.inf
    assert difference(tiff(samples, photometric="rgb"), RGB) < 1


def test_measurements_in_other_units_are_stretched():
    shown = seen(tiff(GREY.astype(np.float32) * 37 - 4000))
    assert (shown.min(), shown.max()) == (0, 255)
    assert np.corrcoef(shown[..., 0].ravel(), GREY.ravel())[0, 1] > 0.999


def test_a_deep_tiff_may_be_planar_turned_or_have_more_bands():
    deep = RGB.astype(np.uint16) * 257
    planes = tiff(np.moveaxis(deep, 2, 0), photometric="rgb", planarconfig="separate")
    assert difference(planes, RGB) == 0
    assert difference(tiff(np.rot90(deep), extratags=[(274, "H", 1, 6)]), RGB) == 0
    infrared = np.dstack([deep, np.zeros_like(deep[..., 0])])
    assert difference(tiff(infrared, photometric="rgb", extrasamples=["unspecified"]), RGB) == 0


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_is_not_inverted(kind):
    assert difference(saved(Image.fromarray(RGB).convert("CMYK"), kind), RGB) < 6


def test_a_colour_profile_is_applied_and_a_broken_one_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    assert difference(saved(RGB, "PNG", icc_profile=swapped), RGB[..., ::-1]) < 1
    assert difference(saved(RGB, "PNG", icc_profile=b"not a profile"), RGB) == 0
    jpeg = saved(RGB, "JPEG", icc_profile=swapped)
    assert difference(bytes(imagecodecs.jpegxl_encode_jpeg(jpeg)), RGB[..., ::-1]) < 6


def test_colours_under_transparent_pixels_do_not_show():
    hidden = np.dstack([RGB, np.full(GREY.shape, 255, np.uint8)])
    hidden[:, 61:, 3] = 0
    other = hidden.copy()
    other[:, 61:, :3] = (0, 255, 0)
    first, second = (open_image(saved(image, "PNG"), 32).fitted(50) for image in (hidden, other))
    assert first.tobytes() == second.tobytes()
    assert first.getpixel((45, 10)) == (255, 255, 255)


def test_a_white_logo_does_not_vanish():
    logo = Image.new("RGBA", (40, 40), (255, 255, 255, 0))
    logo.paste("white", (10, 10, 30, 30))
    assert np.ptp(seen(saved(logo, "PNG"))) > 150


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "BMP"])
def test_a_slightly_cut_file_opens_and_a_mostly_missing_one_is_refused(kind):
    data = saved(RGB, kind)
    assert difference(data[: int(len(data) * 0.97)], RGB) < 15
    with pytest.raises(ImageError, match="damaged"):
        seen(data[: len(data) // 4])


def png_header(width, height):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n\0\0\0\x0d"
        + chunk
        + struct.pack(">I", zlib.crc32(chunk))
        + b"\0\0\0\0IDAT"
    )


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    "header",
    [
        png_header(25_000, 20_001),
        png_header(10**6, 10**6),
        b"\xff\x0a" + (3 << 1 | 29_999 << 3 | 1 << 33).to_bytes(8, "little"),
    ],
)
def test_an_image_over_the_limit_is_refused_from_its_header(header):
    with pytest.raises(ImageError, match="limit of 500 megapixels"):
        seen(header)


def test_a_panorama_past_pillows_own_limit_opens():
    assert open_image(saved(Image.new("L", (40_000, 5_000), 90), "JPEG"), 224).fitted(80).size == (
        80,
        10,
    )


@settings(max_examples=25)
@given(st.integers(1, 700), st.sampled_from([0, 0.5, 1, 1.5, 2]))
def test_the_size_of_a_jpeg_xl_is_read_from_its_header(height, ratio):
    width = max(1, int(height * ratio))
    data = imagecodecs.jpegxl_encode(np.zeros((height, width, 3), np.uint8), effort=1)
    assert jxl._size(bytes(data[:16])) == (width, height)


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(FORMATS), st.integers(20, 900), st.binary(min_size=1, max_size=2))
def test_damage_gives_a_picture_or_an_image_error(kind, at, junk):
    data = saved(RGB, kind)
    try:
        assert open_image(data[:at] + junk + data[at + len(junk) :], 32).fitted(8).mode == "RGB"
    except ImageError as error:
        assert str(error)


def test_what_is_no_image_says_why(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    for source, reason in (
        (tmp_path / "pipe.jpg", "not a file"),
        (tmp_path / "gone.jpg", "no such file"),
        (b"", "empty"),
        (b"\0\0\0\x18ftypmp42", "video"),
    ):
        with pytest.raises(ImageError, match=reason):
            seen(source)


def dng(preview_side):
    """A red scene on the sensor with a blue preview, to tell which was used. It is on its side."""
    buffer, mosaic = io.BytesIO(), np.full((200, 300), 2000, np.uint16)
    mosaic[::2, ::2] = 50_000
    tags = [(50706, "B", 4, (1, 4, 0, 0)), (271, "s", 0, "Test"), (274, "H", 1, 6)]
    pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(buffer) as file:
        preview = np.full((preview_side, preview_side * 3 // 2, 3), (0, 0, 255), np.uint8)
        file.write(preview, subfiletype=1, subifds=1, extratags=tags)
        file.write(mosaic, photometric="cfa", extratags=pattern)
    return buffer.getvalue()


@pytest.mark.parametrize(("preview_side", "channel"), [(100, 2), (40, 0)])
def test_a_raw_uses_its_preview_only_if_it_is_large_enough(preview_side, channel):
    shown = seen(dng(preview_side), short_side=64)
    assert shown.shape == (150, 100, 3)
    assert shown.mean(axis=(0, 1)).argmax() == channel


def test_every_still_from_real_cameras_and_editors_opens(shared_data):
    folder = shared_data / "formats"
    found = [file for file in find_images([folder]) if isinstance(file, Path)]
    assert set(found) == {p for p in folder.iterdir() if p.suffix not in (".xmp", ".mov", ".mp4")}
    shown = {file.name: open_image(file, 224).fitted(600) for file in found}
    flat = {name for name, image in shown.items() if np.asarray(image).std() < 2}
    assert flat == {"DSC8695.dng", "67-0_length_string.jpg"}
    assert shown["iphone_7.heic"].size == (450, 600)
    assert shown["canon_eos_6d.dng"].width == 600
    for name in ("Landscape_6.jpg", "Landscape_8.jpg"):
        assert np.abs(np.asarray(shown[name], int) - shown["Landscape_1.jpg"]).mean() < 3


def test_a_heic_with_both_rotations_is_turned_once(shared_data):
    data = (shared_data / "formats" / "IMG_2682.heic").read_bytes()
    make = data.index(b"\x01\x0f\0\x02", data.index(b"MM\0*"))  # Its first EXIF entry.
    data = data[:make] + b"\x01\x12\0\x03\0\0\0\x01\0\x06\0\0" + data[make + 12 :]
    assert open_image(data.replace(b"irot\0", b"irot\x03"), 224).image.size == (3024, 4032)
    assert open_image(data.replace(b"irot\0", b"irot\x02"), 224).image.size == (4032, 3024)
    with pytest.raises(ImageError, match="cut short"):
        open_image(data[: len(data) // 4], 224)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF"])
@pytest.mark.parametrize("paper", [0, 255])
def test_a_plain_background_is_not_taken_for_missing_data(kind, paper):
    page = np.full((400, 120, 3), paper, np.uint8)
    page[:80] = RGB
    assert difference(saved(page, kind)[: -2 if kind == "JPEG" else -22], page) < 60


def test_tiffs_that_pillow_refuses_open():
    inks = np.dstack([255 - RGB, np.zeros_like(GREY), np.full_like(GREY, 255)])
    assert difference(tiff(inks, photometric="separated", extrasamples=["unassalpha"]), RGB) < 1
    assert difference(tiff(RGB, bigtiff=True, byteorder=">"), RGB) == 0
    assert difference(tiff(RGB, compression="jpegxl"), RGB) < 6


def test_a_stuck_pixel_or_a_highlight_does_not_darken_the_rest():
    twelve_bits, light = RGB.astype(np.uint16) << 4, (RGB / 255).astype(np.float32) ** 2.2
    twelve_bits[0, 0], light[:1] = 65535, 30
    assert difference(tiff(twelve_bits), RGB) < 1
    assert difference(tiff(light, photometric="rgb"), RGB) < 3
