"""`render init`: start an estate."""

import os
import shlex
from pathlib import Path

from render.cli.boundary import say
from render.cli.options import DirectoryArgument
from render.kube.bundled import schema_text
from render.kube.diagnostics import Code, Position, refusal
from render.kube.yaml_writer import inline

_SCHEMAS = ".render/schemas"
_PLATFORM = """\
# yaml-language-server: $schema={schemas}/platform.schema.json
apiVersion: render/v1
kind: Platform
flux:
  sourceRef: {{kind: GitRepository, name: flux-system}}
  path: {path} # this folder, from the repository's root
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
"""


def command(directory: DirectoryArgument = ".") -> None:
    """Write a starter estate, editor schemas and a pre-commit entry.

    In an estate that exists, it only refreshes the schemas. It overwrites nothing of yours.
    """
    root = Path(directory).resolve()
    top = next((place for place in (root, *root.parents) if (place / ".git").exists()), root)
    path = root.relative_to(top).as_posix()
    entry = "render build --exit-code" + ("" if root == top else f" {shlex.quote(path)}")
    hook = _HOOK.format(entry=inline(entry))
    starter = {".pre-commit-config.yaml": hook} if root == top else {}
    if not any((root / "projects").rglob("*.y*ml")):
        starter["projects/hello/project.yaml"] = _PROJECT.format(schemas=_SCHEMAS)
        if not (root / "platform.yml").exists():
            starter["platform.yaml"] = _PLATFORM.format(schemas=_SCHEMAS, path=inline(path))
    files = {name: text for name, text in starter.items() if not os.path.lexists(root / name)}
    for name in ("platform", "project", "claim"):
        files[f"{_SCHEMAS}/{name}.schema.json"] = schema_text(name)
    for name in files:
        if (root / name).resolve() != root / name:
            cause = "a symbolic link stands where render writes"
            raise refusal(Position(name), Code.OUTSIDE_ESTATE, cause, "remove the link")
    for name, text in sorted(files.items()):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
        say(f"wrote {Path(directory, name).as_posix()}")
    config = top / ".pre-commit-config.yaml"
    if not config.is_file() or b"render" not in config.read_bytes():
        say(f"\nTo render on every commit, add this to the repository's {config.name}:\n\n{hook}")
    say("\nNext: render build" + ("" if directory == "." else f" {shlex.quote(directory)}"))
