import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="is for Linux desktops")


def test_the_entry_is_installed_and_removed_without_touching_another_program(tmp_path):
    folder = shutil.copytree(ROOT / "packaging" / "linux", tmp_path / 'my $apps "100%"')
    shutil.copy(ROOT / "resources" / "clipdesk.svg", folder)
    for name in ("clipdesk", "clipcore"):
        (folder / name).touch()
    home = tmp_path / "home"
    (programs := home / ".local" / "bin").mkdir(parents=True)
    (programs / "clipcore").write_text("another program")
    # Without the desktop's own tools, which take seconds.
    (tools := tmp_path / "tools").mkdir()
    for tool in ("cp", "dirname", "grep", "ln", "mkdir", "readlink", "rm", "sed", "tr"):
        (tools / tool).symlink_to(shutil.which(tool))
    environment = {"HOME": str(home), "PATH": str(tools)}

    subprocess.run([folder / "install.sh"], env=environment, check=True)
    entry = (home / ".local/share/applications/clipdesk.desktop").read_text().splitlines()
    assert rf'Exec=env "{tmp_path}/my \\$apps \\"100%%\\"/clipdesk" %F' in entry
    assert any(line.startswith("MimeType=image/jpeg;") for line in entry)
    assert (programs / "clipdesk").resolve() == folder / "clipdesk"

    subprocess.run([folder / "install.sh", "--remove"], env=environment, check=True)
    assert [name for _, _, names in os.walk(home) for name in names] == ["clipcore"]
    assert (programs / "clipcore").read_text() == "another program"
