"""The `auto` mode: choose how to think about a request, with no model call."""

from core.router.heuristics import route
from core.router.routes import REASONS, Route

__all__ = ["REASONS", "Route", "route"]
