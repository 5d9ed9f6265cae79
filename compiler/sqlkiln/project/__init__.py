"""Files on disk, read into a frozen Project."""
