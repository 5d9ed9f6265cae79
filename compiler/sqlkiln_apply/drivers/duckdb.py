"""DuckDB, in this process. A session is a cursor on one shared instance."""

import contextlib
import os
import re
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

import duckdb

from sqlkiln_apply import standard_sql
from sqlkiln_apply.drivers import Reply, Rows, SessionValues, wrong_url
from sqlkiln_apply.errors import ApplyError, QueryError

_PREFIX = "duckdb:///"
_NOT_FILES = (":memory:", "md:", "motherduck:")
_EXCERPT = re.compile(r"\s*\nLINE (\d+): (.*)\n *\^+\s*\Z")
_READS = frozenset({"SELECT", "MULTI"})  # a dynamic PIVOT is MULTI
_ESCAPES_READ_ONLY = frozenset({"TRANSACTION", "COPY", "COPY_DATABASE", "EXPORT", "ATTACH", "DETACH"})

# DuckDB's file lock keeps other processes out, but connections of one process share an instance, and so share this.
_FILE_LOCKS: dict[str, threading.Lock] = {}


class Database:
    def __init__(self, url: str, *, read_only: bool, lock_timeout: float) -> None:
        self._path = unquote(url.removeprefix(_PREFIX))
        self._is_file = not self._path.startswith(_NOT_FILES)
        if not url.startswith(_PREFIX) or not self._path or "\0" in self._path or (self._is_file and "?" in url):
            raise wrong_url("DuckDB", "duckdb:///relative/file.duckdb or duckdb:////absolute/file.duckdb")
        self.passwords = tuple(re.findall(r"token=([^&]+)", self._path))
        self._read_only = read_only
        self._lock_timeout = lock_timeout
        self._instance: duckdb.DuckDBPyConnection | None = None
        self._held = contextlib.ExitStack()

    def connect(self) -> "Connection":
        try:
            if self._instance is None:
                self._instance = self._held.enter_context(self._open())
            return Connection(self._instance.cursor(), self._read_only)
        except (duckdb.Error, OSError) as problem:
            raise ApplyError(f"cannot open the DuckDB database: {problem}") from None

    def with_secrets(self, script: str, values: Mapping[str, str]) -> str:
        return standard_sql.with_secrets(script, values)

    def close(self) -> None:
        self._held.close()

    def _open(self) -> duckdb.DuckDBPyConnection:
        if not self._is_file:
            return duckdb.connect(self._path, read_only=self._read_only and not self._path.startswith(":memory:"))
        path = Path(self._path).expanduser()
        if self._read_only and not path.exists() and path.parent.is_dir():
            # What is not built yet reads as an empty database of the same name.
            path = Path(self._held.enter_context(tempfile.TemporaryDirectory())) / path.name
            duckdb.connect(path).close()
        instance = self._open_when_free(path)
        # DuckDB opens a CSV or Parquet file as a database in memory, where all that is written would be lost.
        stored = "select path is not null from duckdb_databases() where database_name = current_database()"
        if instance.execute(stored).fetchall() != [(True,)]:
            instance.close()
            raise ApplyError(f"{path} is not a DuckDB database")
        return instance

    def _open_when_free(self, path: Path) -> duckdb.DuckDBPyConnection:
        patience = self._lock_timeout or threading.TIMEOUT_MAX
        deadline = time.monotonic() + patience
        if not self._read_only:
            lock = _FILE_LOCKS.setdefault(os.path.realpath(path), threading.Lock())
            if not lock.acquire(timeout=patience):
                raise ApplyError(f"another run in this process is still writing to {path}")
            self._held.callback(lock.release)
        while True:
            try:
                return duckdb.connect(path, read_only=self._read_only)
            except duckdb.IOException as problem:
                if not re.search("Could not set lock|already open in", str(problem)) or time.monotonic() > deadline:
                    raise
            time.sleep(0.05)


class Connection:
    def __init__(self, session: duckdb.DuckDBPyConnection, read_only: bool) -> None:
        self._session = session
        self._read_only = read_only
        self._in_transaction = False

    def prepare(self, setup: str, values: SessionValues) -> None:
        with _translated(setup):
            if self._read_only:
                self._prepare_read_only(setup)
            else:
                self._session.execute(setup)
            for name, value in values._asdict().items():
                self._session.execute(f"set variable sqlkiln_{name} = '{value}'")

    def _prepare_read_only(self, setup: str) -> None:
        for statement in self._session.extract_statements(setup):
            try:
                self._session.execute(statement.query)
            except duckdb.Error as problem:
                if "attached in read-only mode" not in str(problem):
                    raise

    def begin(self) -> None:
        with _translated(""):
            self._session.begin()
        self._in_transaction = True

    def commit(self) -> None:
        with _translated(""):
            # The commit of an aborted transaction rolls back in silence; a query in it raises.
            self._session.execute("select 1; commit")
        self._in_transaction = False

    def run(self, script: str, *, transaction: bool, want_row: bool) -> Reply:
        session = self._session
        with _translated(script):
            count = len(session.extract_statements(script))
            wrapped = transaction and not self._in_transaction and count > 1  # one statement is atomic by itself
            if wrapped:
                session.begin()
            session.execute(script)
            row = session.fetchone() if count else None
            while row and session.fetchmany(2048):  # a query streams, and may fail as late as its last row
                pass
            if wrapped:
                session.commit()
        return Reply(row if want_row else None)

    def query(self, sql: str, max_rows: int | None) -> Rows:
        session = self._session
        with _translated(sql):
            kinds = {statement.type.name for statement in session.extract_statements(sql)}
            if refused := kinds - _READS if self._in_transaction else kinds & _ESCAPES_READ_ONLY:
                raise QueryError(f"a read-only query cannot hold a statement of the kind {min(refused)}")
            if not kinds:
                return Rows((), [])
            if not self._in_transaction:
                session.execute("begin transaction read only")
            try:
                session.execute(sql)
                names = tuple(column[0] for column in session.description)
                return Rows(names, session.fetchall() if max_rows is None else session.fetchmany(max_rows))
            finally:
                if not self._in_transaction:
                    session.rollback()

    def cancel(self) -> None:
        with contextlib.suppress(duckdb.Error):
            self._session.interrupt()

    def close(self) -> None:
        self._session.close()


@contextlib.contextmanager
def _translated(sql: str) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as problem:
        message, line = str(problem), None
        if excerpt := _EXCERPT.search(message):
            message, line = message[: excerpt.start()], _line_of(sql, int(excerpt[1]), excerpt[2])
        conflict = isinstance(problem, duckdb.TransactionException) and "conflict" in message.lower()
        message = message.removeprefix("Invalid Input Error: ")  # what error() raises
        raise QueryError(message, line, "conflict" if conflict else None) from None
    except RuntimeError as problem:
        if isinstance(problem.__cause__ or problem.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise


def _line_of(sql: str, number: int, excerpt: str) -> int | None:
    """None where the engine counted the lines of some other text, such as the argument of query()."""
    lines = sql.split("\n", number)
    quoted = "".join(excerpt.strip(".").split())
    return number if 0 < number <= len(lines) and quoted in "".join(lines[number - 1].split()) else None
