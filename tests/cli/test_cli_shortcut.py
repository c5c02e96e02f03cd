"""A command starts quickly, and gets the same arguments whether typer reads them or not."""

import subprocess
import sys
from functools import cache, wraps
from pathlib import Path

import pytest
import typer
from hypothesis import given, settings
from hypothesis import strategies as st

from ntsg.cli.app import MODULES, command_function
from ntsg.cli.shortcut import plain_arguments

FILE, FOLDER = __file__, str(Path(__file__).parent)
VALUES = [FILE, FOLDER, "missing", "0", "7", "007", "70000", "0.5", "fine", " é ", "٣", "~"]
ODD = ["", "-", "--", "-1", "--nothing", "--topn=3", "-n3"]


@cache
def through_typer(name):
    """Typer's form of a command that only returns its arguments."""
    app = typer.Typer(add_completion=False)
    app.command()(wraps(command_function(name))(lambda **keywords: keywords))
    return typer.main.get_command(app)


def assert_same(name, words):
    if (found := plain_arguments(command_function(name), words)) is not None:
        expected = through_typer(name).main(words, standalone_mode=False)
        assert {key: repr(value) for key, value in found.items()} == {
            key: repr(value) for key, value in expected.items()
        }
    return found is not None


def flags_of(name):
    parameters = through_typer(name).params
    return [flag for each in parameters for flag in each.opts + each.secondary_opts if "-" in flag]


@pytest.mark.parametrize("name", MODULES)
def test_every_flag_is_read_as_typer_reads_it(name):
    calls = [[FILE] * count + output for count in range(4) for output in ([], ["-o", "missing"])]
    usual = [call for call in calls if assert_same(name, call)]
    for flag in flags_of(name):
        for value in [[], *([value] for value in VALUES)]:
            assert_same(name, [*usual[0], flag, *value])


@settings(max_examples=300)
@given(st.sampled_from(list(MODULES)), st.data())
def test_any_call_is_read_as_typer_reads_it_or_left_to_it(name, data):
    value, flag = st.sampled_from(VALUES + ODD), st.sampled_from(flags_of(name))
    parts = data.draw(st.lists(st.tuples(flag, value) | st.tuples(flag | value), max_size=4))
    assert_same(name, [FILE, *(word for part in parts for word in part)])


def test_a_query_imports_neither_training_nor_readers_nor_pydantic(model_file):
    arguments = ["similar", model_file, "bank", "--context", "river1", "-n", "3"]
    command = [sys.executable, "-X", "importtime", "-m", "ntsg", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert len(done.stdout.splitlines()) == 4 and "ntsg.queries" in done.stderr
    for name in ("ntsg.training", "ntsg.analysis", "ntsg.sources.formats", "pydantic", "scipy"):
        assert name not in done.stderr
