"""Descriptions, from the author's Markdown to HTML that runs nothing and loads nothing from another host."""

import base64
import html
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup

from sqlkiln.compilation.cache import digest
from sqlkiln.docs.catalog import Catalog

_TAG_NAMES = (
    "a b blockquote br code dd del details dl dt em h1 h2 h3 h4 h5 h6 hr i img kbd li mark ol p pre s small "
    "strong sub summary sup table tbody td tfoot th thead tr u ul"
)
_TAGS = set(_TAG_NAMES.split())
_IGNORED_TAGS = {"div", "span", "font", "center"}
_ATTRIBUTES = {
    "a": {"href"},
    "img": {"src", "alt", "width"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")
_PLAIN = re.compile(r"[A-Za-z](?:[A-Za-z0-9 ,.;:'()%/?=+-]|(?<=[A-Za-z0-9])_(?=[A-Za-z0-9]))*")
_WEB_ADDRESS = re.compile(r"(?i)https?://|mailto:")
_LONGEST_SUMMARY = 180
_PARTS = re.compile(
    r"""(?P<link><a\b[^>]*>)(?P<text>.*?)</a>
    | (?P<picture><img\b[^>]*>)
    | <code>(?P<code>[^<]*)</code>
    | <[^>]*>
    | (?P<web>\bhttps?://(?:[^\s<>"&]|&amp;)*[^\s<>"&.,;:!?)'])""",
    re.DOTALL | re.VERBOSE,
)


class Prose:
    """It renders each text once, and gathers the project's pictures that the texts show."""

    def __init__(self, catalog: Catalog) -> None:
        self.pictures: dict[str, bytes] = {}  # by their path in the site
        self._root = catalog.project.root.resolve()
        self._by_id = catalog.nodes | catalog.macros
        self._by_label = {entry.label: entry for entry in catalog.nodes.values()}
        self._rendered: dict[tuple[str, str], Markup] = {}
        self._markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
        for token in ("html_block", "html_inline"):
            self._markdown.add_render_rule(token, _known_tags_only)

    def html(self, text: str, base: str = "../") -> Markup:
        """`base` leads from the page to the top of the site. It is never empty, so no path can pass for a scheme."""
        text = text.strip()
        if _PLAIN.fullmatch(text) and "://" not in text:
            return Markup(f"<p>{text}</p>")
        if (text, base) not in self._rendered:
            self._rendered[text, base] = Markup(self._finished(self._cleaned(text), base).strip())
        return self._rendered[text, base]

    def text(self, text: str) -> str:
        return self.html(text).striptags()

    def summary(self, text: str) -> str:
        first = re.search(r"(?s)<p>.*?</p>", self.html(text))
        words = Markup(first[0]).striptags() if first else self.text(text)
        return words if len(words) <= _LONGEST_SUMMARY else words[:_LONGEST_SUMMARY].rsplit(" ", 1)[0] + " …"

    def _cleaned(self, text: str) -> str:
        rendered = self._markdown.render(text)
        schemes = {"http", "https", "mailto"}
        return nh3.clean(rendered, tags=_TAGS, attributes=_ATTRIBUTES, url_schemes=schemes, link_rel=None)

    def _finished(self, clean: str, base: str) -> str:
        """The sanitizer writes every tag in one form and escapes all other text, so a pattern can find them."""

        def replacement(found: re.Match[str]) -> str:
            if found["link"]:
                inner = re.sub(r"<img\b[^>]*>", lambda tag: self._picture(tag[0], base, may_link=False), found["text"])
                address = self._address(_attribute(found["link"], "href"), base)
                return f'<a href="{html.escape(address)}" rel="noreferrer">{inner}</a>' if address else inner
            if found["picture"]:
                return self._picture(found[0], base, may_link=True)
            if found["web"]:
                return f'<a href="{html.escape(html.unescape(found[0]))}" rel="noreferrer">{found[0]}</a>'
            entry = self._by_label.get(found["code"])
            return f'<a href="{base}{entry.url}">{found[0]}</a>' if entry else found[0]

        return _PARTS.sub(replacement, clean)

    def _address(self, written: str, base: str) -> str:
        if in_dbt_docs := re.fullmatch(r"/?#!/\w+/([^#?]+).*", written):
            entry = self._by_id.get(unquote(in_dbt_docs[1]))
            return base + entry.url if entry else ""
        if _WEB_ADDRESS.match(written) or not written or written.startswith("#"):
            return written
        # One text stands on pages of several depths, so it links from the top of the site.
        return base + re.sub(r"\.md(?=$|#)", ".html", written.lstrip("/"))

    def _picture(self, tag: str, base: str, *, may_link: bool) -> str:
        source, words = _attribute(tag, "src"), html.escape(_attribute(tag, "alt"))
        if _WEB_ADDRESS.match(source) and may_link:
            return f'<a href="{html.escape(source)}" rel="noreferrer">{words or html.escape(source)}</a>'
        if (file := self._picture_file(source)) is None:
            return words or html.escape(source)
        data, suffix = file.read_bytes(), file.suffix.lower()
        if suffix == ".svg":
            # As a file of the site, it could be opened alone and run its scripts.
            address = "data:image/svg+xml;base64," + base64.b64encode(data.replace(b"\r\n", b"\n")).decode()
        else:
            self.pictures[path := f"sqlkiln/pictures/{digest(data)[:16]}{suffix}"] = data
            address = base + path
        width = f' width="{size}"' if re.fullmatch(r"\d+%?", size := _attribute(tag, "width")) else ""
        return f'<img src="{address}" alt="{words}"{width}>'

    def _picture_file(self, source: str) -> Path | None:
        try:
            file = (self._root / unquote(source).lstrip("/")).resolve()
            is_picture = file.is_relative_to(self._root) and file.suffix.lower() in _PICTURES and file.is_file()
        except (OSError, ValueError):
            return None
        return file if is_picture else None


def _attribute(tag: str, name: str) -> str:
    return html.unescape(dict(re.findall(r'(\w+)="([^"]*)"', tag)).get(name, "")).strip()


def _known_tags_only(renderer: Any, tokens: Any, index: int, options: Any, environment: Any) -> str:
    """Any other stays in sight as text, be it `<script>` or the end of `array<string>`."""

    def opening(found: re.Match[str]) -> str:
        is_known = found[0] == "<!--" or (found[1] or "").lower() in _TAGS | _IGNORED_TAGS
        return found[0] if is_known else html.escape(found[0])

    return re.sub(r"<(?:!--|/?(\w+)(?=[\s/>]))?", opening, tokens[index].content)
