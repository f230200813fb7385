"""What `render init` does."""

import os
import posixpath
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from render.diagnostics import InputError
from render.files.folders import WorkingTree
from render.files.git import find_repository
from render.files.paths import folders_above, is_within, join
from render.files.snapshot import FileType, Snapshot
from render.flux.kustomization import Kustomization
from render.kube.kinds import KUSTOMIZATION
from render.kube.objects import group_kind, list_at
from render.layout import EDITOR_SCHEMAS, PINS, PLATFORM_FILES, PROJECTS, RENDERED
from render.schema.sources import SPEC_KINDS, schema_text
from render.workspace.transaction import refuse_links
from render.yaml.search import read_loosely
from render.yaml.writer import inline

_HOOKS_FILE = ".pre-commit-config.yaml"
_ATTRIBUTES_FILE = ".gitattributes"
_FOLDED = (f"/{RENDERED}/**", f"/{PINS}/*/*/files/**")
"""A pin's record stays open, since it has the approver and the reason."""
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
_HOOK_TYPES = "default_install_hook_types: [pre-commit, pre-merge-commit]\n"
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
    hook_to_add: str
    """What the repository's pre-commit configuration lacks."""


class _Source(NamedTuple):
    """A Flux source that holds this repository. By default, the one of `flux bootstrap`."""

    kind: str = "GitRepository"
    name: str = "flux-system"
    namespace: str = ""
    folder: str = ""
    """The part that it holds. An OCI artifact often has only one folder."""


def init_estate(directory: str) -> Started:
    root = Path(directory).resolve()
    top = next((place for place in (root, *root.parents) if (place / ".git").exists()), root)
    folder = root.relative_to(top).as_posix()
    entry = "render build --exit-code" + ("" if root == top else f" {shlex.quote(folder)}")
    hook = _HOOK.format(entry=inline(entry))
    starter = _starter_specs(root, top, folder)
    if root == top:
        starter[_HOOKS_FILE] = _HOOK_TYPES + hook
    files = {name: text for name, text in starter.items() if not os.path.lexists(root / name)}
    files |= editor_schemas()
    refuse_links(root, [*files, _ATTRIBUTES_FILE])
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    written = [*files, *_add_attributes(root)]
    return Started(sorted(written), _lacking_in_hooks(top / _HOOKS_FILE, hook))


def editor_schemas() -> dict[str, str]:
    return {f"{EDITOR_SCHEMAS}/{kind}.schema.json": schema_text(kind) for kind in SPEC_KINDS}


def _starter_specs(root: Path, top: Path, folder: str) -> dict[str, str]:
    if any((root / PROJECTS).rglob("*.y*ml")):
        return {}
    specs = {f"{PROJECTS}/hello/project.yaml": _PROJECT.format(schemas=EDITOR_SCHEMAS)}
    if not any((root / name).exists() for name in PLATFORM_FILES):
        specs[PLATFORM_FILES[0]] = _starter_platform(_usual_source(top), folder)
    return specs


def _starter_platform(source: _Source, folder: str) -> str:
    reference = f"kind: {inline(source.kind)}, name: {inline(source.name)}"
    if source.namespace not in ("", "flux-system"):
        reference += f", namespace: {inline(source.namespace)}"
    if is_within(folder, source.folder):
        folder = posixpath.relpath(f"/{folder}", f"/{source.folder}")
    return _PLATFORM.format(schemas=EDITOR_SCHEMAS, path=inline(folder), source=reference)


def _add_attributes(root: Path) -> list[str]:
    """Have GitHub and GitLab fold what render writes. Gives the file's name if it changed."""
    file = root / _ATTRIBUTES_FILE
    present = file.read_bytes() if file.exists() else b""
    words = present.split()
    lacking = [pattern for pattern in _FOLDED if pattern.encode() not in words]
    if not lacking:
        return []
    lines = [f"{pattern} linguist-generated=true gitlab-generated=true\n" for pattern in lacking]
    if present and not present.endswith(b"\n"):
        lines.insert(0, "\n")
    file.write_bytes(present + "".join(lines).encode())
    return [_ATTRIBUTES_FILE]


def _lacking_in_hooks(file: Path, hook: str) -> str:
    """Without the hook types, `pre-commit install` leaves merges unchecked."""
    present = file.read_bytes() if file.is_file() else b""
    has_types = any(
        "pre-merge-commit" in list_at(body, "default_install_hook_types")
        for body, _ in read_loosely(present, file.name)
    )
    return ("" if has_types else _HOOK_TYPES) + ("" if b"render" in present else hook)


def _usual_source(top: Path) -> _Source:
    """Find the source through which most Kustomizations apply a folder of this repository."""
    votes: Counter[_Source] = Counter()
    with suppress(InputError):  # init needs no Git
        repository = find_repository(top)
        if repository:
            votes.update(_sources_in_use(WorkingTree("", top, repository)))
    return max(sorted(votes), key=votes.__getitem__, default=_Source())


def _sources_in_use(side: Snapshot) -> Iterator[_Source]:
    for file, found in _kustomizations(side):
        for folder in folders_above(file):
            if found.path and side.type_of(join(folder, found.path)) is FileType.FOLDER:
                yield _Source(found.source.kind, found.source.name, found.source.namespace, folder)
                break


def _kustomizations(side: Snapshot) -> Iterator[tuple[str, Kustomization]]:
    group = KUSTOMIZATION[0].encode()
    for file, data in side.yaml_files.items():
        if group not in data:
            continue
        for body, _ in read_loosely(data, file):
            if isinstance(body, dict) and group_kind(body) == KUSTOMIZATION:
                yield file, Kustomization.parse(body)
