"""Installs ClipDesk into .venv, then starts it or tests it. Uses only the standard library.

python packaging/bootstrap.py run [PATH...] [--labels "cat, dog"]
python packaging/bootstrap.py test [PYTEST ARGUMENTS]
"""

import ctypes
import hashlib
import os
import re
import runpy
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")
PINS = ROOT / "packaging" / "constraints.txt"
TORCH_INDEX = "https://download.pytorch.org/whl"

# What Qt loads on Linux, with the Debian and the Fedora package for each.
QT_LIBRARIES = {
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libgssapi_krb5.so.2": ("libgssapi-krb5-2", "krb5-libs"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
}
# The programs that the tests run, likewise.
TEST_PROGRAMS = {"exiftool": ("libimage-exiftool-perl", "perl-Image-ExifTool")}


def main(arguments: list[str]) -> int:
    if arguments[:1] not in (["run"], ["test"]):
        print(__doc__, file=sys.stderr)
        return 2
    if sys.version_info < (3, 11):  # noqa: UP036 - any Python may be the one to run this.
        sys.exit("ClipDesk needs Python 3.11 or newer.")
    command, *rest = arguments
    try:
        install_system_packages(testing=command == "test")
        install_packages("[test]" if command == "test" else "")
    except subprocess.CalledProcessError as error:
        sys.exit(
            f"Setting up stopped at: {' '.join(map(str, error.cmd))}\nRun this again to retry."
        )
    if command == "test":
        return test(rest)
    start = [str(PROGRAMS / "clipdesk"), *rest]
    if os.name == "posix":
        os.execv(start[0], start)  # So that a signal meant for the window reaches it.
    return subprocess.call(start)


def test(pytest_arguments: list[str]) -> int:
    checks = (
        ["ruff", "check", "."],
        ["ruff", "format", "--check", "."],
        ["mypy"],
        ["lint-imports"],
        ["pytest", *pytest_arguments],
    )
    results = [subprocess.call([PROGRAMS / tool, *more], cwd=ROOT) for tool, *more in checks]
    failed = [" ".join(check) for check, result in zip(checks, results, strict=True) if result]
    if failed:
        print(f"Failed: {'; '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


def install_packages(extras: str) -> None:
    inputs = PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    stamp = VENV / f"installed-{hashlib.sha256(inputs).hexdigest()[:16]}{extras}"
    if stamp.exists() and PYTHON.exists():
        return
    print(f"Installing ClipDesk into {VENV}. This takes a few minutes, once.", file=sys.stderr)
    if not (PYTHON.exists() and shutil.which("pip", path=PROGRAMS)):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    install_torch(PYTHON, for_gpu=True)
    subprocess.check_call(pip(PYTHON, "--editable", f"{ROOT}{extras}"))
    for old in VENV.glob("installed-*"):
        if old.name[:26] != stamp.name[:26]:
            old.unlink()
    stamp.touch()


def install_torch(python: Path, *, for_gpu: bool) -> None:
    """PyPI has one build for each system, which on Linux brings gigabytes of CUDA."""
    if sys.platform == "darwin":
        return
    gpus = runpy.run_path(str(ROOT / "clipcore" / "runtime" / "gpus.py"))
    gpu = gpus["torch_build"]() if for_gpu else None
    build = gpu[1] if gpu else "cpu"
    wanted = re.findall(r"(?m)^torch==\S+", PINS.read_text())[0] + f"+{build}"
    # A copy that is installed, or in pip's own wheel folders, needs no download.
    at_hand = subprocess.run(pip(python, "--no-index", "--no-deps", wanted), capture_output=True)
    # Only a GPU build needs libraries from that index. All else comes from PyPI afterwards.
    source = ["--extra-index-url", f"{TORCH_INDEX}/{build}", *([] if gpu else ["--no-deps"])]
    if at_hand.returncode and subprocess.call(pip(python, *source, wanted)):
        print(f"{wanted} is not to be had, so PyPI's build is used.", file=sys.stderr)


def pip(python: Path, *arguments: str) -> list[str]:
    return [str(python), "-m", "pip", "install", "--constraint", str(PINS), *arguments]


def install_system_packages(*, testing: bool) -> None:
    missing = [name for name in QT_LIBRARIES if sys.platform == "linux" and not loads(name)]
    missing += [name for name in TEST_PROGRAMS if testing and not shutil.which(name)]
    if not missing:
        return
    commands = install_commands(missing)
    if not commands:
        print(f"ClipDesk needs these from your system: {' '.join(missing)}", file=sys.stderr)
    elif os.geteuid() == 0:
        subprocess.check_call(" && ".join(commands), shell=True)
    else:
        sys.exit(
            "Some system packages are missing. Install them with this line, then run this again:\n"
            + " && ".join(f"sudo {command}" for command in commands)
        )


def install_commands(missing: list[str]) -> list[str]:
    packages = QT_LIBRARIES | TEST_PROGRAMS
    debian, fedora = map(" ".join, zip(*(packages[name] for name in missing), strict=True))
    if shutil.which("apt-get"):
        return ["apt-get update", f"apt-get install -y {debian}"]
    return [f"dnf install -y {fedora}"] if shutil.which("dnf") else []


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
