"""The small working project that `sqlkiln init` writes."""
