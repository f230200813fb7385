"""The rule table, by plain assertions: no snapshot update can approve a change to it."""

import json
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from render.manifests import rules
from tests.support.estates import PRUNE, SSA, Estate, marks, notes, objects_in

KEPT, ONCE, BOTH, NONE = {"disabled"}, {"IfNotPresent"}, {"disabled", "IfNotPresent"}, set()
DURABILITY = "gitops-render/durability"

SPEC = """
claims:
  kept: {size: 1Gi, durability: recoverable}
  cache: {size: 1Gi, durability: reconstructible}
  old: {size: 1Gi, durability: recoverable, retire: unused}
secrets:
  copied: {copy: {}}
  filled: {filled: true}
  drawn: {external: {generate: {password: {}}}}
  unused: {external: {generate: {password: {}}}, retire: replaced}
  token: {external: {generator: {kind: ECRAuthorizationToken, name: t}}}
workloads:
  web: {image: i}
  db: {kind: StatefulSet, image: i, claimTemplates: {data: {size: 1Gi, durability: recoverable}}}
releases:
  kept: {chart: "oci://r/c", version: 1}
  cache: {chart: "oci://r/c", version: 1, durability: reconstructible}
manifests: [../raw.yaml]
"""
RAW = """
{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: kept}}
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: cache, annotations: {gitops-render/durability: reconstructible}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: raw}}
---
{apiVersion: v1, kind: Secret, metadata: {name: raw}, data: {token: ""}}
---
{apiVersion: example.com/v1, kind: Ledger, metadata: {name: kept}}
"""
ADOPTED = "claims: {adopted: {size: 1Gi, durability: recoverable, createOnly: true}}"

EXPECTED = {
    "Namespace/app": KEPT,
    "PersistentVolumeClaim/app/kept": KEPT,
    "PersistentVolumeClaim/app/kept-backup": KEPT,
    "PersistentVolumeClaim/app/raw": KEPT,
    "PersistentVolumeClaim/app/cache": NONE,
    "PersistentVolumeClaim/app/old": NONE,
    "PersistentVolumeClaim/app/old-backup": NONE,
    "Secret/app/copied": ONCE,
    "Secret/app/filled": BOTH,
    "Secret/app/raw": BOTH,
    "ExternalSecret/app/drawn": KEPT,
    "ExternalSecret/app/unused": NONE,
    "ExternalSecret/app/token": NONE,
    "PersistentVolumeClaim/app/data-db-0": KEPT,
    "StatefulSet/app/db": NONE,
    "Deployment/app/web": NONE,
    "HelmRelease/app/kept": KEPT,
    "HelmRelease/app/cache": NONE,
    "Cluster/app/kept": KEPT,
    "Cluster/app/cache": NONE,
    "Ledger/app/kept": KEPT,
    "Namespace/app-pr": NONE,
    "PersistentVolumeClaim/app-pr/kept": NONE,
    "Secret/app-pr/copied": ONCE,
    "Secret/app-pr/filled": ONCE,
    "Namespace/gone": NONE,
    "PersistentVolumeClaim/gone/kept": NONE,
    "Cluster/gone/kept": NONE,
    "HelmRelease/gone/kept": NONE,
    "Secret/gone/filled": ONCE,
    "ExternalSecret/gone/drawn": NONE,
    "ExternalSecret/app-pr/drawn": NONE,
    "Namespace/stateless": KEPT,
    "Namespace/pooled": BOTH,
    "Namespace/pooled-pr": BOTH,
    "Namespace/adopter": KEPT,
    "Namespace/adopter-pr": KEPT,
    "PersistentVolumeClaim/adopter/adopted": BOTH,
    "Namespace/host": KEPT,
}


@pytest.fixture
def every_row(estate):
    estate.platform("""
        secrets: {defaultSource: vault}
        environments: {live: {}, pr: {namespaceSuffix: -pr, ephemeral: true}}""")
    settings_file = "dataKinds: [{group: example.com, kind: Ledger}]"
    estate.write({"projects/raw.yaml": RAW, ".render-settings.yaml": settings_file})
    estate.project("app", SPEC).project("gone", SPEC + "retire: done").project("stateless")
    estate.project("pooled", "namespace: {createOnly: true}\nretire: done")
    estate.project("adopter", ADOPTED + "\nretire: done").project("host", "retire: done")
    return estate.project("guest", "namespace: {name: host, create: false}")


