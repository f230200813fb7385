"""What spans Projects: no path and no object of a cluster may have two sources."""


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
