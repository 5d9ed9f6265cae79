"""Dependency order and node selection."""
