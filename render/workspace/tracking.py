"""Which of the files that render writes would be missing from a commit."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from render.diagnostics import Code, Diagnostic, Position, Problems
from render.files.git import Repository, find_repository
from render.layout import PINS
from render.manifests.tree import Tree
from render.text import plural


class Untracked(NamedTuple):
    paths: list[str]
    """Those that wait for `git add`, although their Project's spec does not."""
    ignored: list[Diagnostic]


def untracked_files(root: Path, tree: Tree) -> Untracked:
    with Problems():  # a build needs no Git
        top = find_repository(root)
        if top and not top.ignores("/".join(root.relative_to(top.top).parts)):
            here = Repository(root)
            tracked = set(here.records("ls-files", "-z"))
            pins = (file.relative_to(root).as_posix() for file in root.glob(f"{PINS}/**/*"))
            others = [p for p in (*tree.files, *pins) if p not in tracked and (root / p).is_file()]
            ignored = here.ignore_rules(others)
            specs = {resolved.placement.layers.project for resolved in tree.placements}
            new = (spec for spec in specs if spec.pin + spec.path not in tracked)
            drafts = {spec.pin.removesuffix("/files/") or spec.path for spec in new}
            due = (path for path in others if path in tree.files and path not in ignored)
            paths = [path for path in due if drafts.isdisjoint(_sources(tree.files[path]))]
            return Untracked(paths, _by_rule(ignored))
    return Untracked([], [])


def ignored_by_git(repository: Repository, paths: Collection[str]) -> list[Diagnostic]:
    return [] if repository.bare else _by_rule(repository.ignore_rules(paths))


def _sources(content: bytes) -> list[str]:
    """The pin that a rendered file's header names, or else the specs."""
    named = content.partition(b"\n")[0].decode().removesuffix(". Do not edit.")
    specs, _, pin = named.partition(" from ")[2].partition(", as pinned in ")
    return [pin] if pin else specs.split(", ")


def _by_rule(ignored: dict[str, tuple[Position, str]]) -> list[Diagnostic]:
    by_rule: dict[tuple[Position, str], list[str]] = {}
    for path, rule in ignored.items():
        by_rule.setdefault(rule, []).append(path)
    return [
        Diagnostic(
            at,
            Code.STALE,
            f"the rule '{pattern}' makes Git ignore {plural(len(paths), 'file')} that render "
            f"writes, so a commit would lack {paths[0]}{' and more' * (len(paths) > 1)}",
            "change the rule, or add them with: git add --force",
        )
        for (at, pattern), paths in by_rule.items()
    ]
