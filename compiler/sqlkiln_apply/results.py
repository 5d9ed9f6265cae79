"""How a step ended."""

from typing import Literal, NamedTuple

from sqlkiln_apply.manifest import Step

Status = Literal["pass", "warn", "error", "skip"]


class Result(NamedTuple):
    step: Step
    status: Status
    message: str = ""
    seconds: float = 0.0
    line: int | None = None  # in the step's script, where the engine tells

    @property
    def succeeded(self) -> bool:
        return self.status in ("pass", "warn")
