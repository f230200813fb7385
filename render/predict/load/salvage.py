"""Guess what a Kustomization applied before its build broke: it is live still, and prunable."""

import re

from render.predict.load.documents import read_objects
from render.predict.load.faults import BuildError
from render.predict.load.recipe import File, Recipe


def without_faults(recipe: Recipe) -> Recipe:
    """The recipe less each document that cannot be read, or that repeats an object."""
    seen: set[object] = set()

    def cleaned(file: File) -> File:
        if recipe.kustomizations:
            seen.clear()  # an overlay may include one file twice, under different names
        kept = []
        for document in re.split(rb"(?m)^(?=---)", file.content):
            try:
                ids = {found.id for found in read_objects(document, file.origin)}
            except BuildError:
                ids = set()
            is_sound = bool(ids) and seen.isdisjoint(ids)
            kept.append(document if is_sound else b"\n" * document.count(b"\n"))
            seen.update(ids)
        return file._replace(content=b"".join(kept))

    return recipe._replace(resources=tuple(map(cleaned, recipe.resources)))
