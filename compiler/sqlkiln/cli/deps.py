"""`sqlkiln deps`."""

import os
from pathlib import Path
from typing import Any

import click

from sqlkiln.diagnostics import Location, error

_EXAMPLES = """\b
Examples:
  sqlkiln deps
  sqlkiln deps --upgrade
"""


@click.command("deps", epilog=_EXAMPLES)
@click.option("--project-dir", type=click.Path(path_type=Path), envvar="DBT_PROJECT_DIR", help="The project's folder.")
@click.option("--vars", "variables", default="", metavar="YAML", help="Values for var(), such as '{key: value}'.")
@click.option("--upgrade", is_flag=True, help="Choose the newest versions that fit, not the locked ones.")
@click.option("--lock", "lock_only", is_flag=True, help="Write package-lock.yml, and install nothing.")
# Scripts pass these to every command. No profile is read here.
@click.option("--profiles-dir", hidden=True, expose_value=False)
@click.option("--profile", hidden=True, expose_value=False)
@click.option("--target", "-t", hidden=True, expose_value=False)
def command(project_dir: Path | None, variables: str, upgrade: bool, lock_only: bool) -> None:
    """Install the packages in packages.yml or dependencies.yml."""
    from sqlkiln.packages.install import install_packages
    from sqlkiln.project.packages import find_project
    from sqlkiln.project.yaml_files import parse_yaml
    from sqlkiln.templating.values import render_plain

    values = parse_yaml(variables, "--vars").value or {}
    if not isinstance(values, dict):
        raise error("bad-option", "--vars must be a YAML mapping", help="write it as '{key: value}'")

    def render(value: Any, at: Location) -> Any:
        return render_plain(value, values, os.environ, at)

    outcome = install_packages(find_project(project_dir), render, os.environ, upgrade=upgrade, lock_only=lock_only)
    for diagnostic in outcome.warnings:
        click.echo(str(diagnostic), err=True)
    for name, origin in outcome.packages.items():
        click.echo(f"{'Locked' if lock_only else 'Installed'} {name} from {origin}")
    for name in outcome.removed:
        click.echo(f"Removed {name}")
    if outcome.lock_changed:
        click.echo("Wrote package-lock.yml. Commit it, so that everyone gets these versions.")
    elif not outcome.packages:
        click.echo("There are no packages to install.")
