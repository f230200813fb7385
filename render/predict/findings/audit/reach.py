"""Whether an audit read enough of its tree for a pass to mean anything."""

import re
from collections.abc import Iterator, Sequence

from render.files.snapshot import Snapshot
from render.kube.kinds import KUSTOMIZATION
from render.predict.build.outcome import Opaque, known_objects, unseen_objects
from render.predict.findings.audit.survey import Survey
from render.predict.findings.wording import finding, listed
from render.predict.verdict import Finding, FindingCode, Severity
from render.text import plural

_TOO_LITTLE = 0.1
_MANIFEST = re.compile(rb"(?m)^metadata:")
_FEWEST_FILES = 10
"""In a smaller tree, the share of files that were read says little."""


def too_few_builds(surveys: Sequence[Survey]) -> Iterator[Finding]:
    """Report that hardly any Kustomization was read. Entries, which hold little, do not count."""
    builds = [
        version.build
        for survey in surveys
        for key, version in survey.tree.appliers.items()
        if key.id.group_kind == KUSTOMIZATION
        and (version.applier.parent or isinstance(version.build, Opaque))
    ]
    read = sum(bool(known_objects(build)) or not unseen_objects(build) for build in builds)
    if builds and read <= _TOO_LITTLE * len(builds) and not any(one.data for one in surveys):
        yield from _too_little(
            surveys,
            f"leads to {plural(len(builds), 'Kustomization')}, of which {read:,} could be read.",
            "Say where their sources' files are with `--source NAME=PATH`, or pass `--fetch`.",
        )


def too_few_files(surveys: Sequence[Survey], tree: Snapshot) -> Iterator[Finding]:
    """Report that hardly any file was read, since the entries found may not be the real ones."""
    reached = {
        found.at.file
        for survey in surveys
        for version in survey.tree.appliers.values()
        for found in known_objects(version.build).values()
        if found.at
    }
    if len(reached) > _TOO_LITTLE * len(tree.yaml_files):
        return
    others = [
        path
        for path in tree.yaml_files
        if path not in reached and "/templates/" not in path and _MANIFEST.search(tree.read(path))
    ]
    total = len(reached) + len(others)
    if total >= _FEWEST_FILES and len(reached) <= _TOO_LITTLE * total:
        folders = sorted({path.partition("/")[0] for path in others})
        yield from _too_little(
            surveys,
            f"leads to {len(reached):,} of the tree's {total:,} files with objects. "
            f"The others are in {listed(folders)}.",
            "Name each folder that Flux applies to a cluster with `--entry`, and the sources "
            "that are this repository with `--source NAME=.`.",
        )


def _too_little(surveys: Sequence[Survey], message: str, fix: str) -> Iterator[Finding]:
    entries = [(survey, entry) for survey in surveys for entry in survey.tree.entries]
    for survey, entry in entries[:1]:
        yield finding(survey.result, entry, FindingCode.NOT_ANALYSED, Severity.ERROR, message, fix)
