"""Tells from their names which of a folder's files belong to one photo."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from clipcore.inputs.files import IMAGE_SUFFIXES


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


# What a camera saves beside a RAW file, and what a Live Photo's still can be.
_FROM_CAMERA = _suffixes("jpg jpeg jpe heic heif hif")
_RAW = IMAGE_SUFFIXES - _FROM_CAMERA - _suffixes("jfif mpo png webp avif jxl tif tiff gif bmp")
_CLIPS = _suffixes("mov mp4")
_SIDECARS = _suffixes("xmp aae acr pp3 dop arp on1 thm wav json txt")
_TAKEOUT = ".supplemental-metadata.json"
_DARKTABLE_VERSION = re.compile(r"(.+)(_\d\d)", re.DOTALL)

# The owner of a RAW file, a clip or a sidecar named like IMG.xmp: whatever has its stem.
ANY = "*"


class Kind(Enum):
    IMAGE = auto()
    RAW = auto()
    CLIP = auto()
    SIDECAR = auto()


class Name(NamedTuple):
    stem: str
    tail: str  # Such as ".JPG" or ".CR2.xmp".
    kind: Kind
    owner: str  # The folded suffix of the image that it is, or is named after; or ANY.

    def __str__(self) -> str:
        return self.stem + self.tail


@dataclass(eq=False)
class Family:
    """One photo's files. Of a RAW+JPEG pair, the JPEG is first."""

    images: list[Name]
    companions: list[Name] = field(default_factory=list)
    # Companions that may as well be another photo's, with how many photos that makes.
    shared: dict[Name, int] = field(default_factory=dict)

    @property
    def names(self) -> list[Name]:
        return [*self.images, *self.companions, *self.shared]


def folded(name: str) -> str:
    """Equal for names that some file system takes for the same."""
    if name.isascii():
        return name.lower()
    # Windows compares in upper case. Apple's HFS+ ignores joiners and direction marks.
    plain = "".join(char for char in name if unicodedata.category(char) != "Cf")
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", plain).upper().casefold())


def parsed(name: str) -> Name:
    """A file of no known kind counts as an image, since images are known by their content."""
    stem, tail = _split(name)
    suffix = tail.lower()
    if suffix in _SIDECARS:
        if name.endswith(_TAKEOUT) and name != _TAKEOUT:
            stem, tail = name[: -len(_TAKEOUT)], _TAKEOUT
        base, inner = _split(stem)
        if inner.lower() in IMAGE_SUFFIXES or inner.lower() in _CLIPS:
            return Name(base, inner + tail, Kind.SIDECAR, inner.lower())
        return Name(stem, tail, Kind.SIDECAR, ANY)
    if suffix in _RAW or suffix in _CLIPS:
        return Name(stem, tail, Kind.RAW if suffix in _RAW else Kind.CLIP, ANY)
    return Name(stem, tail, Kind.IMAGE, folded(tail))


class Families:
    """Lists each folder once."""

    def __init__(self) -> None:
        self._folders: dict[str, dict[str, list[Name]]] = {}
        self._known: dict[tuple[str, str], Family] = {}

    def of(self, folder: str, name: str) -> Family:
        """Raises `OSError` if the folder can't be listed."""
        if family := self._known.get((folder, name)):
            return family
        if folder not in self._folders:
            with os.scandir(folder) as entries:
                self._folders[folder] = by_stem(e.name for e in entries if not e.is_dir())
        image = parsed(name)
        if image.kind not in (Kind.IMAGE, Kind.RAW):  # An image named like something else.
            return self._known.setdefault((folder, name), Family([image]))
        namesakes = self._folders[folder].get(folded(image.stem), [])
        if image not in namesakes:
            about = os.lstat(os.path.join(folder, name))  # It may be typed in another case.
            for other in namesakes:
                alike = folded(str(other)) == folded(name)
                if alike and os.path.samestat(about, os.lstat(os.path.join(folder, str(other)))):
                    image = other
        for family in _families(namesakes if image in namesakes else [image]):
            for member in family.images:
                self._known.setdefault((folder, str(member)), family)
        return self._known.setdefault((folder, name), self._known[folder, str(image)])


def _split(name: str) -> tuple[str, str]:
    dot = name.rfind(".")
    return (name[:dot], name[dot:]) if dot > 0 else (name, "")


def by_stem(listing: Iterable[str]) -> dict[str, list[Name]]:
    """A folder's names, by the folded stem of the photo that each would belong to."""
    names = set(listing)
    groups = defaultdict(list)
    for name in map(parsed, sorted(names)):
        # darktable keeps a second edit of IMG.CR2 in IMG_01.CR2.xmp.
        if name.kind is Kind.SIDECAR and (version := _DARKTABLE_VERSION.fullmatch(name.stem)):
            suffix = name.tail[: len(name.owner)]
            if version[1] + suffix in names and name.stem + suffix not in names:
                name = name._replace(stem=version[1], tail=version[2] + name.tail)
        groups[folded(name.stem)].append(name)
    return groups


def _families(names: list[Name]) -> list[Family]:
    if len(names) == 1:
        return [Family(names)]
    stems = dict.fromkeys(name.stem for name in names)
    if len(stems) > 1 and len({folded(name.tail) for name in names}) < len(names):
        # Both a.jpg and A.jpg are there, so this file system tells their sidecars apart too.
        return [f for stem in stems for f in _families([n for n in names if n.stem == stem])]
    images = [name for name in names if name.kind is Kind.IMAGE]
    raws = [name for name in names if name.kind is Kind.RAW]
    paired = [name for name in images if raws and name.owner in _FROM_CAMERA]
    pair = [Family(paired + raws)] if raws else []
    families = pair + [Family([name]) for name in images if name not in paired]
    stills = [
        f for f in families if f.images[0].kind is Kind.RAW or f.images[0].owner in _FROM_CAMERA
    ]
    has_clip = any(name.kind is Kind.CLIP for name in names)
    for name in names:
        if name.kind is Kind.CLIP or (has_clip and name.owner in _CLIPS):
            owners = pair or stills
        elif name.kind is not Kind.SIDECAR:
            continue
        elif name.owner == ANY:
            owners = pair or families
        else:
            exact = [f for f in families if any(f"{i.tail}." in name.tail for i in f.images)]
            owners = exact or [
                f for f in families if any(i.tail.lower() == name.owner for i in f.images)
            ]
        for family in owners:
            if len(owners) == 1:
                family.companions.append(name)
            else:
                family.shared[name] = len(owners)
    return families
