"""One report of each kind, in every format that people read."""

import pytest

from tests.support.charts import archive, chart_files
from tests.support.commands import program, render, write_files
from tests.support.pages import text_of
from tests.support.trees import ENTRY, MARK, app, claim, files_of, namespace, release, thing

FORMATS = ("markdown", "github")
REPOSITORY = thing(
    "source.toolkit.fluxcd.io/v1", "HelmRepository", "charts", spec={"url": "https://example.com"}
)
SHOP = """
claims:
  uploads: {size: 50Gi, durability: recoverable}
workloads:
  web: {image: "example.com/shop:1.7.0", mounts: {/srv: {claim: uploads}}}
"""
STAGES = """
environments:
  staging: {cluster: test}
  prod: {cluster: main, promoteFrom: staging}
"""
CHART = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: "{{ .Release.Name }}"}
spec:
  selector: {matchLabels: {app: "{{ .Release.Name }}"}}
  template:
    metadata: {labels: {app: "{{ .Release.Name }}"}}
    spec: {containers: [{name: app, image: "example.com/wiki:{{ .Chart.Version }}"}]}
{{- if eq .Chart.Version "1.0.0" }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: "{{ .Release.Name }}-pages"}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}
{{- end }}
"""


def reports(folder, *arguments):
    """Each format, without the objects' diffs, which the scenarios' snapshots hold."""
    saves = (f"--save={name}:{folder.parent / name}" for name in FORMATS)
    text = render(*arguments, *saves, cwd=folder).out
    markdown, github = ((folder.parent / name).read_text(encoding="utf-8") for name in FORMATS)
    without_diffs = (
        text.partition("\nChanges\n")[0],
        markdown.partition("<details><summary>Chan")[0],
    )
    return "\n".join([*without_diffs, github])


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "repository"


def test_a_renamed_claim(estate, snapshot):
    estate.project("shop", SHOP).ok("build")
    estate.commit()
    estate.edit("projects/shop/project.yaml", "uploads", "files").ok("build")
    estate.commit()
    assert reports(estate.root, "diff", "HEAD^", "HEAD") == snapshot


def test_a_promotion(estate, snapshot):
    estate.platform(STAGES).project("shop", SHOP).ok("build")
    estate.commit()
    estate.ok("promote", "shop", "--to", "prod")
    estate.commit()
    estate.edit("projects/shop/project.yaml", "1.7.0", "1.8.3").ok("build")
    estate.commit()
    estate.ok("promote", "shop", "--to", "prod", "--approved-by", "release-team")
    estate.commit()
    assert reports(estate.root, "diff", "HEAD^", "HEAD") == snapshot


def test_a_removed_kustomization(folder, snapshot):
    claims = [claim(f"disk-{number}", size=f"{number}Gi") for number in range(1, 9)]
    write_files(folder / "before", files_of(app(namespace(), *claims)))
    write_files(folder / "after", files_of({ENTRY: []}))
    written = reports(folder, "diff", "before", "after", "--entry", ENTRY)
    assert written == snapshot
    in_readme = text_of("README.md#On any Flux repository").partition("\n>")[2].splitlines()
    assert len(in_readme) > 10
    assert [line for line in in_readme if line.lstrip("> ") not in written] == []


def test_a_chart_bump(folder, snapshot):
    program("helm")
    for side, version in (("before", "1.0.0"), ("after", "2.0.0")):
        releases = [release(name) for name in ("docs", "intranet", "wiki")]
        for one in releases:
            source = {"kind": "HelmRepository", "name": "charts"}
            one["spec"]["chart"]["spec"] |= {"version": version, "sourceRef": source}
        write_files(folder / side, files_of(app(REPOSITORY, *releases)))
        chart = chart_files({"templates/all.yaml": CHART}, "wiki", version)
        write_files(folder / "charts", {f"wiki-{version}.tgz": archive(chart, "wiki")})
    assert (
        reports(folder, "diff", "before", "after", "--entry", ENTRY, "--charts", "charts")
        == snapshot
    )


def test_an_audit_of_many_apps(folder, snapshot):
    claims = [claim(f"disk-{number}", MARK if number % 10 else None) for number in range(21)]
    write_files(folder / "fleet", files_of(app(namespace(notes=MARK), *claims)))
    assert reports(folder, "audit", "fleet", "--entry", ENTRY) == snapshot
