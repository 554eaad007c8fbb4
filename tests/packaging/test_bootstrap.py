import re
import runpy
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
bootstrap = runpy.run_path(str(ROOT / "packaging" / "bootstrap.py"))
project = tomllib.loads((ROOT / "pyproject.toml").read_text())


def test_every_dependency_is_installed_at_its_pin():
    pins = re.findall(r"(?m)^([\w-]+)==(\S+)", bootstrap["PINS"].read_text())
    pinned = {name.lower().replace("_", "-"): number for name, number in pins}
    extras = project["project"]["optional-dependencies"]["test"]
    for requirement in project["project"]["dependencies"] + extras:
        name = re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")
        assert version(name).partition("+")[0] == pinned[name]


def test_every_package_is_listed_for_the_wheel():
    folders = [
        file.parent for top in ("app", "clipcore") for file in ROOT.glob(f"{top}/**/__init__.py")
    ]
    found = {".".join(folder.relative_to(ROOT).parts) for folder in folders}
    assert set(project["tool"]["setuptools"]["packages"]) == found | {"clipcore.resources"}


@pytest.mark.parametrize(
    ("testing", "packages"), [(False, "libegl1"), (True, "libegl1 libimage-exiftool-perl")]
)
def test_a_user_who_may_not_install_packages_gets_the_line_that_does(
    monkeypatch, testing, packages
):
    install = bootstrap["install_system_packages"]
    monkeypatch.setitem(install.__globals__, "loads", lambda name: name != "libEGL.so.1")
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    monkeypatch.setattr("shutil.which", lambda name: name == "apt-get")
    with pytest.raises(SystemExit, match=f"sudo apt-get install -y {packages}$"):
        install(testing=testing)
