"""Chooses a mode for a request from its words alone, with no model call."""

from core.routing.heuristics import Route, route

__all__ = ["Route", "route"]
