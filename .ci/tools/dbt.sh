# Real dbt, the reference, in an environment of its own.
uv venv --quiet --python "$PYTHON" "$TOOLS/dbt"
uv pip install --quiet --python "$TOOLS/dbt" --compile-bytecode 'dbt-core>=1.11,<1.12' dbt-duckdb dbt-postgres
export SQLKILN_TEST_DBT="$TOOLS/dbt/bin/dbt"
