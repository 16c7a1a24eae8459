"""Sphinx's settings. The pages are Markdown that also reads well in a clone."""

import twelve

project, release = "Twelve", twelve.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]
html_theme, html_show_copyright = "furo", False
myst_heading_anchors = 3
default_role = "code"  # docstrings mark code with single backticks
autodoc_member_order, autodoc_typehints, autodoc_inherit_docstrings = "bysource", "none", False
