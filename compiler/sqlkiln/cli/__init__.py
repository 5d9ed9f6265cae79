"""The command line: wiring and terminal output."""
