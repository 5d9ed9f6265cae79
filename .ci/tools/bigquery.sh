# The BigQuery emulator needs an older DuckDB than sqlkiln, so it has an environment of its own.
uv venv --quiet --python "$PYTHON" "$TOOLS/bqemulator"
uv pip install --quiet --python "$TOOLS/bqemulator" bqemulator==1.4.0 duckdb==1.5.5 duckdb-extension-spatial==1.5.5 numpy
# It would download this extension as it starts. The tests make its folder its home.
HOME="$TOOLS/bqemulator" "$TOOLS/bqemulator/bin/python" -c '
import pathlib, sys, duckdb
duckdb.install_extension(str(next(pathlib.Path(sys.prefix).rglob("extensions/v*/spatial.duckdb_extension"))))'
uv pip install --quiet --python "$PYTHON" "google-cloud-bigquery>=3.34,<4" zetasql==0.1.5
export SQLKILN_TEST_BQEMULATOR="$TOOLS/bqemulator"
