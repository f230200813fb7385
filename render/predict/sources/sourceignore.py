"""Which files source-controller leaves out of an artifact. Mirrors fluxcd/pkg/sourceignore."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from render.predict.sources.globs import matcher

FILE_NAME = ".sourceignore"

_VERSION_CONTROL = (".git/", ".gitignore", ".gitmodules", ".gitattributes")
_DEFAULT_FOLDERS = (".git", ".github", ".circleci")
_DEFAULT_SUFFIXES = (".jpg", ".jpeg", ".gif", ".png", ".wmv", ".flv", ".tar.gz", ".zip")
_DEFAULT_NAMES = (
    *_VERSION_CONTROL[1:],
    *(".travis.yml", ".gitlab-ci.yml", "appveyor.yml", ".drone.yml", "cloudbuild.yaml"),
    *("codeship-services.yml", "codeship-steps.yml", ".goreleaser.yml", ".sops.yaml", ".flux.yaml"),
)
_DEFAULT_ENDINGS = (*_DEFAULT_SUFFIXES, *(f"/{name}" for name in _DEFAULT_NAMES))


class Pattern(NamedTuple):
    """go-git's reading of a line. Unlike Git's, it can take back a file of an ignored folder."""

    domain: list[str]
    parts: list[str]
    keeps: bool
    folders_only: bool

    def matches(self, path: list[str]) -> bool:
        depth = len(self.domain)
        if len(path) <= depth or path[:depth] != self.domain:
            return False
        names = path[depth : -1 if self.folders_only else None]
        if len(self.parts) == 1:
            return any(map(matcher(self.parts[0]), names))
        return self._matches_from_start(iter(names))

    def _matches_from_start(self, names: Iterator[str]) -> bool:
        """Mirrors globMatch: each part takes the next name, or after `**` any later one."""
        may_skip, matched = False, False
        for part in self.parts:
            if part in ("", "**"):
                may_skip = part == "**"
                continue
            candidates = names if may_skip else islice(names, 1)
            if "**" in part or not any(map(matcher(part), candidates)):
                return False
            may_skip, matched = False, True
        return matched


def read_patterns(text: str, folder: str = "") -> list[Pattern]:
    patterns = []
    for line in re.split(r"\r?\n", text):
        if line.strip() and not line.startswith("#"):
            rule = line.removeprefix("!")
            rule = rule if rule.endswith("\\ ") else rule.rstrip(" ")
            parts = rule.removesuffix("/").split("/")
            domain = folder.split("/") if folder else []
            patterns.append(Pattern(domain, parts, line.startswith("!"), rule.endswith("/")))
    return patterns


def kept_paths(paths: Sequence[str], read: Callable[[str], bytes], extra: str) -> Iterable[str]:
    """Mirrors SourceIgnoreFilter: any pattern of the user's replaces most of the defaults."""
    files = [path for path in paths if path.endswith(FILE_NAME)]
    patterns = []
    for file in sorted(files, key=lambda path: path.count("/")):
        folder, _, name = file.rpartition("/")
        if name == FILE_NAME:
            patterns += read_patterns(read(file).decode(errors="replace"), folder)
    patterns += read_patterns(extra)
    if not patterns:
        return [path for path in paths if not _ignored_by_default(f"/{path}")]
    last_first = [*read_patterns("\n".join(_VERSION_CONTROL)), *patterns][::-1]
    return [path for path in paths if _is_kept(path.split("/"), last_first)]


def _ignored_by_default(path: str) -> bool:
    return path.endswith(_DEFAULT_ENDINGS) or (
        "/." in path and any(f"/{folder}/" in path for folder in _DEFAULT_FOLDERS)
    )


def _is_kept(path: list[str], last_first: list[Pattern]) -> bool:
    return next((pattern.keeps for pattern in last_first if pattern.matches(path)), True)
