import gzip

import pytest
from corpus_helpers import read_back

from ntsg.corpus import read_corpus
from ntsg.settings import Reading
from ntsg.sources import read_documents


def write(folder, name, text):
    path = folder / name
    path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'year,text\n1900,"Fish, ""chips"""\n1950,"two\nlines"\n'),
        ("a.CSV", '\ufeff"Year";"TEXT"\r\n1900;Fish, chips\r\n;\r\n1950;two lines'),
        ("a.csv", "sep=;\nyear;text;;\n1900;fish chips;;\n1950;two lines\n"),
        ("a.csv", 'My export,\n,\nyear, Text \n1900, "fish, chips"\n\n1950, two lines\n'),
        ("a.tsv.gz", 'text\tyear\nfish, "chips"\t1900\ntwo lines\t1950\n'),
        ("a.jsonl", '{"Text":"fish chips","year":"1900"}\n\n{"text":"two\\nlines","year":"1950"}'),
        (
            "a.ndjson.gz",
            '{"text":"fish\u2028chips","year":"1900"}\n{"text":null}\n'
            '\ufeff{"text":"two \\ud83d lines","YEAR":"1950"}\n',
        ),
    ],
)
def test_records_as_programs_save_them(tmp_path, name, text):
    path = write(tmp_path, name, text)
    assert read_back(path) == [["fish", "chips"], ["two", "lines"]]
    assert [document.fields["year"] for document in read_documents(path)] == ["1900", "1950"]


def test_another_text_field(tmp_path):
    path = write(tmp_path, "a.csv", "text,Body\nno,yes\n")
    (document,) = read_documents(path, Reading(text_field="body"))
    assert (*document[:2], document.origin) == ("yes", {"text": "no"}, "a.csv:2")


def test_a_single_column_may_hold_commas(tmp_path):
    assert read_back(write(tmp_path, "a.csv", 'text\na, b\n"c, d"\n')) == [["a", "b"], ["c", "d"]]


def test_a_cell_may_be_a_whole_book(tmp_path):
    assert read_back(write(tmp_path, "a.csv", "id,text\n1," + "word " * 50_000)) == [
        ["word"] * 50_000
    ]


def test_json_may_hold_token_lists(tmp_path):
    path = write(tmp_path, "a.jsonl", '{"text": ["New York", "c#1"]}\n\n{"text": []}\n')
    assert read_back(path) == [["New York", "c#1"]]
    assert read_corpus(path, min_count=1).tokenizer.tokenized


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": "b', ":2: not valid JSON"),
        ("a.jsonl", "[" * 100_000, ":1: not valid JSON"),
        ("a.jsonl", '\n["a"]', ":2: not a JSON object"),
        ("a.jsonl", '{"body": "a"}', ":1: no field 'text' .*'body'.*--text-field"),
        ("a.jsonl", '{"text": 7}', ":1: 'text' is neither"),
        ("a.csv", "id;body\n1;a\n", ":1: no field 'text' .*'id', 'body'"),
        ("a.conllu", "1\ta\n-5\tb\n", ":2: not a line of CoNLL-U"),
        ("a.csv", "text,text\na,b\n", ":1: two columns"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,c,d\n', ":4: 3 cells where the header has 2"),
        ("a.csv", "id,text\n1,a\nb\n", ":3: 1 cells"),
        ("a.csv", 'title\nid,text\n1,"a\n2,b\n', ":3: .*quote"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_record_is_named_by_file_and_line(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=name + message):
        read_back(write(tmp_path, name, text))
