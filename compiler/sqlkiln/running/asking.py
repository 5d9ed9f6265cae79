"""Puts a macro's question to a connected warehouse."""

from sqlkiln.facts.lock import plain_rows
from sqlkiln.facts.questions import Answer, Question, asking_sql
from sqlkiln.limits import MAX_ANSWER_ROWS
from sqlkiln.templating.failures import RenderError
from sqlkiln.warehouses.scripts import ScriptWriter
from sqlkiln_apply.errors import QueryError
from sqlkiln_apply.run import Rows, Run


def query(run: Run, question: Question, sql: str, help: str = "") -> Rows:
    try:
        found = run.query(sql, MAX_ANSWER_ROWS + 1)
    except QueryError as problem:
        raise RenderError("query-failed", f"the warehouse could not give {question}: {problem.message}", help) from None
    if len(found.rows) > MAX_ANSWER_ROWS:
        message = f"{question} has more than the limit of {MAX_ANSWER_ROWS:,} rows"
        raise RenderError("query-failed", message, "join to it in SQL, and not in Jinja")
    return found


def ask(run: Run, writer: ScriptWriter, question: Question, help: str = "") -> Answer:
    found = query(run, question, asking_sql(question, writer), help)
    return Answer(found.names, plain_rows(found.rows))
