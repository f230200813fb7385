"""The files that hold the values of plaintext Secrets, which a Project leaves out."""

import base64

from render.importer.originals import Original
from render.kube import kinds
from render.kube.entries import entries_of
from render.kube.objects import is_sops_encrypted, mapping_at
from render.predict.build.outcome import Manifest


def has_lost_values(found: Manifest) -> bool:
    """Whether it is a Secret in plain text, with more in it than a placeholder has."""
    body = found.body
    if found.id.group_kind != kinds.SECRET or is_sops_encrypted(body):
        return False
    blanks = kinds.PLACEHOLDERS.get(str(body.get("type")), {})
    entries = (*mapping_at(body, "data").items(), *mapping_at(body, "stringData").items())
    return any(value not in (None, "", blanks.get(key)) for key, value in entries)


def files_with_lost_values(original: Original) -> set[str]:
    """Find the Secrets' own files, and the patches and generators' files that fill them."""
    secrets = [found for found in original.objects.values() if has_lost_values(found)]
    paths = {found.at.file for found in secrets if found.at}
    texts = set()
    for value in (value for found in secrets for value in entries_of(found.body).values()):
        raw = value.encode(errors="replace")
        texts |= {base64.b64encode(raw), *(line.strip() for line in raw.splitlines())}
    is_generated = any(not original.file_of(found) for found in secrets)
    for path, file in original.files.items():
        if secrets and path not in original.resources:
            is_binary = is_generated and not file.sections
            if is_binary or any(text and text in file.content for text in texts):
                paths.add(path)
    return paths
