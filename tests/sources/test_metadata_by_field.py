import pytest

from ntsg.errors import InputError
from ntsg.settings import Reading
from ntsg.sources import read_documents


def blocs(tmp_path, corpus, table, **reading):
    (tmp_path / "blocs.csv").write_text(table)
    found = read_documents(corpus, Reading(metadata=str(tmp_path / "blocs.csv"), **reading))
    return [document.fields.get("bloc") for document in found]


def test_a_table_is_joined_on_a_field_of_the_files_or_of_the_records(tmp_path):
    (folder := tmp_path / "un").mkdir()
    for name in ("FIN_1990", "POL_1990", "POL_1991", "USA_1990"):
        (folder / f"{name}.txt").write_text("We want peace.")
    table, pattern = "country,bloc\nPOL,East\nUSA,West\n", "{country}_{year}.txt"
    assert blocs(tmp_path, folder, table, fields=pattern) == [None, "East", "East", "West"]
    (records := tmp_path / "un.jsonl").write_text('{"text": "Peace.", "country": "USA"}\n')
    assert blocs(tmp_path, records, table) == ["West"]
    with pytest.raises(InputError, match="a second row"):
        blocs(tmp_path, records, table + "USA,East\n")
    with pytest.raises(InputError, match="no column"):
        blocs(tmp_path, records, "country,bloc\nPOL,East\n")
