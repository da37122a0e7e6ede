"""The `auto` mode: choose how to think about a request, with no model call."""

from core.routing.heuristics import route
from core.routing.routes import Route

__all__ = ["Route", "route"]
