"""The manual's examples run, and its links lead somewhere."""

import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [page for folder in ("", "docs", "theory") for page in sorted((ROOT / folder).glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@pages_with("pycon")
def test_python_examples(page):
    text = "\n".join(blocks(page, "pycon"))
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0


@pages_with("console")
def test_command_examples(page, tmp_path):
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ rmtcalc (.*)\n((?:[^$].*\n)*)", block, re.M):
            program = [sys.executable, "-m", "rmt", *shlex.split(command, comments=True)]
            printed = subprocess.check_output(program, cwd=tmp_path, encoding="utf-8")
            flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
            assert not shown.strip() or doctest.OutputChecker().check_output(shown, printed, flags)


def test_links_resolve():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\(([^)#:]+)[^)]*\)", page.read_text("utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
