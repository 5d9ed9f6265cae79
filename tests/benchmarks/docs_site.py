"""The documentation site of a large project: the time to generate and build it, its size, and how soon it responds.

Run it from the tests folder: python -m benchmarks.docs_site [--models N] [--dbt PATH]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.synthetic import write_project
from docs.browser import chromium

# Seconds since the navigation began, once what the page holds has been painted.
PAINTED = (
    "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now() / 1000))))"
)
PANS = 20


def measure(folder, models=2000, dbt=None):
    """Figures by name. `folder` is an empty one to work in, and `dbt` is the path of dbt, if it is to be timed too.

    Each tool starts with no cache. dbt's warehouse is empty, which spares it the work of a catalog.
    """
    project = Path(folder) / "project"
    write_project(project, models)
    figures = _timed("sqlkiln", [sys.executable, "-m", "sqlkiln", "docs", "generate"], project)
    site = project / "target" / "docs" / "site"
    figures["site_megabytes"] = sum(file.stat().st_size for file in site.rglob("*") if file.is_file()) / 1e6
    figures |= browser_figures(site)
    if dbt:
        figures |= _timed("dbt", [dbt, "docs", "generate", "--target-path", "dbt_target"], project)
    return figures


def browser_figures(site):
    """In Chromium, with an empty cache and no graphics card."""
    name = max(page.stem for page in (site / "models").iterdir())
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 860})
        page.goto((site / "lineage.html").as_uri(), wait_until="commit")
        page.wait_for_function("document.querySelector('.sk-explorer svg a')")
        figures = {"explorer_ready_seconds": page.evaluate(PAINTED)}

        def seconds(action):
            started = page.evaluate(PAINTED)
            action()
            return page.evaluate(PAINTED) - started

        def pan():
            for _ in range(PANS):
                page.keyboard.press("ArrowDown")
                page.evaluate("new Promise(requestAnimationFrame)")

        def focus():
            page.get_by_label("Find a node").fill(name)
            page.keyboard.press("Enter")
            page.wait_for_function("document.querySelector('.sk-focus')")

        def search():
            page.locator(".sk-search-button").dispatch_event("click")
            page.keyboard.insert_text("status")
            page.wait_for_function("document.querySelector('#sk-results a')")

        page.locator(".sk-explorer svg").focus()
        figures["explorer_frame_seconds"] = seconds(pan) / PANS
        return figures | {"explorer_focus_seconds": seconds(focus), "first_search_seconds": seconds(search)}


def _timed(tool, command, project):
    before, started = os.times(), time.perf_counter()
    subprocess.run(command, cwd=project, check=True, stdout=subprocess.DEVNULL, env=os.environ | {"DO_NOT_TRACK": "1"})
    seconds, after = time.perf_counter() - started, os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return {f"{tool}_seconds": seconds, f"{tool}_cpu_seconds": cpu}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--models", type=int, default=2000)
    parser.add_argument("--dbt", default=os.environ.get("SQLKILN_TEST_DBT"), help="the path of dbt, to time it too")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, value in measure(folder, given.models, given.dbt).items():
            print(f"{name:26}{value:8.2f}")


if __name__ == "__main__":
    main()
