"""What the first of a retirement's two merges removes, and what it leaves for the second."""


def test_a_retired_project_keeps_nothing_of_its_workloads_but_their_claims(estate):
    estate.copy("workloads")
    for name in ("media", "queue", "probe", "legacy"):
        estate.edit(f"projects/{name}/project.yaml", "\nworkloads:", "\nretire: done\nworkloads:")
    assert {body["kind"] for body in estate.objects().values()} == {
        *("Kustomization", "Namespace", "PersistentVolumeClaim", "ConfigMap", "Secret"),
        *("ExternalSecret", "Password", "HelmRelease", "OCIRepository"),
    }
