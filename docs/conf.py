"""Sphinx reads the whole repository, so that the same links work here and on a code host."""

project = "rmtcalc"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "docs/index"
include_patterns = ["CONTRIBUTING.md", "docs/*", "theory/*.md", "verification/*.md"]
include_patterns += ["benchmarks/results.md"]
myst_heading_anchors = 3
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # Three overloads a function would bury the docstrings' own types.
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
napoleon_use_param = False  # Types stay as written, and are not looked up as names.
html_theme = "furo"
html_title = "rmtcalc"
html_show_copyright = False
