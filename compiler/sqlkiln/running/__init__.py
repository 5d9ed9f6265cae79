"""Commands that connect: they compile with a live warehouse to ask, and apply through the executor."""
