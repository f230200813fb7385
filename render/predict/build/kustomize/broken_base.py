"""Guess what a Kustomization applied before its build broke: it is live still, and prunable."""

import re

from render.predict.build.kustomize.documents import read_objects
from render.predict.build.kustomize.inputs import BuildInputs, InputFile
from render.predict.errors import BuildError


def without_faults(inputs: BuildInputs) -> BuildInputs:
    """Leave out each document that cannot be read, or that repeats an object."""
    seen: set[object] = set()

    def cleaned(file: InputFile) -> InputFile:
        if not inputs.is_plain:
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

    return inputs._replace(resources=tuple(map(cleaned, inputs.resources)), fault=None)
