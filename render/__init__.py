"""Render specs into Flux-ready trees, and predict what Flux will do with a change."""

__version__ = "0.3.0"
