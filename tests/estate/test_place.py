"""Make a Project's Placements: override, add the tier's defaults, and replace placeholders."""

from tests.support.estates import marks, notes, pod

TWO = "environments: {a: {namespaceSuffix: -a}, b: {namespaceSuffix: -b}}"


def test_overrides_merge_by_key_and_null_removes(estate):
    estate.platform(TWO).project(
        "app",
        """
        workloads:
          web: {image: i, args: [x, y], env: {KEEP: 1, DROP: 2}}
          extra: {image: i}
        environments:
          b: {workloads: {extra: null, web: {args: [z], env: {DROP: null, NEW: 3}}}}
        """,
    )
    objects = estate.objects()
    [container] = pod(objects["Deployment/app-b/web"])["containers"]
    assert (container["args"], [v["name"] for v in container["env"]]) == (["z"], ["KEEP", "NEW"])
    assert "Deployment/app-a/extra" in objects
    assert "Deployment/app-b/extra" not in objects


def test_an_override_reaches_a_claim_document(estate):
    override = "environments: {default: {claims: {uploads: {size: 99Gi}}}}\nroutes:"
    estate.copy("starter").edit("projects/notes/project.yaml", "routes:", override)
    claim = estate.objects()["PersistentVolumeClaim/notes/uploads"]
    assert claim["spec"]["resources"]["requests"] == {"storage": "99Gi"}


def test_enabled_and_cluster_decide_where_a_project_goes(estate):
    estate.platform(TWO + "\nflux: {path: ./infra/}")
    estate.project("app", "environments: {a: {enabled: false}, b: {cluster: edge}}")
    path = estate.objects()["Kustomization/flux-system/b-app"]["spec"]["path"]
    assert path == "./infra/rendered/projects/b/app"
    assert list(estate.files("rendered/clusters")) == ["edge/b-app.yaml"]


def test_an_ephemeral_environment_has_no_marks_and_no_backups(estate):
    objects = estate.copy("full").objects()
    claim = objects["PersistentVolumeClaim/notes-preview/uploads"]
    assert (marks(claim), marks(objects["Namespace/notes-preview"])) == (set(), set())
    assert notes(claim) == {"gitops-render/durability": "ephemeral"}
    assert not [name for name in objects if "notes-preview" in name and "backup" in name]
