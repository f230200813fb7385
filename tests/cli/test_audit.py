import jsonschema
import pytest

from render.schema.sources import schema
from tests.predict.report.builders import (
    KEEP,
    claim,
    config,
    documents,
    fleet,
    kustomization,
    manifest,
    namespace,
)
from tests.support.commands import ROOT, render, write_files

FLUX = "kustomize.toolkit.fluxcd.io/"
ONCE = {FLUX + "ssa": "IfNotPresent"}
PG = "PersistentVolumeClaim/data/pg"
COPY = {"replicator.v1.mittwald.de/replicate-from": "other/tls"}


def database(annotations=KEEP):
    api = "postgresql.cnpg.io/v1"
    return manifest("Cluster", "db", "data", annotations, api, spec={"storage": {"size": "9Gi"}})


def definition(annotations=None, group="postgresql.cnpg.io"):
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": "Cluster"}}
    kind, api = "CustomResourceDefinition", "apiextensions.k8s.io/v1"
    return manifest(kind, f"clusters.{group}", None, annotations, api, spec=spec)


def stateful_set():
    spec = {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim()["spec"]}]}
    return manifest("StatefulSet", "queue", api="apps/v1", spec=spec)


def release(annotations=None, **values):
    api = "helm.toolkit.fluxcd.io/v2"
    return manifest("HelmRelease", "wiki", "data", annotations, api, spec={"values": values})


def placeholder(annotations=None):
    return manifest("Secret", "tls", annotations=annotations, data={"tls.crt": "", "tls.key": ""})


def second_owner(*objects):
    entry = documents(kustomization("more", "./more"))
    return {"clusters/main/more.yaml": entry, "more/objects.yaml": documents(*objects)}


@pytest.fixture
def audit(tmp_path_factory):
    def run(files, *options):
        return render("audit", write_files(tmp_path_factory.mktemp("tree"), files), *options)

    return run


SAFE = fleet(namespace(), claim(annotations=KEEP))
# Each risk: the tree, the one finding that it raises, and the tree once the fix is followed.
RISKS = {
    "unmarked": (fleet(namespace(), claim()), f"error unprotected {PG}", SAFE),
    "unmarked, in an unmarked Namespace": (
        fleet(namespace(None), claim()),
        f"error unprotected {PG}",
        SAFE,
    ),
    "marked, in an unmarked Namespace": (
        fleet(namespace(None), claim(annotations=KEEP)),
        f"error namespace-unprotected {PG}",
        SAFE,
    ),
    "a StatefulSet's claims": (
        fleet(namespace(None), stateful_set()),
        "error namespace-unprotected StatefulSet/data/queue",
        fleet(namespace(), stateful_set()),
    ),
    "prunable CRD": (
        fleet(namespace(), definition(), database()),
        "error crd-unprotected Cluster/data/db",
        fleet(namespace(), definition(KEEP), database()),
    ),
    "prunable CRD of an unknown kind": (
        fleet(definition(group="example.com"), manifest("Cluster", "c", api="example.com/v1")),
        "warning crd-unprotected CustomResourceDefinition/clusters.example.com",
        fleet(definition(KEEP, "example.com"), manifest("Cluster", "c", api="example.com/v1")),
    ),
    "release": (
        fleet(namespace(), release(persistence={"size": "1Gi"})),
        "error unprotected HelmRelease/data/wiki",
        fleet(namespace(), release(KEEP, persistence={"size": "1Gi"})),
    ),
    "deletionPolicy in spite of prune: false": (
        fleet(namespace(), claim(), prune=False, deletionPolicy="Delete"),
        f"error unprotected {PG}",
        fleet(namespace(None), claim(), prune=False),
    ),
    "force on the Kustomization": (
        fleet(claim(annotations=KEEP), force=True),
        f"error force-over-data {PG}",
        SAFE,
    ),
    "force on the claim": (
        fleet(namespace(), claim(annotations=KEEP | {FLUX + "force": "enabled"})),
        f"error force-over-data {PG}",
        SAFE,
    ),
    "a mark beside IfNotPresent": (
        fleet(namespace(), claim(annotations=KEEP | ONCE)),
        f"warning mark-never-lands {PG}",
        SAFE,
    ),
    "a Namespace's mark beside Ignore": (
        fleet(namespace({FLUX + "ssa": "Ignore"}), claim(annotations=KEEP)),
        "warning mark-never-lands Namespace/data",
        SAFE,
    ),
    "placeholder of the replicator": (
        fleet(placeholder(COPY)),
        "error secret-overwritten Secret/data/tls",
        fleet(placeholder(COPY | ONCE)),
    ),
    "placeholder of nobody known": (
        fleet(placeholder()),
        "warning secret-overwritten Secret/data/tls",
        fleet(placeholder(ONCE)),
    ),
    "two owners": (
        fleet(config(a="1")) | second_owner(config(a="2")),
        "error two-owners ConfigMap/data/settings",
        fleet(config(a="1")) | second_owner(),
    ),
    "misspelt mark on something stateless": (
        fleet(config(annotations={FLUX + "prune": "false"})),
        "warning unprotected ConfigMap/data/settings",
        fleet(config(annotations={FLUX + "prune": "enabled"})),
    ),
    "broken build": (
        SAFE | {"data/objects.yaml": "kind: [unclosed"},
        "error build-fails Kustomization/flux-system/data",
        SAFE,
    ),
}


