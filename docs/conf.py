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


def keep_first_line_whole(app, what, name, obj, options, lines):
    """Stop napoleon from reading the text before a colon as the type of an attribute."""
    if what in ("attribute", "property") and lines:
        lines[:0] = ["..", ""]  # Napoleon looks only at the first line, now an empty comment.


def setup(app):
    app.connect("autodoc-process-docstring", keep_first_line_whole, priority=400)  # before napoleon
