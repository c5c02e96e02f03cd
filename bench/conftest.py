"""`pytest bench` times ntsg beside its peers, and ends with the ratios."""

import os

# These force an older BLAS kernel on the peers. They must go before NumPy loads.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command would compile the source anew

import pytest  # noqa: E402

from bench.timings import Timing, comparison  # noqa: E402

MEASURED: list[Timing] = []


@pytest.fixture(autouse=True, scope="session")
def needs_data():
    if "NTSG_DATA" not in os.environ:
        pytest.skip("set NTSG_DATA to the folder of corpora and evaluation sets")


@pytest.fixture
def once(benchmark):
    """Run a long job one time. Returns its result and its seconds."""

    def run(job, *args, **kwargs):
        return benchmark.pedantic(job, args, kwargs), benchmark.stats["min"]

    return run


@pytest.fixture
def often(benchmark):
    """Run a short job several times. Returns its median seconds."""

    def run(job, rounds=5):
        benchmark.pedantic(job, rounds=rounds, warmup_rounds=1)
        return benchmark.stats["median"]

    return run


@pytest.fixture
def record(benchmark):
    """Note a `Timing` for the tables."""

    def note(*args, **kwargs):
        timing = Timing(*args, **kwargs)
        MEASURED.append(timing)
        benchmark.group = timing.table
        benchmark.extra_info.setdefault("timings", []).append(timing._asdict())

    return note


def pytest_terminal_summary(terminalreporter):
    for table in dict.fromkeys(timing.table for timing in MEASURED):
        terminalreporter.section(table)
        terminalreporter.write_line(comparison(MEASURED, table))
