"""The built site in Chromium. Every test also fails on a console error or a request that leaves the site."""

import importlib.util
import shutil
import subprocess
import sys
import threading

import pytest

from docs.browser import chromium, chromium_program
from docs.sites import HOSTILE, MARKUP, SHOP, SQL
from sqlkiln.docs.server import site_server
from support.projects import ProjectFolder

pytestmark = pytest.mark.slow

WIDE = {"models/wide.sql": "select " + ", ".join(f"{n} as c{n}" for n in range(20))}
CROWD = {f"models/crowd/m{n}.sql": "select c0 from {{ ref('wide') }}" for n in range(210)}


@pytest.fixture(scope="module")
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=20_000)
    return expect


@pytest.fixture(scope="module")
def browser():
    if not chromium_program():
        pytest.skip("Chromium is not installed")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    project = ProjectFolder(tmp_path_factory.mktemp("a site")).write(SHOP | HOSTILE | WIDE | CROWD)
    project.ok("docs", "generate")
    return project.root / "target" / "docs"


@pytest.fixture(scope="module", params=["file", "served", "zensical"])
def base(request, generated):
    """Where the site starts. A served one is below a sub-path."""
    if request.param == "file":
        yield f"{(generated / 'site').as_uri()}/"
        return
    if request.param == "zensical":
        if not importlib.util.find_spec("zensical"):
            pytest.skip("Zensical is not installed")
        generated = shutil.copytree(generated, generated.with_name("other"), ignore=shutil.ignore_patterns("site"))
        subprocess.run([sys.executable, "-m", "zensical", "build", "--strict"], cwd=generated, check=True)
    with site_server(generated, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/site/"
        server.shutdown()


@pytest.fixture
def page(browser, base):
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    with browser.new_context(base_url=base, viewport={"width": 1400, "height": 860}) as context:
        context.route(lambda url: not url.startswith(base), refuse)
        opened = context.new_page()
        opened.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        opened.on("pageerror", lambda problem: faults.append(str(problem)))
        yield opened
    assert faults == []


def search(page, text):
    page.keyboard.press("/")
    page.keyboard.insert_text(text)
    return page.locator("#sk-results a")


def test_search_finds_a_column_by_keyboard(page, base, expect):
    page.goto("index.html")
    expect(search(page, "orders.doubled").first).to_contain_text("orders.doubled")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{base}models/orders.html#column-doubled")
    expect(page.locator("tr:target")).to_be_in_viewport()


def test_search_reads_descriptions_and_puts_names_first(page, expect):
    page.goto("models/paid.html")
    expect(search(page, "cents").locator(".sk-node")).to_have_text(["erp.orders.amount", "stg_orders.amount"])
    page.keyboard.press("Escape")
    expect(search(page, "orders").first.locator(".sk-node")).to_have_text("orders")


def test_a_lineage_link_leads_to_the_right_column(page, expect):
    page.goto("models/orders.html")
    page.locator("#column-doubled .sk-from a").click()
    expect(page.locator("h1")).to_have_text("stg_orders")
    expect(page.locator("tr:target th b")).to_have_text("amount")
    expect(page.locator(".sk-tree [aria-current]")).to_have_text("stg_orders")
    page.get_by_label("Trace amount").click()
    expect(page.locator(".sk-trace li > a")).to_have_text(["erp.orders.amount", "orders.doubled", "largest.most"])


def test_a_wide_table_can_be_filtered(page, expect):
    page.goto("models/wide.html")
    page.get_by_label("Filter 20 columns").fill("c19")
    expect(page.locator(".sk-columns tbody tr:visible th b")).to_have_text(["c19"])


def test_the_explorer_focuses_a_node(page, expect):
    def drawn(count):
        expect(page.locator(".sk-graph text")).to_have_count(count)
        return set(page.locator(".sk-graph text").all_text_contents())

    page.goto("lineage.html")
    expect(page.locator(".sk-explorer .sk-status")).to_contain_text("221 nodes")
    page.get_by_label("Find a node").fill("orders")
    page.keyboard.press("Enter")
    expect(page.locator(".sk-focus text")).to_have_text("orders")
    assert drawn(5) == {"erp.orders", "stg_orders", "orders", "largest", "board"}
    page.get_by_label("How far").select_option("1")
    assert drawn(4) == {"stg_orders", "orders", "largest", "board"}
    page.locator("[data-path='models/stg_orders']").click()
    expect(page.locator(".sk-focus text")).to_have_text("stg_orders")
    page.get_by_text("Open its page").click()
    expect(page.locator("h1")).to_have_text("stg_orders")


def test_the_explorer_pans_and_zooms(page, expect):
    page.goto("lineage.html#focus=models/wide")
    box, nodes = page.locator(".sk-focus rect"), page.locator(".sk-graph a")
    before = box.bounding_box()
    assert nodes.count() < 100
    page.mouse.move(before["x"] + 5, before["y"] + 5)
    page.mouse.down()
    page.mouse.move(before["x"] - 95, before["y"] + 5, steps=3)
    page.mouse.up()
    assert box.bounding_box()["x"] == pytest.approx(before["x"] - 100, abs=2)
    page.locator(".sk-graph").press("+")
    assert box.bounding_box()["width"] == pytest.approx(before["width"] * 1.5, rel=0.05)
    page.get_by_role("button", name="Fit").click()
    expect(nodes).to_have_count(211)


def test_hostile_text_stays_text(page, expect):
    for path in ("index", "folders", "tags", "exposures/trap", "models/child", "lineage", "models/hostile"):
        page.goto(f"{path}.html")
        expect(page.locator(".sk-tree")).to_be_attached()
        assert page.evaluate("window.ran") is None
        assert page.locator("article :is(script, iframe, img)").count() == 0
    expect(page.locator(".sk-head")).to_contain_text("<script>window.ran=1</script>")
    assert page.locator(".sk-sql").first.text_content() == SQL
    page.locator(".sk-head").get_by_text("hover").hover()
    expect(search(page, "onerror").filter(has_text=MARKUP).first).to_be_visible()
    assert page.evaluate("window.ran") is None


def test_it_follows_a_dark_setting_and_fits_a_phone(page):
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 700})
    for path in ("index", "models/orders", "folders", "lineage"):
        page.goto(f"{path}.html")
        assert page.locator("body").get_attribute("data-md-color-scheme") == "slate"
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_phone_tells_a_computed_column_from_a_copied_one(page, expect):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("models/orders.html")
    expect(page.get_by_text("Computed from").first).to_be_visible()


@pytest.mark.parametrize("path", ["index", "lineage"])
def test_a_long_graph_is_readable_and_whole(browser, tmp_path, path):
    models = {
        f"models/step_{n}_of_orders.sql": f"select * from {{{{ ref('step_{n - 1}_of_orders') }}}}" for n in range(9)
    }
    project = ProjectFolder(tmp_path).write(
        {name: text for name, text in SHOP.items() if "/" not in name}
        | models
        | {"models/step_0_of_orders.sql": "select 1 as id"}
    )
    project.ok("docs", "generate")
    with browser.new_context(viewport={"width": 1300, "height": 850}) as context:
        page = context.new_page()
        page.goto((project.root / f"target/docs/site/{path}.html").as_uri())
        page.locator(".sk-graph text").first.wait_for()
        labels = page.locator(".sk-graph text").evaluate_all(
            """texts => texts.map(text => [
                parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a,
                text.getBoundingClientRect().right,
                text.previousElementSibling.getBoundingClientRect().right,
            ])"""
        )
    assert len(labels) == 9
    assert all(size >= 10.5 and right < box_right < 1300 for size, right, box_right in labels), labels
