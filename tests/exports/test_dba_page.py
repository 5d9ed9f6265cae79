"""The commands on the manual's page for DBAs, run as they are printed."""

import os
import re
import subprocess
import sys
import uuid
from pathlib import Path

from sqlkiln_apply.run import apply_bundle
from support.bundles import statuses, tables
from support.projects import REPOSITORY

PAGE = (REPOSITORY / "site/docs/dba.md").read_text(encoding="utf-8")


def test_one_script_runs_alone(project, database):
    project.use(database.profile)
    project.write({"models/marts/orders.sql": "select 1 as id", "models/other.sql": "select 1 as id"}).ok("compile")
    client = {"postgres": "psql", "duckdb": "duckdb"}[database.type]
    command = re.search(rf"^{client} .*setup\.sql.*", PAGE, re.MULTILINE)[0].replace("shop.duckdb", '"$FILE"')
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = {"URL": database.url, "FILE": database.profile.get("path", ""), "PATH": path}
    subprocess.run(command, shell=True, cwd=project.bundle, env=os.environ | variables, check=True)
    assert tables(database) == {"orders"}


def test_the_listed_privileges_are_enough(project, postgres):
    role = f"deployer_{uuid.uuid4().hex}"
    postgres.execute("create schema raw; create table raw.orders as select 1 as id")
    postgres.execute(re.search(r"```sql\n(.*?)```", PAGE, re.DOTALL)[1].replace("deployer", role))
    project.use(postgres.profile | {"schema": "analytics"})
    configs = {"table": "", "view": "", "incremental": ", unique_key='id'"}
    for kind, more in configs.items():
        project.write(
            {f"models/as_{kind}.sql": f"{{{{ config(materialized='{kind}'{more}) }}}} select * from raw.orders"}
        )
    project.write({"seeds/codes.csv": "code\nx\n"}).ok("compile")
    for _ in range(2):
        results = apply_bundle(project.bundle, postgres.url.replace("postgres@", f"{role}@"))
        assert list(statuses(results).values()) == ["pass"] * 4
