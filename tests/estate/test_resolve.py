"""An Estate to its Placements, and how each relates to the others on its cluster."""

TWO = "environments: {a: {namespaceSuffix: -a}, b: {namespaceSuffix: -b}}"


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


def test_a_cycle_names_its_members(estate):
    for name, other in ("ab", "bc", "ca"):
        estate.project(name, f"dependsOn: [{other}]")
    assert "a -> b -> c -> a" in estate.errors()
