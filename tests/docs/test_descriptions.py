import pytest

from sqlkiln.compilation.compiler import compile_project
from sqlkiln.compilation.options import Options
from sqlkiln.docs.catalog import catalog_of
from sqlkiln.docs.prose import Prose
from support.projects import ProjectFolder


@pytest.fixture(scope="module")
def prose(tmp_path_factory):
    project = ProjectFolder(tmp_path_factory.mktemp("prose") / "project")
    project.write({"models/orders.sql": "select 1 as a", "assets/a b.png": b"inside", "assets/c.svg": "<svg/>"})
    project.write({"../outside.png": b"outside"})
    return Prose(catalog_of(compile_project(Options(project_dir=project.root, profiles_dir=project.root))))


def link(address, text):
    return f'<p><a href="{address}" rel="noreferrer">{text}</a></p>'


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("An order's first_id, or 0.", "<p>An order's first_id, or 0.</p>"),
        ("An array<string> if a < b & c", "<p>An array&lt;string&gt; if a &lt; b &amp; c</p>"),
        ("One<br>two <!-- private -->", "<p>One<br>two </p>"),
        ("States:\n- new\n  - unseen", "<p>States:</p><ul><li>new<ul><li>unseen</li></ul></li></ul>"),
        ("`orders` `other`", '<p><a href="../models/orders.html"><code>orders</code></a> <code>other</code></p>'),
        ("[it](#!/model/model.shop.orders#columns)", link("../models/orders.html", "it")),
        ("[it](#!/model/model.shop.gone)", "<p>it</p>"),
        ("[guide](guide.md#top)", link("../guide.html#top", "guide")),
        ("https://a.example/?x=1&y=2", link("https://a.example/?x=1&amp;y=2", "https://a.example/?x=1&amp;y=2")),
        ("![chart](https://a.example/c.png)", link("https://a.example/c.png", "chart")),
        ("[![badge](https://a.example/b.svg)](https://a.example)", link("https://a.example", "badge")),
        ("![plan](assets/c.svg)", '<p><img src="data:image/svg+xml;base64,PHN2Zy8+" alt="plan"></p>'),
        ("![up](../outside.png) ![profile](profiles.yml)", "<p>up profile</p>"),
        ('<img alt="><b onclick=x>" src=none>', "&gt;&lt;b onclick=x&gt;"),
    ],
)
def test_rendering(prose, text, html):
    assert str(prose.html(text)).replace("\n", "") == html


def test_a_picture_of_the_project_is_copied(prose):
    html = prose.html("![plan](assets/a%20b.png)")
    ((path, data),) = prose.pictures.items()
    assert data == b"inside" and f'src="../{path}"' in html
