"""Timings and accuracy beside the peers. Run one with `python -m benchmarks.NAME`."""
