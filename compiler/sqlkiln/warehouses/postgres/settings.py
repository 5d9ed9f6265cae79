"""The session settings that a node's hooks and header may change, and that must end with its step."""

import re

from sqlkiln import sql_text
from sqlkiln.warehouses.plans import RelationPlan

_SETS_NOTHING = re.compile(r"(?i)\s*(?:grant|revoke|analyze|comment|alter|drop|create\s+(?:unique\s+)?index)\b")
# Also in strings, which may be the body of a block.
_CUSTOM = re.compile(r"""(?i)(?:\b(?:re)?set\s+(?:session\s+|local\s+)?|\bset_config\s*\(\s*'+)("?\w+(?:"?\."?\w+)+)""")


def may_change_settings(plan: RelationPlan) -> bool:
    """Any function that a statement calls may."""
    statements = (statement for text in plan.own_statements for statement in sql_text.statements(text))
    return not all(_SETS_NOTHING.match(sql_text.masked(statement)) for statement in statements)


def custom_settings(plan: RelationPlan) -> list[str]:
    """Those with a dot in their names, which the server does not list."""
    return sorted({name.replace('"', "").lower() for text in plan.own_statements for name in _CUSTOM.findall(text)})
