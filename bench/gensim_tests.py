"""Run the tests that gensim installs, with ntsg's classes in place of its own.

    python -m bench.gensim_tests [--original] [PYTEST OPTIONS]

It takes some minutes. `--original` leaves gensim's classes in
place, to show which of the tests gensim itself passes.
"""

import contextlib
import sys
import tempfile
from importlib import import_module
from types import ModuleType, SimpleNamespace

import gensim
import pytest

import ntsg.gensim

TEST_MODULES = ["gensim.test.test_word2vec", "gensim.test.test_fasttext"]
REPLACEMENTS = {
    gensim.models.Word2Vec: ntsg.gensim.Word2Vec,
    gensim.models.FastText: ntsg.gensim.FastText,
}
MODULES_ON_THE_WAY = (gensim, gensim.models, gensim.models.word2vec, gensim.models.fasttext)


def swapped(value: object) -> object:
    """ntsg's class for gensim's, and for a module that leads to one, a copy that leads to ntsg's.

    gensim's own modules stay as they are, because its methods find their classes by name.
    """
    if isinstance(value, type):
        return REPLACEMENTS.get(value, value)
    if isinstance(value, ModuleType) and value in MODULES_ON_THE_WAY:
        names = vars(value).items()
        return SimpleNamespace(**{k: v if v is gensim else swapped(v) for k, v in names})
    return value


def main(arguments: list[str]) -> int:
    modules = [import_module(name) for name in TEST_MODULES]
    if "--original" in arguments:
        arguments.remove("--original")
    else:
        for module in modules:
            vars(module).update({name: swapped(value) for name, value in vars(module).items()})
    options = ["-q", "--tb=short", "-p", "no:cacheprovider", "--pyargs", *TEST_MODULES]
    # Some of the tests leave files in the working folder.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return pytest.main([*options, *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
