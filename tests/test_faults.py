import subprocess
import sys

import pytest

from clipcore import faults


def test_the_log_rotates_and_keeps_the_newest(monkeypatch):
    monkeypatch.setattr(faults, "LOG_BYTES", 1000)
    monkeypatch.setattr(faults, "QUIET_SECONDS", 0)
    for number in range(40):
        faults.report(KeyError(number))
    files = list(faults.log_file().parent.iterdir())
    assert len(files) == 1 + faults.OLD_LOGS
    assert max(file.stat().st_size for file in files) <= 1100
    assert "KeyError: 39" in faults.log_file().read_text()


@pytest.mark.parametrize("writable", [True, False])
def test_a_command_gives_one_line_and_logs_the_rest(home, writable):
    if not writable:
        (home / "cache").touch()
    script = (
        "from clipcore.cli.main import commands, main\n"
        "@commands.command()\n"
        "def fail(): raise ValueError('no \\udce9 luck\\nat all')\n"
        "main()"
    )
    run = subprocess.run([sys.executable, "-c", script, "fail"], capture_output=True, text=True)
    (line,) = run.stderr.splitlines()
    assert run.returncode == 1
    assert line.startswith(r"error: Something went wrong: no \udce9 luck.")
    if writable:
        assert str(faults.log_file()) in line
        assert "in fail\nValueError" in faults.log_file().read_text()
    else:
        assert "The log could not be written" in line
