"""The sandboxed Jinja environments, and the templates compiled in them."""

import operator
from collections.abc import Callable, Mapping
from functools import partial
from types import BuiltinFunctionType, CodeType
from typing import Any

from jinja2 import ChainableUndefined, Template, Undefined
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

from sqlkiln.limits import MAX_RENDERED_CHARACTERS
from sqlkiln.project.nodes import Macro
from sqlkiln.templating.failures import RenderError
from sqlkiln.templating.functions import FILTERS, TESTS
from sqlkiln.templating.macros import compilable
from sqlkiln.templating.pieces import STRINGS, Piece, pieces_of

_DICT_METHODS = frozenset(dir(dict))
_LARGEST_POWER_BITS = 100_000


class _Blank(ChainableUndefined):
    """While refs and config are being found, whatever is undefined may be called and indexed."""

    __slots__ = ()

    def __call__(self, *args: Any, **kwargs: Any) -> "_Blank":  # type: ignore[override]
        return self


class Direct(partial[Any]):
    """A function of ours that a template may call."""

    func = args = keywords = None  # type: ignore[assignment]  # or a template could reach what it holds


_PLAIN_CALLABLES = frozenset({Direct, BuiltinFunctionType})


class _Environment(SandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def __init__(self, undefined: type[Undefined]) -> None:
        extensions = ["jinja2.ext.do", "jinja2.ext.loopcontrols"]
        super().__init__(extensions=extensions, undefined=undefined, optimized=False, cache_size=0)
        self.filters |= FILTERS
        self.tests |= TESTS

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        """Most calls are of functions that cannot carry the marks which Jinja looks for."""
        if type(function) not in _PLAIN_CALLABLES:
            return super().call(context, function, *args, **kwargs)
        kwargs.pop("_loop_vars", None)
        kwargs.pop("_block_vars", None)
        return function(*args, **kwargs)

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Spares a failed look-up for each key of a mapping, such as node.name."""
        if isinstance(obj, dict) and attribute in obj and attribute not in _DICT_METHODS:
            return obj[attribute]
        return super().getattr(obj, attribute)

    def call_binop(self, context: Context, symbol: str, left: Any, right: Any) -> Any:
        if symbol == "**":
            if isinstance(left, int) and isinstance(right, int) and left.bit_length() * right > _LARGEST_POWER_BITS:
                raise RenderError("too-large", f"this power has more than {_LARGEST_POWER_BITS:,} binary digits")
            return operator.pow(left, right)
        for sequence, count in ((left, right), (right, left)):
            if isinstance(sequence, str | list | tuple) and isinstance(count, int):
                check_size(len(sequence) * count)
        return left * right


class Sandbox:
    """Compiles each text once, for both passes: `execute` is false in the first."""

    def __init__(self) -> None:
        self._environments = {False: _Environment(_Blank), True: _Environment(Undefined)}
        self._pieces: dict[str, list[Piece]] = {}
        self._code: dict[str, CodeType] = {}
        self._templates: dict[tuple[str, bool], Template] = {}

    def template(self, source: str, execute: bool) -> Template:
        if (template := self._templates.get((source, execute))) is None:
            if source not in self._code:
                # Constants are folded while compiling, which must not forgive what the second pass would not.
                self._code[source] = self._environments[True].compile(source)
            template = Template.from_code(self._environments[execute], self._code[source], {})
            self._templates[source, execute] = template
        return template

    def pieces(self, source: str) -> list[Piece]:
        if (pieces := self._pieces.get(source)) is None:
            pieces = self._pieces[source] = pieces_of(source)
        return pieces

    def macro_template(self, macro: Macro, execute: bool) -> Template:
        if (template := self._templates.get((macro.code, execute))) is None:
            template = self._templates[macro.code, execute] = self.template(compilable(macro), execute)
        return template

    def undefined(self, execute: bool) -> Callable[..., Undefined]:
        return self._environments[execute].undefined


def run(template: Template, scope: Mapping[str, Any], strings: tuple[str, ...] = ()) -> tuple[str, Context]:
    context = Context(template.environment, scope, None, {})  # type: ignore[arg-type]
    for index, string in enumerate(strings):
        context.vars[f"{STRINGS}_{index}"] = string
    parts, size = [], 0
    for part in template.root_render_func(context):
        parts.append(part)
        size += len(part)
        if size > MAX_RENDERED_CHARACTERS:
            check_size(size)
    return "".join(parts), context


def check_size(characters: int) -> None:
    if characters > MAX_RENDERED_CHARACTERS:
        raise RenderError("too-large", f"this renders more than the limit of {MAX_RENDERED_CHARACTERS // 2**20} MB")
