"""Standard output in an encoding that lacks Greek letters."""

import io
import sys
from pathlib import Path

import pytest
from command_lines import write_inputs

from rmt.cli import COMMANDS, main


@pytest.fixture
def printed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, encoding, code=0):
        stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream)
            patch.setattr(sys, "stderr", stream)
            assert main(line.split()) == code
        return stream.buffer.getvalue()

    return run


@pytest.mark.parametrize("encoding", ["cp1252", "ascii", "cp437"])
@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_is_spelled_out(printed, command, encoding):
    text = printed(f"{command} --help", encoding).decode(encoding)
    assert text.startswith("Usage: rmtcalc")
    assert "\\u" not in text
    assert "\\x" not in text


def test_tables_and_errors_are_spelled_out(printed):
    assert b"lambda" in printed("formula naive-bias", "ascii")
    assert b"omega^2" in printed("bias --ratio ω²", "ascii", code=2)
    assert "ω²".encode() in printed("bias --ratio ω²", "utf-8", code=2)
    assert printed("formula", "ascii").isascii()


@pytest.mark.parametrize("output", ["--format csv", "--format json", "--latex"])
def test_output_for_programs_is_the_same_everywhere(printed, output):
    write_inputs()
    table = Path("table.csv")
    table.write_text(table.read_text().replace("y", "収入", 1), "utf-8")
    line = f"audit table.csv --treatment a --outcome 収入 {output}"
    assert printed(line, "cp1252") == printed(line, "utf-8")