def marks_by_id(estate):
    objects = estate.objects()
    return {name: marks(objects[name]) for name in EXPECTED}


def test_every_row(every_row):
    assert marks_by_id(every_row) == EXPECTED


@pytest.mark.parametrize("row", rules.RULES[:-1], ids=lambda row: row.name)
def test_no_row_can_be_removed_unnoticed(every_row, monkeypatch, row):
    monkeypatch.setattr(rules, "RULES", tuple(rule for rule in rules.RULES if rule is not row))
    assert marks_by_id(every_row) != EXPECTED


def test_data_records_its_standing_terms_and_retirement(every_row):
    objects = every_row.objects()
    assert notes(objects["PersistentVolumeClaim/gone/kept"]) == {
        DURABILITY: "recoverable",
        "gitops-render/retired": "done",
        "gitops-render/backup-schedule": "0 3 * * *",
        "gitops-render/backup-keep": "14",
    }
    assert notes(objects["Namespace/app"])[DURABILITY] == "kept"
    assert notes(objects["PersistentVolumeClaim/app-pr/kept"])[DURABILITY] == "ephemeral"
    assert notes(objects["Secret/gone/filled"])["gitops-render/retired"] == "done"
    assert "gitops-render/retired" not in notes(objects["Secret/gone/copied"])
    assert notes(objects["Secret/app/copied"])["gitops-render/secret-source"] == "copy"


def test_kustomizations_prune_and_never_force(every_row):
    specs = [o["spec"] for o in every_row.objects().values() if o["kind"] == "Kustomization"]
    assert specs
    assert all(spec["prune"] is True and "force" not in spec for spec in specs)


def patch(target, merge):
    return f"patches: [{json.dumps({'target': target, 'merge': merge})}]"


@pytest.mark.parametrize(
    ("target", "where", "key", "value", "field"),
    [
        ("Namespace/app", "annotations", PRUNE, "enabled", "retire"),
        ("Namespace/app", "labels", SSA, "ifnotpresent", "namespace.createOnly"),
        ("PersistentVolumeClaim/kept", "annotations", SSA, "Ignore", "createOnly"),
        ("PersistentVolumeClaim/kept", "labels", PRUNE[:-5] + "force", "enabled", "durability"),
        ("PersistentVolumeClaim/kept", "annotations", DURABILITY, "reconstructible", "durability"),
        ("PersistentVolumeClaim/raw", "annotations", "gitops-render/retired", "x", "retire"),
        ("PersistentVolumeClaim/cache", "annotations", PRUNE, "disabled", "durability"),
        ("Secret/filled", "annotations", SSA, "Override", "filled"),
        ("Cluster/kept", "annotations", "config.kubernetes.io/local-config", "true", "durability"),
    ],
)
def test_a_marker_against_a_rule_names_the_field(every_row, target, where, key, value, field):
    only_live = "\nenvironments: {pr: {enabled: false}}"
    every_row.project("app", SPEC + patch(target, {"metadata": {where: {key: value}}}) + only_live)
    cause, fix = every_row.errors().split("fix:")
    assert "[marker-against-rule]" in cause
    assert field in fix


@pytest.mark.parametrize(
    "spec", [{"force": True}, {"prune": False}, {"targetNamespace": "x"}, None]
)
def test_no_patch_changes_how_flux_applies(estate, spec):
    estate.project("app", patch("Kustomization/app", {"spec": spec}))
    assert "a patch cannot change the Kustomization's" in estate.errors()


def test_a_job_may_ask_to_be_forced(estate):
    force = {PRUNE[:-5] + "force": "enabled"}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "j", "annotations": force}}
    estate.project("app", "manifests: [j.json]").write({"projects/app/j.json": json.dumps(job)})
    assert notes(estate.objects()["Job/app/j"]) == force


MARKERS = st.dictionaries(
    st.sampled_from([PRUNE, PRUNE, SSA, DURABILITY, "gitops-render/retired", "a", "b", "c"]),
    st.sampled_from([None, None, "disabled", "enabled", "Merge", "ephemeral", "kept", ""]),
    max_size=2,
)
METADATA = st.fixed_dictionaries(
    {}, optional=dict.fromkeys(["labels", "annotations"], st.none() | MARKERS)
)
TARGETS = ["Namespace/app", "PersistentVolumeClaim/kept", "PersistentVolumeClaim/kept-backup"]


