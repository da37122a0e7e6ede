"""When a schedule fires: people's words become a spec to store, and a spec gives its firings."""

from core.schedules.limits import MIN_GAP, BadWhen
from core.schedules.parse import read_when
from core.schedules.spec import following

__all__ = ["MIN_GAP", "BadWhen", "following", "read_when"]
