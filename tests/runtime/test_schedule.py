import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ntsg.runtime.schedule import MergeSchedule


@settings(max_examples=25)
@given(st.floats(1e-6, 1e9), st.floats(0.3, 1), st.floats(0.04, 0.4))
def test_the_budget_holds_at_any_scale_and_busy_rows_come_first(scale, power, share):
    schedule = MergeSchedule(scale / np.arange(1, 3001) ** power, share, 64)
    merges = np.bincount(np.concatenate([schedule.due(round_) for round_ in range(64)]))
    assert len(merges) == 3000 and merges.min() >= 1
    assert (np.diff(merges) <= 0).all()
    assert 0.85 < merges.mean() / 64 / share <= 1
