"""The scripts behind every table in the docs. Run them with `python -m benchmarks`."""
