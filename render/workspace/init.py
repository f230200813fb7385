"""What `render init` does."""

import os
import posixpath
import shlex
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from render.diagnostics import Problems
from render.files.folders import WorkingTree
from render.files.git import find_repository
from render.files.paths import clean, is_within, join
from render.files.snapshot import FileType
from render.flux.kustomization import Kustomization
from render.kube.kinds import KUSTOMIZATION
from render.kube.objects import group_kind
from render.layout import EDITOR_SCHEMAS, PLATFORM_FILES, PROJECTS
from render.schema.shapes import schema_text
from render.workspace.transaction import refuse_links
from render.yaml.search import read_loosely
from render.yaml.writer import inline

_HOOKS_FILE = ".pre-commit-config.yaml"
_BOOTSTRAP_SOURCE = ("GitRepository", "flux-system", "", "")
_PLATFORM = """\
# yaml-language-server: $schema={schemas}/platform.schema.json
apiVersion: render/v1
kind: Platform
flux:
  sourceRef: {{{source}}}
  path: {path} # this folder, from the source's root
environments:
  default: {{cluster: main}}
"""
_PROJECT = """\
# yaml-language-server: $schema=../../{schemas}/project.schema.json
apiVersion: render/v1
kind: Project
name: hello
owner: platform
claims:
  pages: {{size: 1Gi, durability: recoverable}} # kept, and backed up every night
workloads:
  web:
    image: docker.io/nginxinc/nginx-unprivileged:1.27
    user: 101
    ports: {{http: 8080}}
    mounts:
      /usr/share/nginx/html: {{claim: pages}}
    health: {{port: http}}
routes:
  web: {{host: hello.example.com, to: "web:http"}}
"""
_HOOK = """\
repos:
  - repo: local
    hooks:
      - id: render
        name: render build
        entry: {entry}
        language: system
        pass_filenames: false
        always_run: true
        stages: [pre-commit, pre-merge-commit, manual]
"""


class Started(NamedTuple):
    written: list[str]
    hook_to_add: str | None
    """The pre-commit entry, if the repository's configuration lacks one."""


def init_estate(directory: str) -> Started:
    root = Path(directory).resolve()
    top = next((place for place in (root, *root.parents) if (place / ".git").exists()), root)
    path = root.relative_to(top).as_posix()
    entry = "render build --exit-code" + ("" if root == top else f" {shlex.quote(path)}")
    hook = _HOOK.format(entry=inline(entry))
    starter = {_HOOKS_FILE: hook} if root == top else {}
    if not any((root / PROJECTS).rglob("*.y*ml")):
        starter[f"{PROJECTS}/hello/project.yaml"] = _PROJECT.format(schemas=EDITOR_SCHEMAS)
        if not any((root / name).exists() for name in PLATFORM_FILES):
            source, within = _source_and_path(top, path)
            starter[PLATFORM_FILES[0]] = _PLATFORM.format(
                schemas=EDITOR_SCHEMAS, path=inline(within), source=source
            )
    files = {name: text for name, text in starter.items() if not os.path.lexists(root / name)}
    files |= editor_schemas()
    refuse_links(root, files)
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    has_hook = (top / _HOOKS_FILE).is_file() and b"render" in (top / _HOOKS_FILE).read_bytes()
    return Started(sorted(files), None if has_hook else hook)


def editor_schemas() -> dict[str, str]:
    kinds = ("platform", "environment", "project", "claim")
    return {f"{EDITOR_SCHEMAS}/{kind}.schema.json": schema_text(kind) for kind in kinds}


def _source_and_path(top: Path, estate: str) -> tuple[str, str]:
    """The source through which most Kustomizations apply a folder of this repository, and the
    estate's path in it. An OCI artifact often holds only a folder."""
    votes: Counter[tuple[str, str, str, str]] = Counter()
    with Problems():  # init needs no Git
        if repository := find_repository(top):
            side = WorkingTree("", top, repository)
            flux = (
                item for item in side.yaml_files.items() if KUSTOMIZATION[0].encode() in item[1]
            )
            for body, at in (each for file, data in flux for each in read_loosely(data, file)):
                if isinstance(body, dict) and group_kind(body) == KUSTOMIZATION:
                    found = Kustomization.parse(body)
                    roots = (clean(str(each)) for each in reversed(PurePosixPath(at.file).parents))
                    fits = [
                        r for r in roots if side.type_of(join(r, found.path)) is FileType.FOLDER
                    ]
                    if found.path and fits:
                        source = found.source
                        votes[source.kind, source.name, source.namespace, fits[0]] += 1
    kind, name, namespace, root = max(
        sorted(votes), key=votes.__getitem__, default=_BOOTSTRAP_SOURCE
    )
    elsewhere = f", namespace: {inline(namespace)}" if namespace not in ("", "flux-system") else ""
    path = posixpath.relpath(f"/{estate}", f"/{root}") if is_within(estate, root) else estate
    return f"kind: {inline(kind)}, name: {inline(name)}{elsewhere}", path
