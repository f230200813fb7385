import re

import pytest

QUOTA = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {%s}}}"
CLAIM = "claims: {data: {size: 20Gi, durability: recoverable, className: ssd, backup: {%s}}}\n"
SSD = "ssd.storageclass.storage.k8s.io/requests.storage"


def warnings(estate):
    return re.findall(r"(?m)^warning: \S+ ResourceQuota/q (.*) \[backup\]$", estate.ok("build").err)


@pytest.mark.parametrize(
    ("hard", "backup", "need"),
    [
        ("requests.storage: 30Gi", "", "40Gi"),
        ("requests.storage: 30Gi", "size: 50%", None),
        (f"{SSD}: 30Gi", "", "40Gi"),
        (f"{SSD}: 30Gi", "className: bulk", None),
        ("persistentvolumeclaims: 1", "", "2"),
        ("count/persistentvolumeclaims: 2", "", None),
    ],
)
def test_a_backup_claim_counts(estate, hard, backup, need):
    estate.write({"q.yaml": QUOTA % hard}).project(
        "app", CLAIM % backup + "manifests: [../../q.yaml]"
    )
    expected = f"allows {hard}, and the claims need {need} with their backup claims"
    assert warnings(estate) == ([expected] if need else [])


def test_so_do_the_claims_of_charts_and_of_other_projects_in_the_namespace(estate):
    estate.write({"q.yaml": QUOTA % "requests.storage: 45Gi"})
    estate.project("app", CLAIM % "" + "manifests: [../../q.yaml]")
    assert warnings(estate) == []
    release = (
        "{chart: 'oci://h/c', version: 1.0.0, durability: recoverable, claims: {c: {size: 3Gi}}}"
    )
    estate.project("guest", f"namespace: {{name: app, create: false}}\nreleases: {{r: {release}}}")
    assert "need 46Gi" in warnings(estate)[0]
