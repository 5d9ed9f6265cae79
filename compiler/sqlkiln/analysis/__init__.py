"""SQL and its inputs' columns in; output columns, lineage and problems out."""
