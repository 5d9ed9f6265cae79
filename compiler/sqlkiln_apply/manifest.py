"""The bundle's manifest.json: its format, and how it is written and read."""

import hashlib
import json
from typing import NamedTuple

FORMAT = 1
FILE = "manifest.json"
SETUP_FILE = "setup.sql"

# Every step of one phase ends before the next phase starts. Any other kind is in the middle phase.
PHASES = {"on-run-start": 0, "seed": 1, "on-run-end": 3}
MIDDLE_PHASE = 2


class Step(NamedTuple):
    id: str
    # on-run-start, seed, view, table, materialized_view, incremental, snapshot, hook, test, unit_test, failures
    # (a test's stored rows), freshness or on-run-end. Freshness steps run only when they are selected.
    kind: str
    file: str
    relation: str | None  # what it writes
    needs: tuple[str, ...]  # earlier steps that must have succeeded
    checksum: str
    transaction: bool = True


class Manifest(NamedTuple):
    project: str
    target: str
    warehouse: str
    setup_checksum: str
    files: tuple[str, ...]  # what else the compiler wrote, apart from this file and the steps' scripts
    steps: tuple[Step, ...]  # in an order that one connection can follow


def checksum(script: str) -> str:
    """Of a script's text with LF line endings."""
    return hashlib.sha256(script.encode()).hexdigest()[:32]


def secret_placeholder(variable: str) -> str:
    """What a script holds, inside a string literal, in place of a secret environment variable's value."""
    return f"<<sqlkiln secret {variable}>>"


def to_json(manifest: Manifest) -> str:
    """One step to a line, so that a small change is a small diff and branches merge."""
    encode = json.JSONEncoder(ensure_ascii=False).encode

    def step_line(step: Step) -> str:
        fields = step._asdict()
        if step.transaction:
            del fields["transaction"]
        return encode(fields)

    def lines(items: list[str]) -> str:
        return "[\n" + ",\n".join(f"    {item}" for item in items) + "\n  ]" if items else "[]"

    fields = {
        "format": str(FORMAT),
        "project": encode(manifest.project),
        "target": encode(manifest.target),
        "warehouse": encode(manifest.warehouse),
        "setup_checksum": encode(manifest.setup_checksum),
        "files": lines([encode(file) for file in manifest.files]),
        "steps": lines([step_line(step) for step in manifest.steps]),
    }
    return "{\n" + ",\n".join(f'  "{key}": {value}' for key, value in fields.items()) + "\n}\n"
