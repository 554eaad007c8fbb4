"""Picks names that are valid, and distinct, on every common file system."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from clipcore.inputs.companions import ANY, Name, by_stem, folded, parsed
from clipcore.inputs.files import is_system_name
from clipcore.organize import disk

_MOST_BYTES, _MOST_FOLDER_BYTES = 255, 100
# Besides Windows' own list: control characters, lone surrogates and text-direction overrides.
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)
_NUMBER = re.compile(r"( \(\d+\))+$")


def folder_name(label: str) -> str:
    name = _FORBIDDEN.sub("_", unicodedata.normalize("NFC", " ".join(label.split())))
    name = _cut(name.strip(". "), _MOST_FOLDER_BYTES).rstrip(". ")
    # The library would pass over a folder that is named like a recycle bin.
    return f"_{name}" if not folded(name) or _DEVICE.match(name) or is_system_name(name) else name


def label_folders(labels: Iterable[str], target: str) -> dict[str, str]:
    """A folder of its own for each label. One that is there in another case is used as it is."""
    names = _listing(target)
    existing = {folded(name): name for name in names}
    folders: dict[str, str] = {}
    used = set()
    # A label that is a good name as it stands keeps it.
    for label in sorted(set(labels), key=lambda label: (label != folder_name(label), label)):
        for number in count(1):
            name = _numbered(folder_name(label), number)
            path = os.path.join(target, name if name in names else existing.get(folded(name), name))
            # A link could lead out of the target.
            if folded(name) not in used and (not os.path.lexists(path) or is_real_folder(path)):
                used.add(folded(name))
                folders[label] = path
                break
    return folders


def is_real_folder(path: str) -> bool:
    """Neither a symbolic link nor one of Windows' junctions."""
    parent = os.path.realpath(os.path.dirname(path))
    inside = os.path.dirname(os.path.realpath(path)) == parent
    return inside and os.path.isdir(path) and not os.path.islink(path)


class Folder:
    """The names in one destination: those that are there, and those given out so far."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._owners: dict[str, set[str]] = defaultdict(set)  # By folded stem.
        self._numbers: dict[tuple[str, frozenset[str]], int] = {}
        self._namesakes: dict[str, list[Name]] = defaultdict(list)
        self._by_size: dict[object, list[Name]] = defaultdict(list)
        self._by_content: dict[object, list[str]] = defaultdict(list)
        for stem, names in by_stem(_listing(path)).items():
            self._namesakes[_base(names[0])] += names
            for name in names:
                self._owners[stem].add(name.owner)
                self._owners[folded(parsed(str(name)).stem)].add(name.owner)

    def claim(self, names: Sequence[Name]) -> list[str]:
        """Paths for one photo's files, which all get the same number if any of them clashes.

        It is also a clash to seem to belong to another photo, as IMG.jpg would beside IMG.CR2.
        """
        owners = frozenset(name.owner for name in names)
        series = folded(names[0].stem), owners
        number = self._numbers.get(series, 0)
        while True:
            number += 1
            stems = [name.stem for name in names] if number == 1 else _stems(names, number)
            files = [stem + name.tail for stem, name in zip(stems, names, strict=True)]
            # darktable's IMG_01.CR2.xmp has a stem of its own, too.
            own = {folded(stems[0]), *(folded(parsed(file).stem) for file in files[1:])}
            there = [self._owners[stem] for stem in own]
            if not any(other and (ANY in other | owners or other & owners) for other in there):
                break
        for other in there:
            other |= owners
        self._numbers[series] = number
        return [f"{self.path}{os.sep}{file}" for file in files]

    def earlier_copies(self, names: Sequence[Name], first: str, size: int) -> Iterator[list[str]]:
        """Where an earlier sort may have put these files, going by the bytes of the `first`."""
        if not self._namesakes and not self._by_size:
            return
        if (base := _base(names[0])) in self._namesakes:
            for name in self._namesakes.pop(base):
                if os.path.isfile(path := os.path.join(self.path, str(name))):
                    self._by_size[base, name.tail, os.path.getsize(path)].append(name)
        if (key := (base, names[0].tail, size)) not in self._by_size:
            return
        while self._by_size[key]:  # Each is read once, however many share a name and a size.
            name = self._by_size[key].pop()
            self._by_content[key, disk.digest(os.path.join(self.path, str(name)))].append(name.stem)
        for stem in self._by_content[key, disk.digest(first)]:
            number = stem.removeprefix(names[0].stem)
            yield [os.path.join(self.path, name.stem + number + name.tail) for name in names]


def _base(name: Name) -> str:
    return folded(_NUMBER.sub("", name.stem))


def _stems(names: Sequence[Name], number: int) -> list[str]:
    room = _MOST_BYTES - len(_numbered("", number)) - max(len(os.fsencode(n.tail)) for n in names)
    if all(len(os.fsencode(name.stem)) <= room for name in names):
        return [_numbered(name.stem, number) for name in names]
    return [_numbered(_cut(names[0].stem, room), number)] * len(names)


def _numbered(stem: str, number: int) -> str:
    return stem if number == 1 else f"{stem} ({number})"


def _cut(text: str, most_bytes: int) -> str:
    text = text[: max(0, most_bytes)]
    while text and len(os.fsencode(text)) > most_bytes:
        text = text[:-1]
    return text


def _listing(folder: str) -> set[str]:
    try:
        return set(os.listdir(folder))
    except FileNotFoundError:
        return set()
