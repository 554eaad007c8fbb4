from subprocess import CompletedProcess

import pytest

from clipcore.cli import main, progress


@pytest.fixture
def clipcore(request, monkeypatch, capsys):
    """Runs the command in this process, whose model is loaded already."""

    def load(name, *_):
        return request.getfixturevalue("tiny" if "tiny" in name else "model")

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["clipcore", *map(str, arguments)])
        monkeypatch.setattr(main.log, "handlers", [])
        monkeypatch.setattr(main.commands, "registered_groups", [])
        with pytest.raises(SystemExit) as ended:
            main.main()
        return CompletedProcess(arguments, ended.value.code, *capsys.readouterr())

    monkeypatch.setattr(progress, "load_with_progress", load)
    return run
