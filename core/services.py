"""What a run is given to work with."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from core.events import Asked, Event, Limits
from core.models.gateway import Gateway
from core.ports import Store
from core.tools.toolbox import Toolbox
from core.trajectory import Trajectory


class Audience(Protocol):
    """A front end. After a crash `ask` and `conclude` may be called again, and must not repeat themselves."""

    def preview(self, trajectory: Trajectory, text: str) -> None: ...
    async def progress(self, trajectory: Trajectory, event: Event) -> None: ...
    async def ask(self, trajectory: Trajectory, asked: Asked) -> None: ...
    async def conclude(self, trajectory: Trajectory) -> None: ...


@dataclass(frozen=True)
class Policy:
    limits: Limits = field(default_factory=Limits)
    run_timeout: float = 600
    tool_timeout: float = 30
    wait_timeout: float = 86_400
    daily_tokens: int | None = None
    daily_cost: float | None = None
    zone: str = "UTC"  # where the day of the daily caps begins


@dataclass(frozen=True)
class Services:
    store: Store
    models: Gateway
    tools: Toolbox
    audience: Audience
    policy: Policy
    instructions: Callable[[], str] = str
