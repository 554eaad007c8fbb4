"""Runs the manual's examples as they are written."""

import logging
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from huggingface_hub import constants
from PIL import Image

from clipcore.checkpoints import hub
from clipcore.cli.main import main
from tests.support.photos import ASTRONAUT, CAT, COFFEE, ROCKET

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FOLDERS = ["Pictures", "Pictures/2026", "Pictures/private", "Trip", "archive", "some/folder", "new"]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


def commands(page):
    lines = "\n".join(blocks(page, "sh")).splitlines()
    return [line for line in lines if re.match(r"(\.venv/bin/)?clipcore ", line)]


@pytest.fixture
def readers_home(page, model_folder, tiny_folder, tmp_path, monkeypatch):
    """The files that the examples speak of. The decoder goes by content, not by suffix."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "models"))
    repository = hub.cached_repository(hub.DEFAULT_MODEL)
    (repository / "snapshots").mkdir(parents=True)
    # Only real weights find matches to act on.
    weights = model_folder if page.stem == "organize" else tiny_folder
    (repository / "snapshots" / "this").symlink_to(weights)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("this")
    home = tmp_path / "reader"
    for folder in FOLDERS:
        (home / folder).mkdir(parents=True)
        shutil.copy(CAT, home / folder)
    for name in ("a.jpg", "b.heic", "photo.heic", "heron.jpg"):
        shutil.copy(ROCKET, home / name)
    rows = ["file,caption"]
    for label, photo in {"heron": ASTRONAUT, "egret": COFFEE}.items():
        (home / "birds" / label).mkdir(parents=True)
        for n in range(12):
            name = f"birds/{label}/{n}.jpg"
            Image.open(photo).crop((20 * n, 0, 20 * n + 90, 90)).save(home / name)
            rows.append(f"{name},a {label}")
    (home / "captions.csv").write_text("\n".join(rows))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.chdir(home)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.stem)
def test_the_python_examples_run(page, readers_home):
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.stem)
def test_the_commands_succeed(page, readers_home, monkeypatch):
    monkeypatch.setattr(logging.getLogger("clipcore"), "handlers", [])  # `main` adds one.
    for line in ["clipcore index ~/Trip", *commands(page)]:
        words = [os.path.expanduser(word) for word in shlex.split(line, comments=True)]  # noqa: PTH111
        monkeypatch.setattr(sys, "argv", words)
        with pytest.raises(SystemExit) as end:
            main()
        assert not end.value.code, line


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.stem)
def test_every_link_leads_to_a_heading_or_a_file(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
