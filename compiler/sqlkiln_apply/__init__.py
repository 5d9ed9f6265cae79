"""Applies a sqlkiln bundle. It needs only the standard library and the warehouse's driver."""
