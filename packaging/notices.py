"""Gathers the licences of everything that went into the self-contained app."""

import json
import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distribution, distributions
from pathlib import Path
from string import Template

HERE = Path(__file__).parent
_LICENCE = re.compile(r"(?i)(licen[sc]e|copying|notice|patents|authors)(?!.*\.(pyc?|h)$)")
# Their wheels have no licence file, so they rely on those in licences/.
_WITHOUT_TEXT = {
    "pyside6_essentials": "LGPL-3",
    "shiboken6": "LGPL-3",
    "sentencepiece": "Apache-2.0",
    "tokenizers": "Apache-2.0",
}

Section = tuple[str, str]  # A title and a text.


def gather(sources: Iterable[str]) -> str:
    """`sources` are the files that were copied into the app."""
    files = set(map(Path, sources))
    packages = [each for each in distributions() if files & set(_files_of(each))]
    packages = list({p.name: p for p in [*packages, distribution("pyinstaller")]}.values())
    python = Path(sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib"))
    sections = [(f"Python {sys.version.split()[0]}", _read(python / "LICENSE.txt"))]
    for package in sorted(packages, key=lambda package: package.name.lower()):
        sections += of_package(package)
        if crates := _crates_in(package):
            sections.append((f"Rust crates inside {package.name}", "\n".join(crates)))
    sections += _of_system(files)
    sections += [(file.stem, _read(file)) for file in sorted((HERE / "licences").iterdir())]

    parts = [_preface()]
    first_with: dict[str, str] = {}
    for title, text in sections:
        earlier = first_with.setdefault(text, title)
        body = text if earlier == title else f"The same text as under {earlier}."
        parts.append(f"{'=' * 79}\n{title}\n{'=' * 79}\n{body}\n")
    return "\n".join(parts)


def of_package(package: Distribution) -> list[Section]:
    title = f"{package.name} {package.version}"
    found = [file for file in package.files or () if _LICENCE.match(file.name)]
    if found:
        return [(f"{title}: {file}", _read(Path(file.locate()))) for file in found]
    if name := _WITHOUT_TEXT.get(package.name.lower().replace("-", "_")):
        return [(title, f"See {name}, at the end of this file.")]
    raise SystemExit(f"{title} has no licence file. Add it to packaging/notices.py.")


def _crates_in(package: Distribution) -> list[str]:
    """A wheel's licence file leaves out what was compiled in, which its bill of materials lists."""
    bills = [file for file in package.files or () if file.match("sboms/*.cyclonedx.json")]
    parts = [part for bill in bills for part in json.loads(bill.read_text())["components"]]
    return [
        f"{part['name']} {part['version']}, by {part.get('author') or 'its contributors'}: "
        + ", ".join(licence["expression"] for licence in part["licenses"])
        for part in parts
        if part["bom-ref"].startswith("registry+")
    ]


def _of_system(files: set[Path]) -> Iterator[Section]:
    """Libraries of the Debian or Ubuntu system that builds the app."""
    owners = set()
    for file in files:
        if is_system_library(str(file)):
            # dpkg may know a file by /lib or by /usr/lib, which are one folder.
            pattern = f"*/{file.resolve().parent.name}/{file.resolve().name}"
            owners.add(subprocess.check_output(["dpkg", "-S", pattern], text=True).split(":")[0])
    for owner in sorted(owners):
        yield owner, _read(Path("/usr/share/doc", owner, "copyright"))


def is_system_library(source: str) -> bool:
    return sys.platform == "linux" and bool(re.match(r"(/usr)?/lib.*\.so", source))


def _preface() -> str:
    import pi_heif
    import rawpy

    decoders = pi_heif.libheif_info()["decoders"]
    return Template(_read(HERE / "notices-preface.txt")).substitute(
        qt=distribution("PySide6_Essentials").version,
        heif=pi_heif.libheif_version(),
        de265=decoders["libde265"].replace("HEVC decoder, version ", ""),
        raw=".".join(map(str, rawpy.libraw_version or ())),
    )


def _files_of(package: Distribution) -> Iterator[Path]:
    return (Path(file.locate()) for file in package.files or ())


def _read(file: Path) -> str:
    return file.read_text("utf-8", "replace")
