import json
from typing import NamedTuple

import pytest

from rmt.cli import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        return json.loads(self.out, parse_constant=refuse)["rows"]

    def is_refusal(self, cause):
        return self[:2] == (2, "") and self.err.count("\n") == 1 and cause in self.err


@pytest.fixture
def rmtcalc(capsys, tmp_path, monkeypatch):
    """Runs a command line, or a list of its words, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        return Outcome(main(line.split() if isinstance(line, str) else line), *capsys.readouterr())

    return run
