"""The documentation site: a compiled project as a MkDocs project."""
