"""The facts that the rules need, for objects that users wrote or patched."""

from tests.support.estates import marks


def test_a_manifest_can_be_create_only(estate):
    lease = "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: lock, "
    lease += "annotations: {gitops-render/create-only: 'true'}}}"
    estate.project("app", "manifests: [lease.yaml]").write({"projects/app/lease.yaml": lease})
    assert marks(estate.objects()["Lease/app/lock"]) == {"disabled", "IfNotPresent"}
