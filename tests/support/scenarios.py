"""Read the scenario files in tests/scenarios. Its README gives their format."""

import re
import shlex
from dataclasses import dataclass

from tests.support.charts import archive, chart_files
from tests.support.commands import ROOT, render, write_files

FOLDER = ROOT / "tests" / "scenarios"
LOST = {"deleted", "recreated"}
_PAST_SIDES = ("first", "earlier")

BOOTSTRAP = """\
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec:
  interval: 1m
  url: https://git.example.com/fleet
  ref: {branch: main}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec:
  interval: 10m
  path: ./ENTRY
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
"""


@dataclass(frozen=True)
class Scenario:
    name: str
    expectations: list[str]
    before: dict[str, str]
    after: dict[str, str]
    charts: dict[str, bytes]
    flags: list[str]
    past: dict[str, dict[str, str]]
    """By side, the trees that were merged ahead of `before`, oldest first."""
    steps: list[str]
    """How `make conformance` plays it, if not one merge after the other."""

    def diff(self, folder, *flags):
        flags = (*self.flags, *flags)
        write_files(folder / "before", self.before)
        write_files(folder / "after", self.after)
        if self.charts:
            flags = (*flags, "--charts", write_files(folder / "charts", self.charts))
        return render("diff", "before", "after", "--format", "json", *flags, cwd=folder)


def scenarios(group):
    return [read_scenario(path) for path in sorted((FOLDER / group).glob("*.txt"))]


def _sections(text):
    _, *parts = re.split(r"(?m)^-- (\S+) --\n", text)
    return list(zip(parts[::2], parts[1::2], strict=True))


def _tree(sections, *prefixes):
    files = {}
    for name, text in sections:
        for path in (name.removeprefix(prefix) for prefix in prefixes if name.startswith(prefix)):
            file = path.removesuffix("+")
            files[file] = text if path == file else files[file] + text
    return {path: text for path, text in files.items() if text}


def read_scenario(path):
    common = path.with_name("common")
    files = [common, path] if common.exists() else [path]
    return parse_scenario(path.stem, *(file.read_text(encoding="utf-8") for file in files))


def parse_scenario(title, *texts):
    sections = [section for text in texts for section in _sections(text)]
    bootstrap = {
        f"both/{entry[0]}/flux-system/gotk-sync.yaml": BOOTSTRAP.replace("ENTRY", entry[0])
        for name, _ in sections
        if (entry := re.search(r"clusters/[^/]+", name))
    }
    files = [*bootstrap.items(), *sections]
    before, after = (_tree(files, side, "both/") for side in ("before/", "after/"))
    published = {
        tuple(name.split("/")[1:3]) for name, _ in sections if name.startswith("registry/")
    }
    charts = {
        f"{name}-{version}.tgz": archive(
            chart_files(
                _tree(sections, "both/chart/", f"registry/{name}/{version}/"), name, version
            )
        )
        for name, version in published
    }
    sides = {name.partition("/")[0] for name, _ in sections}
    named = dict(sections)
    return Scenario(
        name=title,
        expectations=named["expect"].strip().splitlines(),
        before=before,
        after=after,
        charts=charts,
        flags=shlex.split(named.get("flags", "")),
        past={side: _tree(files, f"{side}/", "both/") for side in _PAST_SIDES if side in sides},
        steps=named.get("play/steps", "").strip().splitlines(),
    )


def holds(expectation, result):
    report = result.json

    def about(rows, subject):
        return [row for row in rows if subject in (row["id"], f"{row['cluster']}:{row['id']}")]

    match expectation.split():
        case ["blocked"]:
            return result.status == 1 and report["blocked"]
        case ["passes"]:
            return result.status == 0 and not report["blocked"]
        case ["quiet"]:
            return result.status == 0 and {f["severity"] for f in report["findings"]} <= {"note"}
        case ["complete" | "incomplete" as word]:
            return report["complete"] is (word == "complete")
        case ["finding", code]:
            return code in [finding["code"] for finding in report["findings"]]
        case ["finding", code, subject]:
            return code in [finding["code"] for finding in about(report["findings"], subject)]
        case ["warning", code, subject]:
            found = about(report["findings"], subject)
            return {one["severity"] for one in found if one["code"] == code} == {"warning"}
        case [verb, subject]:
            changes = about(report["changes"], subject)
            certainties = [change["certain"] for change in changes if change["action"] in LOST]
            return {
                "unchanged": not changes,
                "lost": bool(certainties),
                "survives": not certainties,
                "certain": True in certainties,
                "uncertain": False in certainties,
            }.get(verb, verb in [change["action"] for change in changes])
    raise ValueError(f"not an expectation: {expectation}")
