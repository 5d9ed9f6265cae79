"""Runs real dbt on a project, and compares what two warehouses hold."""

import os
import subprocess
from collections import Counter

from support.cases import as_text

DBT_ENVIRONMENT = {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DO_NOT_TRACK": "1", "NO_COLOR": "1"}
_COLUMNS = """
    select table_schema, table_name, table_type, column_name, data_type
    from information_schema.columns join information_schema.tables using (table_schema, table_name)
    where table_schema not in ('information_schema', 'pg_catalog') order by 1, 2, ordinal_position
"""


def run_dbt(dbt, root, *args):
    command = [dbt, *args, "--profiles-dir", str(root)]
    done = subprocess.run(
        command, cwd=root, env=os.environ | DBT_ENVIRONMENT, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def contents(database):
    """Each relation's kind, its columns with their types, and its rows in no order."""
    found = {}
    for schema, table, kind, column, type in database.execute(_COLUMNS):
        found.setdefault(f'"{schema}"."{table}"', {"kind": kind, "columns": []})["columns"].append((column, type))
    for name, relation in found.items():
        relation["rows"] = Counter(map(tuple, as_text(database.execute(f"select * from {name}"))))
    return found
