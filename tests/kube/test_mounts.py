from render.kube.mounts import ClaimUsers
from tests.predict.report.builders import manifest


def pod(name, claim):
    volume = {"name": "v", "persistentVolumeClaim": {"claimName": claim}}
    container = {"name": "c", "volumeMounts": [{"name": "v", "mountPath": "/v"}]}
    return manifest("Pod", name, spec={"containers": [container], "volumes": [volume]})


def test_a_claims_users_are_found_by_a_volume_a_template_or_values():
    template = {"spec": {"containers": [{"volumeMounts": [{"name": "files"}]}]}}
    spec = {"template": template, "volumeClaimTemplates": [{"metadata": {"name": "files"}}]}
    values = {"values": {"existingClaim": "pg"}}
    bodies = {
        "set": manifest("StatefulSet", "db", api="apps/v1", spec=spec),
        "release": manifest("HelmRelease", "r", api="helm.toolkit.fluxcd.io/v2", spec=values),
        "pod": pod("p", "pg"),
        "same name": pod("pg", "other"),
    }
    users = ClaimUsers(bodies.items())

    def owners(*claims):
        return [owner for owner, _ in users.of(claims)]

    assert owners("pg") == ["release", "pod"]
    assert owners("pg", "files-db-12") == ["set", "release", "pod"]
    assert owners("files-db-x", "files-db", "pg-0") == []
