"""The ordered compile loop, its workers and its cache."""
