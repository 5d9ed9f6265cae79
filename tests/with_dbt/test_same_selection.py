import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from benchmarks.synthetic import write_project
from support.comparing import DBT_ENVIRONMENT
from support.projects import EXAMPLE, sqlkiln

pytestmark = pytest.mark.slow

# One dbt process answers every selector, since each start costs seconds.
LIST_WITH_DBT = """
import json, sys
from dbt.cli.main import dbtRunner
runner = dbtRunner(manifest=dbtRunner().invoke(["parse", "-q"]).result)
found = [runner.invoke(["ls", "--log-level", "none", "--output", "name", *args]) for args in json.load(sys.stdin)]
json.dump([result.result if result.success else repr(result.exception) for result in found], open(sys.argv[1], "w"))
"""
SELECTORS_FILE = """
selectors:
  - name: text
    definition: "staging.g000+1"
  - name: short
    definition: {path: models/marts}
  - name: spelled
    definition: {method: fqn, value: int_00020, parents: true, parents_depth: 1, children: true, indirect_selection: cautious}
  - name: nested
    definition:
      union:
        - method: selector
          value: short
        - intersection: [{method: config.materialized, value: ephemeral}, {method: fqn, value: int_00025, childrens_parents: true}]
        - exclude: [{method: test_name, value: not_null}, mar_00050]
"""
ON_THE_BENCHMARK = """
-s int_00020
-s +int_00020
-s int_00020+
-s 1+mar_00050
-s sta_00003+2
-s 2+int_00030+1
-s @int_00030
-s sta_00001 sta_00002
-s "sta_00001 sta_00002+1"
-s +mar_00050,+mar_00051
-s sta_0000*
-s bench.marts.*
-s marts
-s intermediate.g001
-s "*_0005?"
-s models/staging
-s path:models/marts/g001/mar_00045.sql
-s path:models/*/g000
-s models/staging/g000/_models.yml
-s mar_00045.sql
-s file:raw_1
-s config.materialized:incremental
-s config.materialized:ephemeral+1,config.materialized:table
-s config.schema:marts --exclude test_type:generic
-s resource_type:seed+1
-s test_name:accepted_values
--exclude +mar_00050
-s marts --exclude test_name:unique mar_00050+
-s package:bench --resource-type seed
-m int_00020+
--selector text
--selector short
--selector spelled
--selector nested
"""
ON_THE_EXAMPLE = """
--exclude nothing_at_all
-s source:*
-s source:*+1
-s +exposure:*
-s 1+exposure:* --indirect-selection cautious
-s test_type:singular
-s test_type:unit
-s test_type:data,config.severity:warn
-s config.store_failures:true
-s resource_type:snapshot+
-s package:this --resource-type model
-s staging --indirect-selection empty
-s staging --indirect-selection buildable
-s marts --indirect-selection cautious
-s marts --indirect-selection buildable
-s marts --exclude intermediate+1
-s tag:*
-s @config.materialized:incremental
-s access:protected --resource-type model
--resource-type analysis
"""


def assert_agree(dbt, root, selectors):
    calls = [shlex.split(line) for line in selectors.strip().splitlines()]
    command = [Path(dbt).with_name("python"), "-c", LIST_WITH_DBT, root / "listed.json"]
    subprocess.run(
        command,
        cwd=root,
        input=json.dumps(calls),
        env=os.environ | DBT_ENVIRONMENT,
        capture_output=True,
        text=True,
        check=True,
    )
    expected = dict(zip(map(shlex.join, calls), json.loads((root / "listed.json").read_text()), strict=True))
    assert not {call: names for call, names in expected.items() if not names or isinstance(names, str)}
    for call in calls:
        result = sqlkiln("ls", "--output", "name", "--project-dir", root, "--profiles-dir", root, *call)
        assert sorted(result.stdout.split()) == sorted(expected[shlex.join(call)]), call


def test_ls_agrees_with_dbt_on_the_benchmark_project(dbt, tmp_path):
    root = write_project(tmp_path / "project", 60)
    (root / "selectors.yml").write_text(SELECTORS_FILE)
    assert_agree(dbt, root, ON_THE_BENCHMARK)


def test_ls_agrees_with_dbt_on_the_example(dbt, tmp_path):
    assert_agree(
        dbt, shutil.copytree(EXAMPLE, tmp_path / "example", ignore=shutil.ignore_patterns("target")), ON_THE_EXAMPLE
    )
