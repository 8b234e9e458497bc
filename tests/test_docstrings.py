"""Every public function, class and method is documented, as numpydoc's validator judges it."""

import inspect
import pkgutil
import re
from functools import cached_property
from pathlib import Path

import pytest
from numpydoc.docscrape import NumpyDocString
from numpydoc.validate import validate

import rmt

MODULES = [rmt, rmt.theory, rmt.estimators, rmt.simulation, rmt.symbolic, rmt.verification]
MODULES += [rmt.experiments]
# The docstring and its summary exist, and its sections are known ones; the parameters are those of
# the signature, with types and descriptions; Returns, Yields and Examples are present.
CHECKS = {"GL06", "GL08", "SS01", "PR01", "PR02", "PR04", "PR07", "RT01", "YD01", "EX01"}


def is_ours(value):
    return callable(value) and getattr(value, "__module__", "").startswith("rmt.")


def documented(owner, name):
    """The method whose docstring help() shows: an override without one inherits it."""
    members = [vars(base).get(name) for base in owner.__mro__]
    methods = list(filter(inspect.isfunction, (getattr(m, "__func__", m) for m in members)))
    return min(methods, key=lambda method: not method.__doc__, default=None)


def reached(value):
    """A class's public methods, or the class that a function returns."""
    if inspect.isclass(value):
        return [
            method for name in dir(value) if name[0] != "_" and (method := documented(value, name))
        ]
    returned = inspect.get_annotations(value).get("return")
    return [returned] if inspect.isclass(returned) else []


def public():
    found = [getattr(module, name) for module in MODULES for name in module.__all__]
    reference = (Path(__file__).parent.parent / "docs/api.rst").read_text("utf-8")
    found += map(pkgutil.resolve_name, re.findall(r"autoclass:: (rmt\.\S+)", reference))
    found = list(dict.fromkeys(filter(is_ours, found)))
    for value in found:  # grows as it is read
        found += [new for new in reached(value) if is_ours(new) and new not in found]
    return {f"{value.__module__}.{value.__qualname__}": value for value in found}


def faults(path, value):
    errors = {code: text for code, text in validate(path)["errors"] if code in CHECKS}
    if inspect.isclass(value) and "PR01" in errors:
        # Users read a result and do not build it, so its fields come under Attributes.
        texts = [NumpyDocString(inspect.getdoc(base)) for base in filter(is_ours, value.__mro__)]
        entries = [entry for text in texts for entry in text["Parameters"] + text["Attributes"]]
        named = {name.strip() for entry in entries for name in entry.name.split(",")}
        if all(name in named or name[0] == "_" for name in inspect.signature(value).parameters):
            del errors["PR01"]
    return errors


PUBLIC = public()


@pytest.mark.parametrize("path", PUBLIC)
def test_a_public_name_is_documented(path):
    assert faults(path, PUBLIC[path]) == {}


def test_every_property_says_what_it_is():
    classes = filter(inspect.isclass, PUBLIC.values())
    properties = {
        f"{owner.__name__}.{name}": inspect.getdoc(member)
        for owner in classes
        for name, member in inspect.getmembers(owner)
        if name[0] != "_" and isinstance(member, property | cached_property)
    }
    assert properties
    assert [name for name, text in properties.items() if not text] == []


def test_methods_and_results_are_reached():
    names = {value.__qualname__ for value in PUBLIC.values()}
    assert {"naive_bias", "Experiment.limit", "Empirical.from_data", "SparseSelection"} <= names


def test_a_stale_docstring_is_caught(monkeypatch):
    text = rmt.naive_bias.__doc__.replace("omega :", "omgea :").split("    Returns")[0]
    monkeypatch.setattr(rmt.naive_bias, "__doc__", text)
    assert set(faults("rmt.naive_bias", rmt.naive_bias)) == {"PR01", "PR02", "RT01", "EX01"}
