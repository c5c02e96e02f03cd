"""The package's shape."""

import ast
import tomllib
from pathlib import Path

import ntsg

ROOT = Path(__file__).parents[1]
# A module or package may import from the lines above its own.
LAYERS = """
    arrays errors lazy version
    backends
    io settings
    runtime
    sources
    text
    corpus
    embedding evaluation topics
    context
    senses
    parts
    queries saving
    definitions
    model
    analysis export training
    public report
    gensim sklearn __init__
    explore
    cli
    __main__
"""
HEIGHT = {name: height for height, line in enumerate(LAYERS.splitlines()) for name in line.split()}


def imported_names(path):
    """The full name of everything imported, inside functions too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imported_parts(path):
    for name in imported_names(path):
        package, part, *_ = [*name.split("."), ""]
        if package == "ntsg":
            yield part if part in HEIGHT else "__init__"


def test_imports_point_one_way():
    upward = []
    for path in (ROOT / "ntsg").rglob("*.py"):
        own = path.relative_to(ROOT / "ntsg").parts[0].removesuffix(".py")
        assert own in HEIGHT, f"give {own} a place in LAYERS"
        upward += [
            f"{path.relative_to(ROOT)} imports {part}"
            for part in imported_parts(path)
            if part != own and HEIGHT[part] >= HEIGHT[own]
        ]
    assert not upward


def test_the_two_versions_agree():
    metadata = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    assert ntsg.__version__ == metadata["project"]["version"]
