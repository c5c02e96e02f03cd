import json

import numpy as np
import pytest

from ntsg.evaluation import evaluate
from ntsg.evaluation.labelled import calibration_error


def record(theme, sense):
    text = f"{theme}1 {theme}2 {theme}3 bank {theme}4 {theme}5"
    return {"word": "bank", "sense": sense, "text": text, "start": 21, "end": 25}


def scores(model, records, folder):
    (folder / "set.jsonl").write_text("\n".join(map(json.dumps, records)))
    found = evaluate(model, "senses", folder / "set.jsonl", intervals=False)
    return {score.measure: score.value for score in found}


def test_senses_that_match_the_labels_score_fully(model, tmp_path):
    found = scores(model, [record(t, t) for t in ["river"] * 4 + ["money"] * 4], tmp_path)
    assert [found[name] for name in ("ARI", "senses", "accuracy", "none of these")] == [
        100,
        2,
        100,
        0,
    ]
    assert found["calibration error"] == pytest.approx(100 - found["confidence"])
    assert scores(model, [record("music", "x")] * 2, tmp_path)["none of these"] == 100


def test_calibration_errors_in_different_bins_do_not_cancel():
    confidence, right = np.array([[0.95, 0.95, 0.55, 0.55]]), np.array([[1, 0, 1, 1]])
    assert calibration_error(confidence, right) == pytest.approx([0.45])


@pytest.mark.parametrize("change", [{"start": None}, {"end": 99}])
def test_a_bad_record_is_named_by_its_line(model, change, tmp_path):
    with pytest.raises(ValueError, match=r"set\.jsonl:2: .*start"):
        scores(model, [record("river", "a"), record("river", "a") | change], tmp_path)
