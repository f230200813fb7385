"""What builds, and would go wrong on the cluster, is reported at its place with a fix."""

import re

import pytest

from tests.support.estates import project

RELEASE = "releases: {r: {version: 1, chart: %s}}"
VALUES = RELEASE % "'oci://r/c', values: {%s}"
ROUTE = "routes: {r: {host: a.b, to: w, %s}}\nworkloads: {w: {image: i, ports: {a: 1}}}"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (VALUES % "a: {enabled: no}", 'write false, or "no"'),
        (VALUES % "a: [x, {b: On}]", 'write true, or "On"'),
        ("environments: {default: {" + VALUES % "a: off" + "}}", "reads any text as true"),
        (RELEASE % "'oci://r:5000/c:1.2'", "write chart: oci://r:5000/c,"),
        (RELEASE % "'oci://r/c@sha256:ab'", "write chart: oci://r/c,"),
        (ROUTE % "path: /a//b", "Kubernetes refuses '//'"),
        (ROUTE % "path: /a/.., gateway: g", "Gateway API refuses '/..'"),
        (ROUTE % "path: /a%2Fb, gateway: g", "refuses '%2F'"),
        (ROUTE % "path: '/a?b', gateway: g", "%3F"),
        (ROUTE % "path: /caf\u00e9, gateway: g", "%C3%A9"),
        ("flux: {namespace: app}", "createOnly"),
        ("workloads: {w: {kind: Job, image: i, spec: {ttlSecondsAfterFinished: 0}}}", "again"),
    ],
)
def test_a_warning(estate, line, words):
    said = estate.project("app", line).ok("build").err
    assert re.match(r"warning: projects/app/project.yaml:4:\d+: ", said), said
    assert words in said
    assert said.count("fix: ") == 1


@pytest.mark.parametrize(
    "line",
    [
        VALUES % "a: 'no', b: !!str off, c: false, no: 1",
        RELEASE % "'oci://r:5000/c'",
        ROUTE % "path: /.well-known/a%20b, gateway: g",
        ROUTE % "path: '/a?b'",
        "flux: {namespace: app}\nnamespace: {createOnly: true}",
    ],
)
def test_a_look_alike_is_no_warning(estate, line):
    assert "warning" not in estate.project("app", line).ok("build").err


@pytest.mark.parametrize("place", ["", "other/"])
def test_data_kinds_that_only_a_diff_would_read(estate, place):
    kinds = "dataKinds: [{group: example.com, kind: Ledger}]"
    files = {"infra/projects/a.yaml": project("a"), f"{place}.render-settings.yaml": kinds}
    estate.write(files).commit()
    said = estate.ok("build", "infra").err
    assert said.startswith(f"warning: ../{place}.render-settings.yaml: ")
    assert "no prune mark on Ledger.example.com" in said
    estate.write({"infra/.render-settings.yml": kinds})
    assert "warning" not in estate.ok("build", "infra").err
