import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
PLACES = {"app": "app", "clipcore": "clipcore", "resources": "clipcore/resources"}


def test_the_wheel_holds_every_source_and_resource_and_both_commands(tmp_path):
    expected = set()
    for folder, place in PLACES.items():  # A copy, since a build leaves files behind.
        copy = shutil.copytree(
            ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__", ".*")
        )
        files = filter(Path.is_file, copy.rglob("*"))
        expected |= {f"{place}/{file.relative_to(copy).as_posix()}" for file in files}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True)

    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        names = wheel.namelist()
        commands = wheel.read(next(name for name in names if name.endswith("entry_points.txt")))
    assert {name for name in names if ".dist-info/" not in name} == expected
    assert b"clipcore = clipcore.cli.main:main" in commands
    assert b"clipdesk = app.main:main" in commands
