import json
from typing import NamedTuple

import pytest

from ntsg.cli.app import run


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return [line.split() for line in self.out.splitlines()]

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def refusal(self):
        """The one line of a command that stopped before any work or output."""
        assert self.status in (1, 2) and not self.out
        (line,) = self.err.splitlines()
        return line


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run `ntsg` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: Outcome(run(list(map(str, arguments))), *capsys.readouterr())
