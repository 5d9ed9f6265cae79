"""What a macro can ask of the warehouse, and the SQL that asks it."""

import re
from typing import Any

from msgspec import Struct

from sqlkiln import sql_text
from sqlkiln.warehouses.plans import StoredName
from sqlkiln.warehouses.scripts import ScriptWriter


class KindOf(Struct, frozen=True, tag=True):
    """Answered by one row that holds table, view or materialized_view, or by none."""

    relation: StoredName

    def __str__(self) -> str:
        return f"whether {self.relation.sql} exists"


class ColumnsOf(Struct, frozen=True, tag=True):
    """Answered by a row for each column, with its name and type."""

    relation: StoredName

    def __str__(self) -> str:
        return f"the columns of {self.relation.sql}"


class Query(Struct, frozen=True, tag=True):
    sql: str

    def __str__(self) -> str:
        words = " ".join(self.sql.split())
        return f"the result of `{words if len(words) <= 160 else words[:157] + '...'}`"


Question = KindOf | ColumnsOf | Query


class Answer(Struct, frozen=True):
    columns: tuple[str, ...]
    rows: tuple[tuple[Any, ...], ...]
    fingerprint: str = ""  # what the question's probe gave at the same time


def question_key(question: Question) -> str:
    if isinstance(question, Query):
        return f"query {question.sql}"
    name = question.relation
    return f"{'kind' if isinstance(question, KindOf) else 'columns'} {name.database}\0{name.schema}\0{name.name}"


def asking_sql(question: Question, writer: ScriptWriter) -> str:
    if isinstance(question, Query):
        return question.sql
    template = "kind" if isinstance(question, KindOf) else "columns"
    return writer.render(f"questions/{template}.sql", relation=question.relation)


def probe_sql(question: Question, answer: Answer, writer: ScriptWriter) -> str:
    """A query for one text value that changes when the answer does."""
    asking = asking_sql(question, writer)
    if isinstance(question, Query):
        ordered = order_matters(sql_text.masked(asking, writer.warehouse.syntax).lower())
        return writer.render("questions/rows_probe.sql", query=asking, width=len(answer.columns), ordered=ordered)
    template = "kind_probe" if isinstance(question, KindOf) else "columns_probe"
    return writer.render(f"questions/{template}.sql", query=asking)


def order_matters(code: str) -> bool:
    """Rows sorted by a count often tie, and an engine may then give them in another order each time."""
    for clause in reversed(list(re.finditer(r"\border\s+by\b", code))):
        rest = code[clause.end() :]
        if rest.count("(") == rest.count(")"):
            return not re.search(r"\bcount\s*\(", rest)
    return False
