"""A workload's Pod: its containers, its volumes, and where it runs."""

from tests.support.estates import pod

CLAIM = "claims: {data: {size: 1Gi, durability: recoverable}}\n"
MOUNT = "mounts: {/data: {claim: data}}"


def held_beside(body):
    affinity = pod(body).get("affinity", {}).get("podAffinity", {})
    terms = affinity.get("requiredDuringSchedulingIgnoredDuringExecution", [])
    return [term["labelSelector"]["matchLabels"] for term in terms]


def test_pod_and_container_merge_like_a_patch_and_keep_text_as_typed(pod_of):
    spec = pod_of(
        """env: {A: a}, container: {env: [{name: B, value: 1.10}],
        securityContext: {capabilities: {add: [NET_RAW]}}},
        pod: {nodeSelector: {gpu: true}, securityContext: {seccompProfile: null, fsGroup: 5}}"""
    )
    [container] = spec["containers"]
    assert container["env"] == [{"name": "A", "value": "a"}, {"name": "B", "value": "1.10"}]
    assert container["securityContext"]["capabilities"] == {"drop": ["ALL"], "add": ["NET_RAW"]}
    assert spec["nodeSelector"] == {"gpu": "true"}
    assert "seccompProfile" not in spec["securityContext"]
    assert (spec["securityContext"]["fsGroup"], spec["securityContext"]["runAsUser"]) == (5, 65532)


def test_a_config_named_in_the_pod_gets_its_hash(estate, pod_of):
    spec = pod_of(
        """mounts: {/etc/app: {volume: all}}, pod: {volumes: [{name: all, projected: {sources:
        [{configMap: {name: c}}, {configMap: {name: other}}, {secret: {name: c}}]}}]}""",
        "configs: {c: {values: {A: a}}}",
    )
    ours, other, secret = spec["volumes"][0]["projected"]["sources"]
    assert f"ConfigMap/app/{ours['configMap']['name']}" in estate.objects()
    assert (other["configMap"]["name"], secret["secret"]["name"]) == ("other", "c")


def test_all_that_mount_a_claim_follow_the_workload_that_holds_it(estate):
    estate.project(
        "app",
        f"""{CLAIM}workloads:
  cron: {{image: i, user: 5, schedule: "@daily", {MOUNT}}}
  web: {{image: i, user: 7, selector: {{app: old}}, {MOUNT}}}""",
    )
    objects = estate.objects()
    backup = objects["CronJob/app/data-backup"]
    assert held_beside(backup) == held_beside(objects["CronJob/app/cron"]) == [{"app": "old"}]
    assert held_beside(objects["Deployment/app/web"]) == []
    assert pod(backup)["securityContext"]["runAsUser"] == 7
    objects = estate.edit("projects/app/project.yaml", "user:", "paused: true, user:").objects()
    assert held_beside(objects["CronJob/app/data-backup"]) == []
    assert objects["Deployment/app/web"]["spec"]["replicas"] == 0
    assert objects["CronJob/app/cron"]["spec"]["suspend"] is True
