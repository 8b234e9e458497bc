"""The shape of the tree. import-linter checks the imports."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = sorted({path.parent.relative_to(ROOT / "rmt") for path in ROOT.glob("rmt/**/*.py")})


@pytest.mark.parametrize("package", PACKAGES, ids=str)
def test_a_package_is_small_and_says_what_it_is_for(package):
    folder = ROOT / "rmt" / package
    assert len(list(folder.glob("*.py"))) <= 25
    assert ast.get_docstring(ast.parse((folder / "__init__.py").read_text("utf-8")))


def test_the_tests_mirror_the_packages():
    folders = {path.parent.relative_to(ROOT / "tests") for path in ROOT.glob("tests/**/test_*.py")}
    assert folders <= set(PACKAGES)
