"""The manual's examples run, and its links lead somewhere."""

import doctest
import re
import shutil
import sys
from inspect import getdoc, isfunction, signature
from pathlib import Path
from types import ModuleType
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

import ntsg
from ntsg.cli.sample import wikipedia_articles

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE_WORDS = ("bank", "apple", "war", "water")


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def parsed(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def examples(page):
    """Each Python block, padded so that a traceback gives its lines in the page."""
    blocks = [token for token in parsed(page) if token.type == "fence" and token.info == "python"]
    return ["\n" * (block.map[0] + 1) + block.content for block in blocks]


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
    corpus = folder / "corpus.txt"
    corpus.write_text("\n".join(wikipedia_articles()), encoding="utf-8")
    model = ntsg.train(corpus, threads=1, progress=False)
    assert [word for word in EXAMPLE_WORDS if word not in model] == []
    model.save(folder / "model.ntsg")
    return folder


@pytest.fixture
def script(example_files, tmp_path, monkeypatch):
    """The variables of a new program, in a folder of its own."""
    monkeypatch.chdir(shutil.copytree(example_files, tmp_path / "page"))
    module = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, module.__name__, module)  # for pickle and dataclasses
    return vars(module)


def run(source, page, script):
    if re.search(r"from gensim|import gensim|to_gensim", source):
        pytest.importorskip("gensim")  # which Python 3.14 lacks
    exec(compile(source, page, "exec"), script)


@each([page for page in PAGES if examples(page)])
def test_examples_run(page, script):
    for example in examples(page):
        run(example, page, script)


@each(sorted(ROOT.glob("tests/released/*/docs/*")))
def test_the_examples_of_released_docs_still_run(page, script):
    run(page.read_text(encoding="utf-8"), page, script)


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
