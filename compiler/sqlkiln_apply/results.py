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
    ended_transaction: bool = False  # the script did, so what came before may not have been rolled back

    @property
    def succeeded(self) -> bool:
        return self.status in ("pass", "warn")
