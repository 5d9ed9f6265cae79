"""An offline compiler for dbt projects. Programs use it through sqlkiln.api."""
