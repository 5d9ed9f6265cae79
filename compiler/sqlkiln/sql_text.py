"""Light scanning of SQL text, for the few jobs that must tell code from strings and comments."""

import re
from collections.abc import Mapping

_COMMENT = r"--[^\n]*|/\*(?:[^*/]|\*(?!/)|/(?!\*)|/\*.*?\*/)*+\*/"
_STRING = r"(?<!\w)[eE]'(?:[^'\\]|\\.|'')*+'|'(?:[^']|'')*+'|(?<!\w)\$(?P<tag>(?:[^\W\d]\w*)?)\$.*?\$(?P=tag)\$"
_QUOTED_NAME = r'"[^"]*+"|`[^`]*+`'
TOKEN = re.compile(f"(?P<comment>{_COMMENT})|(?P<string>{_STRING})|(?P<name>{_QUOTED_NAME})", re.DOTALL)
_LEADING_WITH = re.compile(rf"(?:\s|{_COMMENT})*+with\b(?:(?:\s|{_COMMENT})*+recursive\b)?", re.DOTALL | re.IGNORECASE)


def masked(sql: str) -> str:
    """The same length of text, with comments as spaces and with strings and quoted names as underscores."""
    return TOKEN.sub(lambda token: (" " if token.lastgroup == "comment" else "_") * len(token[0]), sql)


def is_blank(sql: str) -> bool:
    return not masked(sql).replace(";", "").strip()


def statements(sql: str) -> list[str]:
    """Each statement without its semicolon. Comments stay with the statement that follows them."""
    parts, start = [], 0
    for semicolon in re.finditer(";", masked(sql)):
        parts.append(sql[start : semicolon.start()])
        start = semicolon.end()
    return [part.strip() for part in [*parts, sql[start:]] if not is_blank(part)]


def without_semicolon(sql: str) -> str:
    """One statement, ready to stand inside another. A comment after its semicolon is kept."""
    if ";" not in sql:
        return sql
    end = len(masked(sql).rstrip("; \t\r\n"))
    return (sql[:end] + _drop_semicolons(sql[end:])).rstrip()


def _drop_semicolons(tail: str) -> str:
    return "".join(character for character, mask in zip(tail, masked(tail), strict=True) if mask != ";")


def terminated(sql: str) -> str:
    """The text with a closing semicolon that no trailing comment can swallow."""
    sql = without_semicolon(sql).rstrip()
    return sql + ("\n;" if ends_in_comment(sql) else ";")


def ends_in_comment(sql: str) -> bool:
    return "--" in sql.rpartition("\n")[2] and masked(sql + "x").endswith(" ")


def with_ctes(sql: str, ctes: list[tuple[str, str]]) -> str:
    """The query with named subqueries put ahead of its own."""
    if not ctes:
        return sql
    block = ",\n\n".join(f"{name} as (\n{body}\n)" for name, body in ctes)
    if opening := _LEADING_WITH.match(sql):
        return f"{opening[0]} {block},\n\n{sql[opening.end() :].lstrip()}"
    return f"with {block}\n\n{sql}"


def replace_in_code(sql: str, replacements: Mapping[str, str]) -> str:
    """Replace whole names, leaving strings and comments as they are."""
    found = []
    for old, new in replacements.items():
        start = sql.find(old)
        while start >= 0:
            before, after = sql[start - 1 : start], sql[start + len(old) : start + len(old) + 1]
            if not re.match(r'[\w."]', before) and not re.match(r'[\w"]', after):
                found.append((start, start + len(old), new))
            start = sql.find(old, start + len(old))
    if not found:
        return sql
    text_spans = (token.span() for token in TOKEN.finditer(sql) if token.lastgroup != "name")
    parts, done, span = [], 0, (0, 0)
    for start, end, new in sorted(found):
        while span[1] <= start:
            span = next(text_spans, (len(sql), len(sql) + 1))
        if done <= start < span[0]:
            parts += [sql[done:start], new]
            done = end
    return "".join([*parts, sql[done:]])


def tidy(sql: str) -> str:
    """Drop the trailing spaces and runs of empty lines that Jinja leaves behind. Strings keep theirs."""
    parts, done = [], 0
    for token in TOKEN.finditer(sql):
        if token.lastgroup != "comment" and "\n" in token[0]:
            parts += [_tidy_code(sql[done : token.start()]), token[0]]
            done = token.end()
    return "".join([*parts, _tidy_code(sql[done:])]).strip()


def _tidy_code(code: str) -> str:
    *lines, last = code.split("\n")
    return re.sub(r"\n{3,}", "\n\n", "\n".join([*(line.rstrip(" \t") for line in lines), last]))


def comment_text(text: str) -> str:
    """Any text, made safe to follow `--` on one line."""
    return re.sub(r"[\x00-\x1f\x7f\x85\u2028\u2029]+", " ", text).replace("${", "$ {")


def only_reads(statement: str) -> bool:
    code = masked(statement).lower()
    starts_as_query = re.match(r"[\s(]*(select|with|values|table|from|describe|show|pivot|unpivot)\b", code)
    return bool(starts_as_query) and not re.search(r"\binto\b|\bdelete\s+from\b|[()]\s*update\s+\S+\s", code)
