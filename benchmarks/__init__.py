"""Speed, measured beside peers in one run. Start one with `python -m benchmarks.NAME`."""
