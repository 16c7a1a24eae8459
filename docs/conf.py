"""Sphinx's settings. The pages are Markdown that also reads well in a clone."""

import twelve

project = "Twelve"
release = twelve.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3
default_role = "code"  # Docstrings mark code with single backticks.

autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
# List `Attributes:` as fields, so that they do not clash with the members that autodoc finds.
napoleon_use_ivar = True
