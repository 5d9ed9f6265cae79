"""A page is Markdown headings between blocks of HTML, in which no text of a user's is read as markup."""

import re

from markupsafe import Markup

BLOCK = re.compile(r'^<div class="sk-block [^\n]*(?:\n[^\n]+)*', re.MULTILINE)
# What Markdown would act on even inside HTML: tabs, lines with no text, and the fences of code.
_ACTED_ON = re.compile(r"[\t\r]|(?<=\n) *\n|`(?=``)|~(?=~~)")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]")


def block(html: str, style: str) -> Markup:
    text = _CONTROL.sub("\N{REPLACEMENT CHARACTER}", html.strip())
    text = _ACTED_ON.sub(lambda found: f"{found[0][:-1]}&#{ord(found[0][-1])};", text)
    return Markup(f'<div class="sk-block {style}">\n{text}\n</div>\n')
