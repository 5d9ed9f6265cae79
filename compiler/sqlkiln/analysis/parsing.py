"""Parses one query with sqlglot, keeping it as near as possible to what the author wrote."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.parser import Parser
from sqlglot.tokens import Token, TokenType

from sqlkiln.warehouses.sql_rules import SqlRules

# sqlglot logs what it cannot parse. Here that is no fault of the author's.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)

# Its parser backtracks, and some nested input would take for ever.
_NODES_PER_TOKEN = 50
_L_PAREN, _R_PAREN, _NUMBER, _VAR = TokenType.L_PAREN, TokenType.R_PAREN, TokenType.NUMBER, TokenType.VAR
_CASTS = (TokenType.DCOLON, TokenType.ALIAS)
_TYPE_ENDS = (_L_PAREN, _R_PAREN, TokenType.L_BRACKET)
_TYPES = frozenset(Parser.TYPE_TOKENS - Parser.NESTED_TYPE_TOKENS)


class CannotFollowError(Exception):
    """The SQL has a form whose meaning is not certain."""


@cache
def _dialect(name: str) -> Dialect:
    return Dialect.get_or_raise(name)


@contextmanager
def parsed(sql: str, rules: SqlRules) -> Iterator[exp.Expr]:
    """The tree, which is taken apart afterwards so that it is freed without the garbage collector."""
    dialect = _dialect(rules.dialect)
    tokens = dialect.tokenize(sql)
    _keep_as_written(tokens, rules)
    parser = dialect.parser(max_nodes=_NODES_PER_TOKEN * len(tokens))
    trees = [tree for tree in parser.parse(tokens, sql) if tree and not isinstance(tree, exp.Semicolon)]
    if len(trees) != 1:
        raise CannotFollowError
    try:
        yield trees[0]
    finally:
        for node in trees[0].dfs():
            node.parent = None


def _keep_as_written(tokens: list[Token], rules: SqlRules) -> None:
    """Stop sqlglot from reading functions and types as those of other engines."""
    # With this comment after it, a call keeps its name and the order of its arguments.
    keep_call = [exp.SQLGLOT_ANONYMOUS]
    last = len(tokens) - 1
    for place, token in enumerate(tokens):
        kind = token.token_type
        if kind is _R_PAREN:
            token.comments = keep_call
        elif kind is _NUMBER:
            if place < last and tokens[place + 1].start == token.end + 1 and tokens[place + 1].token_type is _VAR:
                raise CannotFollowError  # 1_000 would be read as 1 with an alias
        elif kind in _CASTS and place < last:
            word = tokens[place + 1]
            if word.token_type in _TYPES and word.text.lower() not in rules.types.names:
                ends = place + 1 < last and tokens[place + 2].token_type in _TYPE_ENDS
                if kind is TokenType.DCOLON or (ends and _is_in_cast(tokens, place)):
                    word.token_type, word.text = _VAR, "user_defined"


def _is_in_cast(tokens: list[Token], place: int) -> bool:
    depth = 0
    while place > 0 and depth >= 0:
        place -= 1
        depth += (tokens[place].token_type is _R_PAREN) - (tokens[place].token_type is _L_PAREN)
    return place > 0 and tokens[place - 1].text.lower() in ("cast", "try_cast")
