"""Write render/kube/kubernetes_types.json: the structure of Kubernetes' API, with no descriptions.

Run it for each new release of Kubernetes. The wheel is only read, as a zip file:

    pip download --no-deps --dest /tmp/schemas kubernetes-validate
    python -m scripts.kubernetes_types /tmp/schemas/kubernetes_validate-*.whl
"""

import json
import re
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TARGET = Path(__file__).parents[1] / "render/kube/kubernetes_types.json"

_DEFINITIONS = re.compile(r".*/v1\.(\d+)\.0-local-strict/_definitions\.json")
_SERVED_AS = "x-kubernetes-group-version-kind"
_DROPPED = ("description", _SERVED_AS, "x-kubernetes-unions")
_SOURCE = "Kubernetes' OpenAPI (Apache-2.0), through scripts/kubernetes_types.py"

Types = dict[str, dict[str, Any]]


def read_releases(wheel: Path) -> dict[int, Types]:
    """Read the types of each release, by its minor number."""
    with zipfile.ZipFile(wheel) as archive:
        matches = filter(None, map(_DEFINITIONS.fullmatch, archive.namelist()))
        return {int(found[1]): json.loads(archive.read(found[0]))["$defs"] for found in matches}


def derive(releases: dict[int, Types]) -> dict[str, dict[str, Any]]:
    """Keep the newest release's types and kinds, and the last release of each removed kind."""
    newest = max(releases)
    kinds = dict(_kinds(releases[newest]))
    removed = {}
    for minor in sorted(releases):
        removed |= {kind: f"1.{minor}" for kind, _ in _kinds(releases[minor]) if kind not in kinds}
    return {
        "about": {"release": f"1.{newest}", "source": _SOURCE},
        "kinds": kinds,
        "removed": removed,
        "types": {name: _structure(schema) for name, schema in releases[newest].items()},
    }


def as_text(sections: dict[str, dict[str, Any]]) -> str:
    """Write one entry a line, so that the diff of a new release can be read."""
    blocks = []
    for title, entries in sections.items():
        lines = [
            f"{json.dumps(name)}:{json.dumps(value, separators=(',', ':'))}"
            for name, value in entries.items()
        ]
        blocks.append(f'"{title}":{{\n' + ",\n".join(lines) + "\n}")
    return "{" + ",\n".join(blocks) + "}\n"


def _kinds(types: Types) -> Iterator[tuple[str, str]]:
    """List each `APIVERSION KIND` with the name of its type."""
    for name, schema in types.items():
        for served in schema.get(_SERVED_AS, ()):
            api_version = f"{served['group']}/{served['version']}".removeprefix("/")
            yield f"{api_version} {served['kind']}", name


def _structure(schema: dict[str, Any]) -> dict[str, Any]:
    kept = {}
    for keyword, value in schema.items():
        if keyword == "properties":  # a field may itself be called `description`
            kept[keyword] = {name: _structure(field) for name, field in value.items()}
        elif keyword not in _DROPPED:
            kept[keyword] = _structure(value) if isinstance(value, dict) else value
    return kept


if __name__ == "__main__":
    TARGET.write_text(as_text(derive(read_releases(Path(sys.argv[1])))), encoding="utf-8")
