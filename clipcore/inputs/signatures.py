"""Tells an image's format from its first bytes."""

import re

HEAD_BYTES = 64
A_SIDECAR = "it is a sidecar, not an image"

# The first match wins. Most camera RAW files are TIFFs, which only their tags set apart.
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "GIF": rb"GIF8[79]a",
    "WEBP": rb"RIFF....WEBP",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "JXL": rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n",
    # Canon (three kinds), Phase One, Olympus, Panasonic, Fujifilm, Minolta, Sigma.
    "RAW": rb"II\*\0....CR|....ftypcrx |II....HEAPCCDR|II\*\0....IIII|IIR[OS]|MMOR|IIU\0"
    rb"|FUJIFILM|\0MRM|FOVb",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "AVIF": rb"....ftyp(....)*?avi[fs]",
    "HEIC": rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)",
}


def format_of(head: bytes) -> str | None:
    head = head[:HEAD_BYTES]
    return next((name for name, mark in _SIGNATURES.items() if re.match(mark, head, re.S)), None)


def why_not_an_image(head: bytes) -> str:
    if not head:
        return "the file is empty"
    if re.match(
        rb"....(ftyp|moov|mdat|wide)|RIFF....AVI |\x1aE\xdf\xa3|\0\0\x01\xba|(....)?G@\0",
        head,
        re.S,
    ):
        return "it is a video, which is not supported"
    if b"xpacket" in head or b"xmpmeta" in head:
        return A_SIDECAR
    return "it is not a JPEG, PNG, WebP, HEIC, AVIF, JPEG XL, TIFF, GIF, BMP or camera RAW image"
