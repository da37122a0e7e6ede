"""When a schedule fires: people's words become a spec to store, and a spec gives its firings."""

from core.when.limits import MIN_GAP, BadWhen
from core.when.reading import read_when
from core.when.spec import following

__all__ = ["MIN_GAP", "BadWhen", "following", "read_when"]
