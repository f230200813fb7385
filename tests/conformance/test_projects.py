"""What `render build` writes, under the running controllers. Objects are told apart by UID."""

import base64

import pytest

from tests.conformance.lab.objects import of_kind, status
from tests.conformance.lab.provisioner import storage_class
from tests.conformance.lab.sync import gotk_sync, syncing
from tests.conformance.provided import data_in, deployed, flux_files
from tests.support.trees import FLUX, claim, namespace, secret

MARK_LINE = f"    {FLUX}prune: disabled\n"
ONCE_LINE = f"    {FLUX}ssa: IfNotPresent\n"
NOTES = {
    "Namespace/notes",
    "PersistentVolumeClaim/notes/uploads",
    "PersistentVolumeClaim/notes/uploads-backup",
}
THUMBNAILS = "PersistentVolumeClaim/notes/thumbnails"
WORKLOAD = "workloads: {web: {image: example/web}}"
MOUNTED = """
workloads: {web: {image: example/web, mounts: {/data: {claim: files}}}}
claims: {files: {size: 1Gi, durability: recoverable}}
"""


def rendered(estate):
    estate.ok("build")
    return flux_files(estate)


def without(files, line, name):
    assert line in files[name]
    return files | {name: files[name].replace(line, "")}


def dropped(files, project):
    return {name: text for name, text in files.items() if project not in name}


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def test_a_pruned_project_loses_its_workloads_and_keeps_its_data(lab, estate):
    with deployed(lab, estate.copy("starter")) as cluster:
        lost = cluster.merge(dropped(flux_files(estate), "notes"))
    assert {"Deployment/notes/web", "CronJob/notes/digest", "Service/notes/web"} <= lost
    assert data_in(lost) == {THUMBNAILS}


def test_without_the_namespaces_mark_the_marked_claims_die(lab, estate):
    files = flux_files(estate.copy("starter"))
    files = without(files, MARK_LINE, "rendered/projects/default/notes/namespace.yaml")
    with deployed(lab, estate, files=files) as cluster:
        assert data_in(cluster.merge(dropped(files, "notes"))) == NOTES | {THUMBNAILS}


def test_a_first_claim_and_a_renamed_workload_stall_nothing(lab, estate):
    with deployed(lab, estate.project("app", WORKLOAD)) as cluster:
        estate.project("app", MOUNTED)
        assert cluster.merge() == set()
        backup = cluster.sync.state().objects["PersistentVolumeClaim/app/files-backup"]
        assert status(backup)["phase"] == "Pending"
        estate.project("app", MOUNTED.replace("{web:", "{site:"))
        assert cluster.merge() == {"Deployment/app/web"}
        history = status(cluster.sync.state().objects["Kustomization/flux-system/default-app"])
    assert "HealthCheckFailed" not in [one["lastReconciledStatus"] for one in history["history"]]


def test_a_guest_that_has_its_hosts_claim_starts_on_a_new_cluster(lab, estate):
    estate.project(
        "wiki", "workloads: {web: {image: wiki, mounts: {/srv: {existingClaim: pages}}}}"
    )
    guest = "namespace: {name: wiki, create: false}\n"
    estate.project("wiki-data", guest + "claims: {pages: {size: 1Gi, durability: recoverable}}")
    with deployed(lab, estate) as cluster:
        assert status(cluster.sync.state().objects["Deployment/wiki/web"])["readyReplicas"] == 1


@pytest.mark.parametrize("source", ["filled: true", "copy: {from: shared/tls}"])
def test_a_filled_placeholder_keeps_its_data_only_under_if_not_present(lab, estate, source):
    estate.project("app", f"secrets: {{tls: {{type: kubernetes.io/tls, {source}}}}}")
    data = {"tls.crt": encoded("certificate"), "tls.key": encoded("key")}
    with deployed(lab, estate) as cluster:
        [placeholder] = of_kind(cluster.sync.state().objects, "Secret")
        lab.api.patch(placeholder, {"data": data}, manager="replicator")
        assert cluster.merge() == set()
        assert lab.api.get(placeholder)["data"] == data
        files = without(flux_files(estate), ONCE_LINE, "rendered/projects/default/app/secrets.yaml")
        assert cluster.merge(files) == set()
        assert lab.api.get(placeholder)["data"] == {"tls.crt": "", "tls.key": ""}


def test_a_default_copy_that_exists_is_left_alone_and_an_explicit_source_replaces_it(lab, estate):
    estate.platform("secrets: {defaultSource: shared}")
    user = "workloads: {web: {image: example/web, envFrom: [{secret: key}]}}\n"
    default = rendered(estate.project("app", user + "secrets: {key: {copy: {}}}"))
    explicit = rendered(estate.project("app", user + "secrets: {key: {copy: {from: vault/key}}}"))
    theirs = secret("key", namespace="app", data={"password": encoded("theirs")})
    with syncing(lab) as sync:
        sync.provide(namespace("app"), theirs)
        theirs = lab.api.get(theirs)
        sync.bootstrap(gotk_sync("rendered/clusters/main"))
        sync.start(default)
        assert lab.api.get(theirs) == theirs
        sync.merge(explicit)
        objects = sync.state().objects
        assert lab.api.get(theirs) == theirs  # Flux never owned it, so cannot prune it
    [container] = objects["Deployment/app/web"]["spec"]["template"]["spec"]["containers"]
    used = objects[f"Secret/app/{container['envFrom'][0]['secretRef']['name']}"]["metadata"]
    assert used["annotations"]["replicator.v1.mittwald.de/replicate-from"] == "vault/key"


def test_what_is_create_only_and_exists_is_never_touched(lab, estate):
    body = "namespace: {createOnly: true}\n"
    body += "claims: {files: {size: 9Gi, durability: recoverable, createOnly: true}}\n"
    estate.project("other", WORKLOAD)
    live = rendered(estate.project("app", body))
    retired = rendered(estate.project("app", body + "retire: done"))
    theirs = [namespace("app"), claim("files", namespace="app")]
    with syncing(lab) as sync:
        sync.provide(storage_class("standard", is_default=True), *theirs)
        sync.rest()
        sync.bootstrap(gotk_sync("rendered/clusters/main"))
        ours = {"PersistentVolumeClaim/app/files-backup"}
        for files, lost in ((live, set()), (retired, set()), (dropped(retired, "app"), ours)):
            assert data_in(sync.merge(files)) == lost
            assert sync.state().not_ready == {}
            for found in map(lab.api.get, theirs):
                managers = {
                    entry["manager"] for entry in found["metadata"].get("managedFields", [])
                }
                assert "kustomize-controller" not in managers
        assert "Kustomization/flux-system/default-app" not in sync.state().objects