def test_nothing_a_user_writes_yields_an_unmarked_namespace_or_kept_claim():
    outcomes = []

    @settings(max_examples=120)
    @given(
        st.sampled_from(["override", "patch", "manifest", "list", "tier"]),
        st.sampled_from(TARGETS),
        METADATA,
    )
    def holds(way, target, metadata):
        raw = {
            "apiVersion": "v1",
            "kind": target.split("/")[0],
            "metadata": {"name": "x"} | metadata,
        }
        raw = {"apiVersion": "v1", "kind": "List", "items": [raw]} if way == "list" else raw
        line = {
            "override": f"environments: {{default: {{namespace: {json.dumps(metadata)}}}}}",
            "patch": patch(target, {"metadata": metadata}),
            "tier": "tier: t",
        }.get(way, "manifests: [../../raw.j2]")
        with tempfile.TemporaryDirectory() as folder:
            estate = Estate(folder).platform("tiers: {t: {templates: [raw.j2]}}")
            estate.write({"raw.j2": json.dumps(raw, indent=1)})
            estate.project("app", "claims: {kept: {size: 1Gi, durability: recoverable}}\n" + line)
            outcomes.append(estate.run("build").status)
            for body in objects_in(estate.root / "rendered").values():
                if body["kind"] in ("Namespace", "PersistentVolumeClaim"):
                    assert notes(body)[PRUNE] == "disabled"
                    assert notes(body)[DURABILITY] in ("kept", "recoverable")

    holds()
    assert set(outcomes) == {0, 2}
    assert outcomes.count(0) > 30


POLICY = st.dictionaries(
    st.sampled_from(["whenDeleted", "whenScaled"]), st.sampled_from(["Retain", "Delete", None])
)
REMEDIATION = st.fixed_dictionaries(
    {}, optional={"retries": st.integers(-1, 1), "remediateLastFailure": st.booleans()}
)
ACTION = st.fixed_dictionaries(
    {},
    optional={
        "remediation": REMEDIATION,
        "strategy": st.sampled_from([{"name": "RetryOnFailure"}, {"name": "RemediateOnFailure"}]),
    },
)
DRAWN = [{"generate": {"a": {}}}, {"generator": {"kind": "SSHKey", "name": "g"}}]


def test_no_field_of_a_workload_secret_or_release_gets_around_the_rules():
    outcomes = []

    @settings(max_examples=60)
    @given(st.integers(0, 3), POLICY, st.booleans(), ACTION, st.sampled_from(DRAWN), METADATA)
    def holds(replicas, policy, by_patch, install, external, metadata):
        retention = {"spec": {"persistentVolumeClaimRetentionPolicy": policy}}
        templates = {"data": {"size": "1Gi", "durability": "recoverable"}}
        workload = {"kind": "StatefulSet", "image": "i", "replicas": replicas}
        target = "ExternalSecret/s" if by_patch else "PersistentVolumeClaim/data-db-0"
        spec = {
            "workloads": {
                "db": workload | {"claimTemplates": templates} | ({} if by_patch else retention)
            },
            "secrets": {"s": {"external": external}},
            "releases": {"r": {"chart": "oci://r/c", "version": "1", "spec": {"install": install}}},
            "patches": [
                {"target": "StatefulSet/db", "merge": retention if by_patch else {}},
                {"target": target, "merge": {"metadata": metadata}},
            ],
        }
        with tempfile.TemporaryDirectory() as folder:
            estate = Estate(folder)
            estate.project("app", "\n".join(f"{k}: {json.dumps(v)}" for k, v in spec.items()))
            outcomes.append(estate.run("build").status)
            if not (objects := objects_in(estate.root / "rendered")):
                return
        claims = [f"PersistentVolumeClaim/app/data-db-{n}" for n in range(replicas or 1)]
        for name in (*claims, "ExternalSecret/app/s", "HelmRelease/app/r"):
            assert notes(objects[name])[PRUNE] == "disabled"
        assert "'Delete'" not in str(objects["StatefulSet/app/db"])
        rendered = objects["HelmRelease/app/r"]["spec"]["install"]
        is_retried = rendered.get("strategy") == {"name": "RetryOnFailure"}
        assert is_retried or not any(rendered.get("remediation", {}).values())

    holds()
    assert min(outcomes.count(0), outcomes.count(2)) >= 10
