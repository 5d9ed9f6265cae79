"""Turns a plan into SQL through the warehouse's templates."""

from functools import partial
from typing import Any

from jinja2 import BytecodeCache, Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined

from sqlkiln import sql_text
from sqlkiln.version import VERSION
from sqlkiln.warehouses import FOLDER
from sqlkiln.warehouses.plans import Plan
from sqlkiln.warehouses.warehouse import Warehouse


def _compiled_templates() -> BytecodeCache | None:
    """Jinja keeps our own templates compiled, as Python keeps modules, in the user's private temporary folder."""
    try:
        return FileSystemBytecodeCache(pattern=f"sqlkiln-{VERSION}-%s.cache")
    except (OSError, RuntimeError):
        return None


class ScriptWriter:
    """A template is looked for in the warehouse's folder, then in `common`."""

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self._templates = Environment(
            loader=FileSystemLoader([FOLDER / warehouse.name, FOLDER / "common"]),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            bytecode_cache=_compiled_templates(),
        )
        self._templates.filters |= {
            "quote": warehouse.quote,
            "literal": warehouse.text_literal,
            "stored_column": warehouse.stored_column,
            "terminated": partial(sql_text.terminated, syntax=warehouse.syntax),
            "comment_text": sql_text.comment_text,
            **warehouse.script_filters,
        }

    def script(self, plan: Plan) -> str:
        return self.render(f"scripts/{plan.template}.sql", plan=plan)

    def render(self, template: str, **values: Any) -> str:
        return self._templates.get_template(template).render(values).strip()
