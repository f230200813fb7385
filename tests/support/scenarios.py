"""Read the scenario files in tests/scenarios. Its README gives their format."""

import re
from dataclasses import dataclass

from tests.support.commands import ROOT, render, write_files

FOLDER = ROOT / "tests" / "scenarios"
LOST = {"deleted", "recreated"}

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

    def diff(self, folder):
        write_files(folder / "before", self.before)
        write_files(folder / "after", self.after)
        return render("diff", "before", "after", "--format", "json", cwd=folder)


def scenarios(group):
    return [_read(path) for path in sorted((FOLDER / group).glob("*.txt"))]


def _read(path):
    _, *parts = re.split(r"(?m)^-- (\S+) --\n", path.read_text(encoding="utf-8"))
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    bootstrap = {
        f"{entry[0]}/flux-system/gotk-sync.yaml": BOOTSTRAP.replace("ENTRY", entry[0])
        for name in sections
        if (entry := re.search(r"clusters/[^/]+", name))
    }
    before, after = (
        bootstrap
        | {
            name.partition("/")[2]: text
            for name, text in sections.items()
            if name.partition("/")[0] in (side, "both")
        }
        for side in ("before", "after")
    )
    return Scenario(path.stem, sections["expect"].strip().splitlines(), before, after)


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
        case ["finding", code]:
            return code in [finding["code"] for finding in report["findings"]]
        case ["finding", code, subject]:
            return code in [finding["code"] for finding in about(report["findings"], subject)]
        case [verb, subject]:
            changes = about(report["changes"], subject)
            certainties = [change["certain"] for change in changes if change["action"] in LOST]
            return {
                "lost": bool(certainties),
                "survives": not certainties,
                "certain": True in certainties,
                "uncertain": False in certainties,
            }.get(verb, verb in [change["action"] for change in changes])
    raise ValueError(f"not an expectation: {expectation}")
