"""Sphinx's configuration. Build the manual with `sphinx-build docs build/manual`."""

import typer
from sphinx.application import Sphinx
from typer.cli import get_docs_for_click

import ntsg
from ntsg.cli.app import build_app

project = "ntsg"
release = ntsg.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_heading_anchors = 3  # so that a link to a heading works both here and in the repository
smartquotes = False  # which would turn the two hyphens of a flag into a dash
highlight_language = "pycon"  # that of the docstrings' examples

default_role = "literal"  # the docstrings put code between single backticks, as Markdown does
autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_typehints = "none"  # most are internal aliases, and the docstrings say what is accepted
napoleon_custom_sections = [("Attributes", "params_style")]  # which allows "low, high: ..."
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"ntsg {release}"
html_show_copyright = False
html_copy_source = False


def append_commands(app: Sphinx, page: str, source: list[str]) -> None:
    """Complete commands.md with the help of each command."""
    if page != "commands":
        return
    for name, command in typer.main.get_command(build_app()).commands.items():
        context = typer.Context(command)
        text = get_docs_for_click(obj=command, ctx=context, indent=1, name=name, call_prefix="ntsg")
        source[0] += f"\n{text}"


def skip_tuple_fields(app: Sphinx, kind: str, name: str, member: object, *_: object) -> bool | None:
    """The class's docstring describes them, and Python's own text only states their position."""
    return str(member.__doc__).startswith("Alias for field number") or None


def setup(app: Sphinx) -> None:
    app.connect("source-read", append_commands)
    app.connect("autodoc-skip-member", skip_tuple_fields)
