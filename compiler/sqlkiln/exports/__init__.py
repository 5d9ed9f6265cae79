"""A bundle in the form that a plain client or a migration tool takes. It reads the bundle, never the project."""
