"""PyInstaller's recipe, run by build_app.py: two programs that share one folder of libraries."""

import re
import sys
from importlib.metadata import version
from pathlib import Path

from PIL import ImageQt
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

import clipcore.resources
from clipcore.inputs.files import IMAGE_SUFFIXES

HERE, WORK = Path(SPECPATH), Path(workpath)
sys.path.append(SPECPATH)
import notices

# readline is under the GPL. The rest is only imported by code that ClipDesk never runs.
UNUSED = ["readline", "tkinter", "setuptools", "pkg_resources", "hf_xet", "PyInstaller"]
# Some other parts of Qt are under the GPL only, so these are named one by one.
QT_LIBRARIES = "Core DBus Gui Network OpenGL Svg WaylandClient Widgets WlShellIntegration XcbQpa"
QT_PLUGINS = (
    r"(iconengines|styles|wayland-(decoration|shell)[\w-]+)/|imageformats/.*(gif|jpeg|svg|tiff|webp)"
    r"|platforms/.*(cocoa|offscreen|wayland|windows|xcb)|platformthemes/.*portal"
    r"|platforminputcontexts/.*(compose|ibus)"
)
# Any other library of a Linux desktop is the user's own, to suit their drivers and fonts.
SYSTEM_LIBRARIES = (
    r"lib(python|bz2|crypto|ssl|ffi|lzma|sqlite3|uuid|xkbcommon"
    r"|xcb-(cursor|icccm|image|keysyms|render-util|shape|util|xkb))"
)


def is_wanted(entry):
    name, source = Path(entry[0]).as_posix(), entry[1]
    if notices.is_system_library(source):
        return re.match(SYSTEM_LIBRARIES, name) or "lib-dynload" in name
    if plugin := re.match(r"PySide6/(?:Qt/)?plugins/(.*)", name):
        return re.match(QT_PLUGINS, plugin[1])
    if library := re.search(r"(?:^|/)(?:lib)?Qt6?([A-Z]\w+)", name):
        return library[1] in QT_LIBRARIES.split()
    # Qt's own translations, and the programs with which torch tests itself.
    return not re.match(r"PySide6/.*translations/|torch/(test/|bin/(?!torch_shm_manager))", name)


def analyse(name, without, hidden=(), datas=()):
    found = Analysis(
        [str(HERE / "frozen_environment.py"), str(HERE / f"frozen_{name}.py")],
        # Children get their functions by name, and some packages import theirs on first use.
        hiddenimports=[*collect_submodules("clipcore"), *collect_submodules("imagecodecs"), *hidden],
        datas=[*collect_data_files("clipcore.resources"), *copy_metadata("clipdesk"), *datas],
        excludes=[*UNUSED, *without],
    )
    # direct_url.json names the folder in which the app was built.
    found.datas = [e for e in found.datas if is_wanted(e) and "direct_url.json" not in e[0]]
    found.binaries = list(filter(is_wanted, found.binaries))
    return found


def draw_icon():
    """PyInstaller converts a PNG to each system's own format."""
    reader = QImageReader(str(Path(clipcore.resources.__file__).with_name("clipdesk.svg")))
    reader.setScaledSize(QSize(1024, 1024))
    ImageQt.fromqimage(reader.read()).save(WORK / "clipdesk.png")
    return str(WORK / "clipdesk.png")


# Apart, so that a child never loads Qt and the window never loads torch.
programs = {
    "clipcore": analyse("clipcore", ["PySide6"], collect_submodules("huggingface_hub")),
    "clipdesk": analyse("clipdesk", ["torch"], datas=collect_data_files("qtawesome")),
}
icon, parts, sources = draw_icon(), [], []
for name, found in programs.items():
    program = EXE(
        PYZ(found.pure),
        found.scripts,
        name=name,
        console=name == "clipcore",
        icon=None if sys.platform == "linux" else icon,
        exclude_binaries=True,
    )
    parts += [program, found.binaries, found.datas]
    sources += [source for _, source, _ in [*found.pure, *found.binaries, *found.datas] if source]

(WORK / "NOTICES.txt").write_text(notices.gather(sources), "utf-8")
folder = COLLECT(*parts, [("NOTICES.txt", str(WORK / "NOTICES.txt"), "DATA")], name="ClipDesk")

if sys.platform == "darwin":
    # "Alternate" offers ClipDesk under Open With, and never makes it the default.
    viewer = {"CFBundleTypeRole": "Viewer", "LSHandlerRank": "Alternate"}
    suffixes = sorted(suffix[1:] for suffix in IMAGE_SUFFIXES)
    BUNDLE(
        folder,
        name="ClipDesk.app",
        icon=icon,
        bundle_identifier="app.clipdesk.ClipDesk",
        version=version("clipdesk"),
        info_plist={
            "CFBundleExecutable": "clipdesk",
            "CFBundleDocumentTypes": [
                viewer | {"CFBundleTypeName": "Image", "CFBundleTypeExtensions": suffixes},
                viewer | {"CFBundleTypeName": "Folder", "LSItemContentTypes": ["public.folder"]},
            ],
        },
    )