def alarms(report):
    loud = (found for found in report["findings"] if found["severity"] != "note")
    return [f"{found['severity']} {found['code']} {found['id']}" for found in loud]


@pytest.mark.parametrize("name", RISKS)
def test_a_risk_is_found_and_its_fix_mends_it(audit, name):
    tree, expected, mended = RISKS[name]
    result = audit(tree, "--format=json")
    assert alarms(result.json) == [expected]
    assert result.status == expected.startswith("error")
    jsonschema.validate(result.json, schema("report"))

    result = audit(mended, "--format=json")
    assert (result.status, alarms(result.json)) == (0, [])
    assert not any(piece["risks"] for piece in result.json["data"])


@pytest.mark.parametrize(
    ("annotations", "said"),
    [
        ({FLUX + "prune": "false"}, "not `false`"),
        ({FLUX + "prune": "disable"}, "not `disable`"),
        ({FLUX + "Prune": "disabled"}, "does not read the key"),
        ({FLUX + "purne": "disabled"}, "does not read the key"),
        ({"kustomize.toolkit.flux.io/prune": "disabled"}, "does not read the key"),
        ({"helm.sh/resource-policy": "keep"}, "does not read `helm.sh/resource-policy`"),
    ],
)
def test_a_mark_that_flux_does_not_read_is_pointed_out(audit, annotations, said):
    assert said in audit(fleet(namespace(), claim(annotations=annotations))).out
    assert said in audit(fleet(namespace(annotations), claim(annotations=KEEP))).out


def test_every_piece_of_data_is_listed_with_its_state(audit):
    cache = claim("cache", {"gitops-render/durability": "reconstructible"})
    tree = fleet(namespace(), cache, claim(), database(), config(), clusters=("main", "prod"))
    written = audit(tree).out
    assert written.startswith("At risk: 2 of 6 objects with data could be lost (1 error)\n")
    assert ".render-accept.yaml" not in written
    assert (
        "Data on prod\n"
        "  Cluster/data/db                   9Gi  protected        no backup seen\n"
        "  PersistentVolumeClaim/data/cache  2Gi  reconstructible\n"
        "  PersistentVolumeClaim/data/pg     2Gi  unprotected      no backup seen\n"
    ) in written
    assert f"| `prod` | `{PG}` | `2Gi` | unprotected |" in audit(tree, "--format=markdown").out
    assert "::error file=data/objects.yaml," in audit(tree, "--format=github").out


def test_a_piece_carries_the_risks_of_its_namespace(audit):
    (piece,) = audit(fleet(namespace(None), claim()), "--format=json").json["data"]
    assert piece["risks"] == ["unprotected", "namespace-unprotected"]
    assert list(piece) == list(schema("report")["$defs"]["holding"]["properties"])


def test_what_cannot_be_seen_is_said_and_settings_make_a_kind_data(audit):
    tree = fleet(namespace(), release(), manifest("Ledger", "books", api="db.example.com/v1"))
    result = audit(tree)
    assert result.status == 0
    assert "Ledger.db.example.com" in result.out
    assert "defaults may: wiki" in result.out
    settings = {".render-settings.yaml": "dataKinds: [{group: db.example.com, kind: Ledger}]"}
    assert "error[unprotected] Ledger/data/books" in audit(tree | settings).out


def test_a_folder_without_flux_is_refused(audit):
    result = audit({"README.md": "text"})
    assert (result.status, result.out) == (2, "")
    assert "--entry" in result.err


def test_what_we_render_audits_clean():
    estates = [found.parent for found in (ROOT / "examples").glob("*/rendered")]
    reports = [render("audit", estate, "--format=json").json for estate in estates]
    assert any(report["data"] for report in reports)
    for report in reports:
        assert alarms(report) == []
        assert not any(piece["risks"] for piece in report["data"])


def from_elsewhere(count):
    source = {"kind": "OCIRepository", "name": "other"}
    names = (f"app-{number}" for number in range(count))
    more = (kustomization(name, "./", sourceRef=source) for name in names)
    return {"clusters/main/more.yaml": documents(*more)}


def test_strict_fails_an_audit_that_is_not_complete(audit):
    assert audit(SAFE, "--strict").status == 0
    for unread in (from_elsewhere(1), {"data/wiki.yaml": documents(release())}):
        assert audit(SAFE | unread).out.startswith("Passes, but not fully checked")
        assert audit(SAFE | unread, "--strict").status == 1
    assert "takes helm, and its chart from `--fetch`" in audit(SAFE | unread).out


UNREACHED = {f"apps/{number}.yaml": documents(claim(f"c{number}")) for number in range(40)}


@pytest.mark.parametrize("unread", [from_elsewhere(12), UNREACHED])
def test_it_never_passes_on_a_tree_of_which_it_read_next_to_nothing(audit, unread):
    result = audit(fleet(config()) | unread)
    assert result.status == 1
    assert result.out.startswith("Not checked: too little of this tree could be read")


def test_an_entry_that_is_given_may_be_a_small_part(audit):
    assert audit(fleet(config()) | UNREACHED, "--entry", "clusters/main").status == 0
