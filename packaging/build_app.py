"""Builds the self-contained app for this system, into dist/. Uses only the standard library.

python packaging/build_app.py
"""

import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tomllib
import venv
from pathlib import Path

import bootstrap
from bootstrap import ROOT

HERE, WORK, DIST = ROOT / "packaging", ROOT / "build", ROOT / "dist"
FOLDER = DIST / "ClipDesk"
# Apart from .venv, so that no test tool and no GPU build of torch ends up in the app.
PYTHON = WORK / "venv" / bootstrap.PYTHON.relative_to(bootstrap.VENV)
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]


def main() -> None:
    bootstrap.install_system_packages(testing=False)
    if not PYTHON.exists():
        venv.create(WORK / "venv", with_pip=True, symlinks=os.name != "nt")
    bootstrap.install_torch(PYTHON, for_gpu=False)
    shutil.rmtree(WORK / "lib", ignore_errors=True)  # setuptools would keep deleted modules.
    run(*bootstrap.pip(PYTHON, str(ROOT), "pyinstaller"))
    places = ("--workpath", WORK / "pyinstaller", "--distpath", DIST)
    run(PYTHON, "-m", "PyInstaller", "--noconfirm", "--clean", *places, HERE / "clipdesk.spec")
    shutil.copy(FOLDER / "_internal" / "NOTICES.txt", FOLDER)
    wrap = {"Linux": wrap_for_linux, "Darwin": wrap_for_macos, "Windows": wrap_for_windows}
    print(wrap[platform.system()](f"ClipDesk-{VERSION}"))


def wrap_for_linux(name: str) -> Path:
    shutil.copytree(HERE / "linux", FOLDER, dirs_exist_ok=True)
    shutil.copy(ROOT / "resources" / "clipdesk.svg", FOLDER)
    archive = DIST / f"{name}-linux-{platform.machine()}.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
        tar.add(FOLDER, FOLDER.name)
    return archive


def wrap_for_macos(name: str) -> Path:
    archive = DIST / f"{name}-macos-{platform.machine()}.zip"
    run("ditto", "-c", "-k", "--keepParent", DIST / "ClipDesk.app", archive)  # Which keeps links.
    return archive


def wrap_for_windows(name: str) -> Path:
    listing = "from clipcore.inputs.files import IMAGE_SUFFIXES; print(*sorted(IMAGE_SUFFIXES))"
    suffixes = subprocess.check_output([PYTHON, "-P", "-c", listing], text=True).split()
    (WORK / "suffixes.iss").write_text(
        "".join(
            rf'Root: HKA; Subkey: "Software\Classes\{suffix}\OpenWithProgids"; ValueType: string; '
            'ValueName: "ClipDesk.Image"; ValueData: ""; Flags: uninsdeletevalue\n'
            for suffix in suffixes
        )
    )
    usual = Path(os.environ["PROGRAMFILES(X86)"], "Inno Setup 6", "ISCC.exe")
    installer = DIST / f"{name}-windows-setup.exe"
    options = (f"/DVersion={VERSION}", f"/O{DIST}", f"/F{installer.stem}")
    run(shutil.which("iscc") or usual, *options, HERE / "windows" / "clipdesk.iss")
    return installer


def run(*command: str | Path) -> None:
    # Not in the root, where the source would be imported in place of the installed package.
    if subprocess.call(command, cwd=WORK):
        sys.exit(f"The build stopped at: {' '.join(map(str, command))}")


if __name__ == "__main__":
    main()
