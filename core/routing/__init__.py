"""Chooses a mode for a request from its words alone, with no model call."""

from core.routing.heuristics import route
from core.routing.routes import Route

__all__ = ["Route", "route"]
