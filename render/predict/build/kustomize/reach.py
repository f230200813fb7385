"""What of a kustomization file acts on the objects that it lists, seen or not."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence

from render.files.paths import clean, join
from render.predict.build.digests import digest_of
from render.predict.build.kustomize.documents import as_json
from render.predict.build.kustomize.inputs import InputFile
from render.predict.build.kustomize.kustomization_file import KustomizationFields

_HARMLESS = frozenset({"resources", "images", "configMapGenerator", "secretGenerator"})
"""Fields that cannot delete or rename another object, nor change its storage."""
_COPYING = ("replacements", "vars", "transformers")
"""With these, an edit of any listed object may end up in any other."""


def transformers_digest(
    folder: str,
    fields_in: Mapping[str, KustomizationFields],
    support: Mapping[str, InputFile],
    resources: Sequence[InputFile],
) -> str:
    """Digest the transformers of one folder's file, with their patches and its components."""

    def parts(folder: str) -> Iterator[object]:
        fields = {name: item for name, item in fields_in[folder].items() if name not in _HARMLESS}
        text = as_json(fields)
        yield text
        for path, file in support.items():
            if as_json(f"./{posixpath.relpath(f'/{path}', f'/{folder}')}") in text:
                yield file.content
        if any(map(fields.get, _COPYING)):
            yield tuple(resources)
        for component in fields.get("components", ()):
            yield from parts(clean(join(folder, component)))

    return digest_of(tuple(parts(folder)))
