"""Environments, overrides, clusters, dependencies and shared namespaces."""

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


def test_dependencies_follow_flux_names_and_reach_other_kustomizations(estate):
    estate.project("db", "flux: {name: legacy}").project("app", "dependsOn: [db, infra/operator]")
    spec = estate.objects()["Kustomization/flux-system/default-app"]["spec"]
    assert spec["dependsOn"] == [{"name": "legacy"}, {"name": "operator", "namespace": "infra"}]


def test_a_dependency_must_be_in_the_environment_and_on_the_cluster(estate):
    estate.platform(TWO).project("app", "dependsOn: [db]")
    estate.project("db", "environments: {a: {enabled: false}, b: {cluster: edge}}")
    errors = estate.errors()
    assert "in 'a' needs 'db', which is not enabled there" in errors
    assert "in 'b' needs 'db', which is on cluster 'edge'" in errors


def test_two_environments_cannot_write_one_object(estate):
    errors = estate.platform("environments: {a: {}, b: {}}").project("app").errors()
    assert "Namespace/app on cluster 'main' would be written twice" in errors
    assert "by Project 'app' in 'b', and by Project 'app' in 'a' at projects/app/" in errors
    estate.platform("environments: {a: {}, b: {cluster: other}}").ok("build")


def test_a_template_with_a_fixed_cluster_scoped_name_names_both_projects(estate):
    estate.copy("full").edit("tiers/node-reader.yaml.j2", "{{ namespace }}-", "")
    errors = estate.edit("projects/cache/project.yaml", "owner:", "tier: large\nowner:").errors()
    assert errors.startswith("tiers/node-reader.yaml.j2:1:1: ClusterRole/node-reader on cluster")
    assert "'cache'" in errors
    assert "'data'" in errors


def test_two_projects_cannot_share_a_file_or_a_kustomization(estate):
    estate.platform("environments: {a: {namespaceSuffix: -1}, a-b: {namespaceSuffix: -2}}")
    estate.project("b-c").project("c")
    assert "Kustomization/flux-system/a-b-c on cluster 'main'" in estate.errors()
    estate.project("c", "environments: {a-b: {flux: {name: other}}}")
    assert "would both write a-b-c.yaml" in estate.errors()


def test_a_guest_shares_its_hosts_quota_and_does_not_wait_for_it(estate):
    estate.copy("full").project(
        "guest",
        """
        namespace: {name: notes, create: false}
        claims: {mail: {size: 1Gi, durability: irreplaceable}}
        """,
    )
    objects = estate.objects()
    after = objects["Kustomization/flux-system/dev-guest"]["spec"]["dependsOn"]
    assert after == [{"name": "dev-shared-secrets"}]
    assert "tier.yaml" not in estate.files("rendered/projects/dev/guest")
    assert "Secret/notes-dev/backup-credentials-guest" in objects
    estate.edit("projects/guest/project.yaml", "claims:", "owner: a\ntier: large\nclaims:")
    assert "ResourceQuota/notes-dev/compute on cluster 'lab' would be written" in estate.errors()


def test_an_ephemeral_environment_has_no_marks_and_no_backups(estate):
    objects = estate.copy("full").objects()
    claim = objects["PersistentVolumeClaim/notes-preview/uploads"]
    assert (marks(claim), marks(objects["Namespace/notes-preview"])) == (set(), set())
    assert notes(claim) == {"gitops-render/durability": "ephemeral"}
    assert not [name for name in objects if "notes-preview" in name and "backup" in name]
