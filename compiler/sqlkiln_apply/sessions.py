"""The connections of one run, each prepared by the latest setup. Only the run's own thread calls this."""

import contextlib
from collections.abc import Callable

from sqlkiln_apply.drivers import Connection, Database, SessionValues
from sqlkiln_apply.errors import ApplyError, QueryError
from sqlkiln_apply.manifest import SETUP_FILE

_SETUP_ATTEMPTS = 5  # another apply may be creating the same schemas


class Sessions:
    def __init__(self, database: Database, values: SessionValues, mask: Callable[[str], str]) -> None:
        self.setup: str | None = None
        self._database = database
        self._values = values
        self._mask = mask
        self._setup_of: dict[Connection, str | None] = {}  # every open connection, and the setup that it last ran
        self._idle: list[Connection] = []

    def take(self, *, attempts: int = _SETUP_ATTEMPTS) -> Connection:
        """The connection that was idle last, or a new one. Raises ApplyError."""
        connection = self._idle.pop() if self._idle else self._connect()
        if self.setup is None or self._setup_of[connection] == self.setup:
            return connection
        try:
            connection.prepare(self.setup, self._values)
        except QueryError as problem:
            self.discard(connection)
            if problem.contention == "conflict" and attempts > 1:
                return self.take(attempts=attempts - 1)
            message = f"{SETUP_FILE}{f':{problem.line}' if problem.line else ''} failed: {problem.message}"
        else:
            self._setup_of[connection] = self.setup
            return connection
        raise ApplyError(self._mask(message))

    def give_back(self, connection: Connection) -> None:
        self._idle.append(connection)

    def discard(self, connection: Connection) -> None:
        """For a connection whose script failed: it may be broken, or hold settings that no rollback undoes."""
        self._setup_of.pop(connection, None)
        connection.close()

    def close(self) -> None:
        with contextlib.closing(self._database):
            self._idle.clear()
            for connection in list(self._setup_of):
                self.discard(connection)

    def _connect(self) -> Connection:
        try:
            connection = self._database.connect()
        except ApplyError as problem:
            message = str(problem)
        else:
            self._setup_of[connection] = None
            return connection
        raise ApplyError(self._mask(message))
