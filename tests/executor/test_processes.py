"""Compiled projects, applied by executors that are killed, interrupted or raced."""

import json
import signal
import subprocess
import sys
import time

import psycopg
import pytest

from sqlkiln_apply.run import apply_bundle
from support.bundles import statuses, tables

pytestmark = pytest.mark.slow

EVENTS = """\
{{ config(materialized='incremental', post_hook="HOOK") }}
select id from raw.events {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}
"""
# The hook runs after the step's writes, and then holds the step open for as long as the test wishes.
GATE = 4242
HOOKS = {
    "postgres": f"select pg_advisory_xact_lock_shared({GATE})",
    "duckdb": "copy (select 1) to 'REACHED'; set variable size = (from raw.work); "
    "select max(hash(range)) from range(getvariable('size'))",
}


class Deployment:
    """Two events are loaded, a third has arrived, and the next apply will stop in the middle of loading it."""

    def __init__(self, project, database):
        self._database = database
        self._bundle = project.bundle
        self._reached = project.root / "reached.csv"
        self._gate = None
        self._processes = []
        self.results = project.root / "results.json"
        hook = HOOKS[database.type].replace("REACHED", str(self._reached))
        project.use(database.profile)
        report = "{{ config(materialized='table') }} select count(*) as events from {{ ref('events') }}"
        project.write({"models/events.sql": EVENTS.replace("HOOK", hook), "models/report.sql": report}).ok("compile")
        database.execute("create schema raw; create table raw.events (id int); insert into raw.events values (1), (2)")
        database.execute("create table raw.work as select cast(1 as bigint) as size")
        self.apply()
        database.execute("insert into raw.events values (3); update raw.work set size = 1e15")
        self._reached.unlink(missing_ok=True)
        if database.type == "postgres":
            self._gate = psycopg.connect(database.url, autocommit=True)
            self._gate.execute(f"select pg_advisory_lock({GATE})")

    def apply(self):
        assert set(statuses(apply_bundle(self._bundle, self._database.url)).values()) == {"pass"}

    def start(self):
        """Gives the process once it is held up."""
        options = ["--url", self._database.url, "--results", self.results, "--lock-timeout", "0"]
        process = subprocess.Popen(
            [sys.executable, "-m", "sqlkiln_apply", self._bundle, *options],
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits "ignore"
        )
        self._processes.append(process)
        wait_until(lambda: self.waiting() == len(self._processes) if self._gate else self._reached.exists())
        return process

    def waiting(self):
        here = "database = (select oid from pg_database where datname = current_database())"
        return self._gate.execute(f"select count(*) from pg_locks where not granted and {here}").fetchone()[0]

    def let_go(self):
        if self._gate:
            self._gate.close()
        else:
            self._database.execute("update raw.work set size = 1")

    def contents(self):
        assert tables(self._database) == {"events", "report"}
        ids = [id for (id,) in self._database.execute("select id from a.events order by id")]
        return ids, self._database.execute("select events from a.report")[0][0]

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
        if self._gate:
            self._gate.close()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def deployment(project, database):
    deployment = Deployment(project, database)
    yield deployment
    deployment.close()


def test_a_killed_executor_leaves_nothing_half_done(deployment):
    process = deployment.start()
    process.kill()
    process.wait()
    deployment.let_go()
    assert deployment.contents() == ([1, 2], 2)
    deployment.apply()
    assert deployment.contents() == ([1, 2, 3], 3)


@pytest.mark.parametrize(
    ("database", "stop"),
    [("duck", signal.SIGINT), ("postgres", signal.SIGINT), ("postgres", signal.SIGTERM)],
    indirect=["database"],
)
def test_ctrl_c_cancels_the_running_statement(deployment, database, stop):
    process = deployment.start()
    process.send_signal(stop)
    assert process.wait(timeout=60) == 130
    results = json.loads(deployment.results.read_text())["results"]
    assert [result["message"] for result in results] == ["cancelled", "the run was stopped"]
    assert deployment.contents() == ([1, 2], 2)


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_two_applies_at_once_load_each_row_once(deployment):
    processes = [deployment.start(), deployment.start()]
    deployment.let_go()
    assert [process.wait(timeout=60) for process in processes] == [0, 0]
    assert deployment.contents() == ([1, 2, 3], 3)
