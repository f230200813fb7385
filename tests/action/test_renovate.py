"""The Renovate configuration's queries, run over specs as its JSONata manager runs them."""

import json

import jsonata
import yaml

from tests.support.commands import ROOT

DIGEST = "sha256:" + "ab" * 32
SPECS = f"""
apiVersion: render/v1
kind: Project
name: app
workloads:
  web:
    image: registry.example.com:5000/web:1.2@{DIGEST}
    user: image
    sidecars: {{exporter: {{image: "registry.example.com/exporter:3"}}}}
    init: {{migrate: {{image: "migrate:4.1"}}, same: {{command: [x]}}}}
  by-place: {{image: "registry.example.com/app:{{{{ vars.tag }}}}"}}
releases:
  cache:
    chart: oci://registry.example.com/charts/cache
    version: 2.1.0
    values:
      image: {{registry: quay.example.com, repository: team/cache, tag: 7.0.1}}
      jobs: [{{image: "tools:9.9"}}]
      proxy: {{image: {{repository: proxy, tag: "v2@{DIGEST}"}}}}
      untagged: {{image: {{repository: other, tag: ""}}}}
environments:
  live: {{workloads: {{web: {{sidecars: {{exporter: {{image: "exporter:2"}}}}}}}}}}
---
apiVersion: render/v1
kind: Platform
backup: {{image: "restic/restic:0.18.1"}}
---
apiVersion: v1
kind: Pod
spec: {{containers: [{{image: "raw:1"}}]}}
"""


def test_it_finds_images_in_sidecars_and_values_and_nothing_that_it_cannot_edit():
    managers = json.loads((ROOT / "docs/ci/renovate.json").read_text())["customManagers"]
    documents, found = list(yaml.safe_load_all(SPECS)), []
    for query in (query for manager in managers for query in manager["matchStrings"]):
        result = jsonata.Jsonata(query).evaluate(documents) or []
        found += result if isinstance(result, list) else [result]
    assert {(d["depName"], d["currentValue"], d.get("currentDigest") or None) for d in found} == {
        ("registry.example.com:5000/web", "1.2", DIGEST),
        ("registry.example.com/exporter", "3", None),
        ("migrate", "4.1", None),
        ("exporter", "2", None),
        ("registry.example.com/charts/cache", "2.1.0", None),
        ("quay.example.com/team/cache", "7.0.1", None),
        ("tools", "9.9", None),
        ("proxy", "v2", DIGEST),
        ("restic/restic", "0.18.1", None),
    }
