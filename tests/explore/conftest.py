import json
import shutil

import pytest
from explore_helpers import MARKUP, SECRET, Reader

import ntsg


@pytest.fixture(scope="session")
def speeches(texts, model, tmp_path_factory):
    """An index of the planted texts, with a year, a party and a field that must stay private."""
    folder = tmp_path_factory.mktemp("speeches")
    records = [
        {"text": text, "year": 1990 + i // 120, "party": f"p{i % 3}", "patient": SECRET}
        for i, text in enumerate(texts)
    ]
    records.append({"text": f"=1+1 money1 {MARKUP} bank money2", "year": 1990, "party": MARKUP})
    (folder / "speeches.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    ntsg.index(model, folder / "speeches.jsonl").save(folder / "speeches.index")
    return folder / "speeches.index"


@pytest.fixture
def own_model_file(model_file, tmp_path):
    return shutil.copy(model_file, tmp_path / "m.ntsg")


@pytest.fixture
def reader(own_model_file, speeches):
    return Reader(own_model_file, speeches)
