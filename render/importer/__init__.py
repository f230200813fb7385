"""Adopting a hand-written repository: `render import`, and the edits of `render audit --fix`."""
