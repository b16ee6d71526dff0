import pytest

from pronoun_repair.cli.main import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder. Gives its stdout, or its stderr if it is to fail."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0):
        found = main(list(map(str, arguments)))
        out, command.err = capsys.readouterr()
        assert found == status, command.err
        return command.err if status else out

    return command
