"""Bundles written by hand, so that the executor and the exports are tested apart from the compiler."""

from pathlib import Path

from sqlkiln_apply import manifest
from sqlkiln_apply.manifest import Manifest, Step

SETUP = "create schema if not exists a;\n"
PASSES = "select 'pass' as status, '' as message;"
FAILS = "select cast('broken' as integer);"


def step(name, sql, *needs, kind="table", transaction=True):
    """A step and its script."""
    folder = "tests" if kind in ("test", "unit_test") else "models"
    relation = f"a.{name}" if kind in ("table", "view", "seed", "incremental") else None
    return Step(name, kind, f"{folder}/{name}.sql", relation, needs, manifest.checksum(sql), transaction), sql


def table(name, *needs, select="select 1 as id"):
    return step(name, f"drop table if exists a.{name};\ncreate table a.{name} as {select};\n", *needs)


def write_bundle(folder, warehouse, *steps, setup=SETUP):
    listed = tuple(each for each, _ in steps)
    contents = Manifest("shop", "dev", warehouse, manifest.checksum(setup), ("setup.sql",), listed)
    files = {"setup.sql": setup, "manifest.json": manifest.to_json(contents)} | {each.file: sql for each, sql in steps}
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    return Path(folder)


def apply(run, *steps, setup=SETUP):
    """Each step's result, by id."""
    return {result.step.id: result for result in run.apply(setup, [each for each, _ in steps], dict(steps).get)}


def statuses(results):
    return {result.step.id: result.status for result in (results.values() if isinstance(results, dict) else results)}


def tables(database):
    found = database.execute("select table_name from information_schema.tables where table_schema = 'a'")
    return {name for (name,) in found}
