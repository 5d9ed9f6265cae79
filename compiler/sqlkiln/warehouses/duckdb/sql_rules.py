from sqlkiln.warehouses.sql_rules import SqlRules

RULES = SqlRules(dialect="duckdb")
