"""The manual's examples run, and its links lead somewhere."""

import doctest
import re
import shlex
import shutil
import sys
from inspect import getdoc, isfunction, signature
from pathlib import Path
from types import ModuleType
from urllib.parse import unquote, urlsplit

import pytest
from typer.main import get_command

import ntsg
from bench.examples import parsed, run_examples, write_example_files
from ntsg.cli.app import build_app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE_WORDS = ("bank", "apple", "war", "water")


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def blocks(page, *languages):
    return [token.content for token in parsed(page) if token.info in languages]


def links(page):
    inline = [child for token in parsed(page) for child in token.children or ()]
    return [token.attrs[key] for token in inline for key in ("href", "src") if key in token.attrs]


def anchors(page):
    """The names that GitHub gives to the headings."""
    tokens = parsed(page)
    titles = [tokens[i + 1].content for i, t in enumerate(tokens) if t.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    """A folder with the corpus.txt and model.ntsg that every page may use."""
    folder = tmp_path_factory.mktemp("examples")
    write_example_files(folder)
    model = ntsg.load(folder / "model.ntsg")
    assert [word for word in EXAMPLE_WORDS if word not in model] == []
    return folder


@pytest.fixture
def script(example_files, tmp_path, monkeypatch):
    """The variables of a new program, in a folder of its own."""
    monkeypatch.chdir(shutil.copytree(example_files, tmp_path / "page"))
    module = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, module.__name__, module)  # for pickle and dataclasses
    return vars(module)


def skip_without_gensim(source):
    if re.search(r"from gensim|ntsg.gensim|import gensim|to_gensim", source):
        pytest.importorskip("gensim")  # which Python 3.14 lacks


@each([page for page in PAGES if blocks(page, "python", "console")])
def test_examples_run_and_print_where_the_page_shows_output(page, script):
    """The numbers differ between processors, so the output itself is not compared."""
    skip_without_gensim("".join(blocks(page, "python")))
    for block, output in run_examples(page, script):
        assert output.strip(), f"line {block.map[0] + 1}"


@each([page for page in PAGES if "ntsg " in "".join(blocks(page, "sh", "text"))])
def test_commands_on_the_readers_own_files_have_real_flags(page):
    commands = get_command(build_app()).commands
    text = "".join(blocks(page, "sh", "text")).replace("\\\n", " ")
    for name, rest in re.findall(r"(?:^|[$|&\d ] )ntsg ([a-z]+)([^|&\n]*)", text, re.MULTILINE):
        known = {flag for each in commands[name].params for flag in each.opts + each.secondary_opts}
        flags = {word for word in shlex.split(rest, comments=True) if re.match(r"--?[a-z]", word)}
        assert flags <= known | {"--help"}, name + rest


@each(sorted(ROOT.glob("tests/released/*/docs/*")))
def test_the_examples_of_released_docs_still_run(page, script):
    source = page.read_text(encoding="utf-8")
    skip_without_gensim(source)
    exec(compile(source, page, "exec"), script)


def test_help_gives_the_parameters_and_an_example_that_runs(script):
    public = {name: getattr(ntsg, name) for name in ntsg.__all__}
    public |= {n: m for n, m in vars(ntsg.Model).items() if isfunction(m) and n[0] != "_"}
    loaded = ntsg.load("model.ntsg")
    for name, thing in public.items():
        text = getdoc(thing)
        for parameter in signature(thing).parameters if isfunction(thing) else ():
            assert parameter == "self" or re.search(rf"\b{parameter}[:,]", text), (name, parameter)
        found = doctest.DocTestParser().get_examples(text)
        assert found, name
        script.update(ntsg=ntsg, model=loaded)
        for example in found:
            if doctest.SKIP not in example.options:
                exec(example.source, script)


@each(PAGES)
def test_relative_links_resolve(page):
    for link in map(urlsplit, links(page)):
        if link.scheme:
            continue
        target = page.parent / unquote(link.path) if link.path else page
        assert target.exists(), link.geturl()
        if link.fragment and target.suffix == ".md":
            assert unquote(link.fragment) in anchors(target), link.geturl()
