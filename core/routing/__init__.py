"""The `auto` mode: choose how to think about a request, with no model call."""

from core.routing.heuristics import route
from core.routing.routes import REASONS, Route

__all__ = ["REASONS", "Route", "route"]
