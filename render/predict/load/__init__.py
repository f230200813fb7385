"""From two folders or revisions to what each Flux Kustomization builds on either side."""

from render.predict.load.opening import open_side, open_sides
from render.predict.load.sides import Side
from render.predict.load.transitions import load_clusters, load_transitions

__all__ = ["Side", "load_clusters", "load_transitions", "open_side", "open_sides"]
