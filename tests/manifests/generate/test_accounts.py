"""A workload's ServiceAccount, and the roles that it is bound to."""

from tests.support.estates import pod


def test_each_environment_of_a_cluster_binds_its_own_account(estate):
    estate.platform("environments: {a: {namespaceSuffix: -a}, b: {}}")
    rule = "[{apiGroups: [''], resources: [pods], verbs: [get]}]"
    account = f"serviceAccount: {{rules: {rule}, clusterRules: {rule}}}"
    objects = estate.project("app", f"workloads: {{w: {{image: i, {account}}}}}").objects()
    assert pod(objects["Deployment/app-a/w"])["serviceAccountName"] == "w"
    subject = {"kind": "ServiceAccount", "name": "w", "namespace": "app-a"}
    for binding, scope in (("RoleBinding/app-a/w", "app-a/"), ("ClusterRoleBinding/app-a.w", "")):
        assert objects[binding]["subjects"] == [subject]
        role = objects[binding]["roleRef"]
        assert objects[f"{role['kind']}/{scope}{role['name']}"]["rules"][0]["verbs"] == ["get"]
