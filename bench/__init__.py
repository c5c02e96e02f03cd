"""Benchmarks and baselines. Run them from the root of the repository: `python -m bench.NAME`."""
