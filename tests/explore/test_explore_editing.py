"""Edits of a draft's text change what they should, and keep every comment."""

import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ntsg.errors import InputError
from ntsg.explore.editing import WordTables

DRAFT = '''# note 1
[bank.money]  # note 2
from = [0]  # note 3
examples = [
  # note 4
  "a", # note 5
  "b", "c"  # note 6
]

[crane.bird]
cues = "wade"  # note 7
examples = ["""
[bank.no_heading]
"""]

# note 8
  [ "bank" . 'the river' ]
examples = "d"  # note 9
[bank.blood]
examples = ["e", 'f']  # note 10
cues = ["donor"]'''
NAMES = st.sampled_from(["money", "the river", "blood", "a.b", 'the "é"'])
TEXTS = st.sampled_from([*"abcdef", 'a "quoted" [[word]] # \\', "[bank.money]"])
EDITS = st.tuples(
    st.sampled_from(["add_sense", "rename", "drop", "merge", "extend", "remove"]),
    NAMES,
    NAMES,
    TEXTS,
)


def senses_in(text):
    return {
        name: {key: v if isinstance(v, list) else [v] for key, v in table.items() if v != []}
        for name, table in tomllib.loads(text).get("bank", {}).items()
    }


def edited(senses, edit, name, other, item):
    """The same edit on plain dicts, or None if it must be refused."""
    if (name in senses) == (edit == "add_sense"):
        return None
    if edit == "add_sense":
        return senses | {name: {}}
    if edit == "rename":
        is_free = other == name or other not in senses
        return {other if n == name else n: t for n, t in senses.items()} if is_free else None
    if edit == "merge":
        if other == name or other not in senses:
            return None
        for key, items in senses[name].items():
            senses[other][key] = list(dict.fromkeys(senses[other].get(key, []) + items))
    if edit in ("drop", "merge"):
        return {n: table for n, table in senses.items() if n != name}
    items = senses[name].pop("examples", [])
    items = [i for i in items if i != item] if edit == "remove" else [*items, item]
    return senses | {name: senses[name] | ({"examples": [*dict.fromkeys(items)]} if items else {})}


@given(st.lists(EDITS, max_size=8))
def test_edits_do_what_they_say_and_lose_no_comment(edits):
    text = DRAFT
    for edit, name, other, item in edits:
        tables, expected = (
            WordTables(text, "bank"),
            edited(senses_in(text), edit, name, other, item),
        )
        arguments = {
            "rename": [other],
            "merge": [other],
            "extend": ["examples", [item], "file\n:1"],
            "remove": ["examples", item],
        }.get(edit, [])
        if expected is None:
            with pytest.raises(InputError):
                getattr(tables, edit)(name, *arguments)
            continue
        getattr(tables, edit)(name, *arguments)
        text = tables.text
        assert list(senses_in(text).items()) == list(expected.items())
        assert tomllib.loads(text)["crane"] == tomllib.loads(DRAFT)["crane"]
        assert set(re.findall(r"note \d+", text)) == set(re.findall(r"note \d+", DRAFT))


def test_senses_without_headings_are_left_to_their_owner():
    with pytest.raises(InputError, match="only in the file itself"):
        WordTables("[bank]\nmoney = { from = [0] }\n", "bank")


def test_a_new_key_is_written_above_a_dropped_table():
    tables = WordTables("[bank.a]\nfrom = [0]\n\n[bank.b]\nfrom = [1]\n", "bank")
    tables.merge("b", "a")
    tables.extend("a", "examples", ["x"])
    assert tables.text == (
        '[bank.a]\nfrom = [0, 1]\nexamples = [\n  "x",\n]\n\n# [bank.b]\n# from = [1]\n'
    )
