"""Measures sqlkiln beside dbt. Run `python -m benchmarks` in the tests folder."""
