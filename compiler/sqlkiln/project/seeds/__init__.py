"""Seed files, read into typed tables."""
