"""A Pod's containers: users, probes, mounts, and what is written in Kubernetes' own form."""

import pytest

from tests.support.estates import pod


@pytest.fixture
def pod_of(estate):
    def rendered(fields, more=""):
        estate.project("app", f"{more}\nworkloads: {{w: {{image: i, {fields}}}}}")
        return pod(estate.objects()["Deployment/app/w"])

    return rendered


def by_name(items):
    return {item["name"]: item for item in items}


def test_a_group_apart_from_the_user_and_a_read_only_root(pod_of):
    spec = pod_of("user: 0x10, group: 0, readOnlyRoot: true")
    assert {"runAsUser": 16, "runAsGroup": 0, "fsGroup": 0}.items() <= spec[
        "securityContext"
    ].items()
    assert spec["containers"][0]["securityContext"]["readOnlyRootFilesystem"] is True


def test_the_images_user_keeps_its_capabilities_unless_it_is_known_not_to_be_root(pod_of):
    spec = pod_of("user: image")
    assert spec["securityContext"].keys() == {"seccompProfile"}
    assert "capabilities" not in spec["containers"][0]["securityContext"]
    spec = pod_of("user: image, pod: {securityContext: {runAsNonRoot: true}}")
    assert spec["containers"][0]["securityContext"]["capabilities"] == {"drop": ["ALL"]}


def test_a_sidecar_can_have_its_images_user_while_the_workload_has_a_number(pod_of):
    spec = pod_of("user: 7, sidecars: {a: {image: j, user: image}, b: {image: j, user: 0}}")
    assert "runAsUser" not in spec["securityContext"]
    users = {c["name"]: c["securityContext"].get("runAsUser") for c in spec["containers"]}
    assert users == {"w": 7, "a": None, "b": 0}
    assert spec["containers"][2]["securityContext"]["runAsNonRoot"] is False


def test_liveness_and_startup_start_from_the_readiness_probe(pod_of):
    [container] = pod_of(
        """ports: {http: 80}, health: {port: http, path: /ready, periodSeconds: 5,
        successThreshold: 2, liveness: {path: /alive}, startup: {command: [up]}}"""
    )["containers"]
    ready, alive = ({"httpGet": {"path": path, "port": "http"}} for path in ("/ready", "/alive"))
    assert container["readinessProbe"] == ready | {"periodSeconds": 5, "successThreshold": 2}
    assert container["livenessProbe"] == alive | {"periodSeconds": 5}
    assert container["startupProbe"] == {"exec": {"command": ["up"]}, "periodSeconds": 5}
    [container] = pod_of("health: {port: 80, readiness: false, liveness: true}")["containers"]
    assert [key for key in container if key.endswith("Probe")] == ["livenessProbe"]


def test_only_a_container_without_an_image_takes_the_workloads_environment_and_mounts(pod_of):
    spec = pod_of(
        """env: {A: a}, args: [serve], mounts: {/t: {scratch: 1Gi}}, readOnlyRoot: true,
        limits: {memory: 1Gi, example.com/gpu: 1},
        init: {second: {command: [migrate], env: {B: b}}, first: {image: j, limits: {}}}"""
    )
    own, other = spec["initContainers"]
    assert (own["name"], own["image"], other["name"]) == ("second", "i", "first")
    assert [variable["name"] for variable in own["env"]] == ["A", "B"]
    assert own["volumeMounts"] == spec["containers"][0]["volumeMounts"]
    assert own["resources"]["limits"] == {"memory": "1Gi"}
    assert "args" not in own
    assert not other.keys() & {"env", "volumeMounts"}
    assert "limits" not in other["resources"]
    assert other["securityContext"]["readOnlyRootFilesystem"] is True
    assert len(spec["volumes"]) == 1


def test_each_source_of_a_volume(pod_of):
    spec = pod_of(
        """mounts: {/a: {nfs: "nas:/x:y"}, /b: {hostPath: /var/log}, /c: {existingClaim: theirs},
        /d: {scratch: 1Gi, memory: true}, /e: {scratch: unlimited}}"""
    )
    assert [{k: v for k, v in each.items() if k != "name"} for each in spec["volumes"]] == [
        {"nfs": {"server": "nas", "path": "/x:y"}},
        {"hostPath": {"path": "/var/log"}},
        {"persistentVolumeClaim": {"claimName": "theirs"}},
        {"emptyDir": {"medium": "Memory", "sizeLimit": "1Gi"}},
        {"emptyDir": {}},
    ]


def test_containers_share_a_volume_only_where_they_mean_the_same(pod_of):
    spec = pod_of(
        """mounts: {/m: {nfs: "a:/"}, /run: {scratch: 1Mi, volume: run}}, sidecars: {
        s: {image: j, mounts: {/m: {nfs: "b:/"}, /sock: {volume: run}}}}"""
    )
    own, other = ([m["name"] for m in c["volumeMounts"]] for c in spec["containers"])
    volumes = by_name(spec["volumes"])
    assert [volumes[names[0]]["nfs"]["server"] for names in (own, other)] == ["a", "b"]
    assert own[1] == other[1] == "run"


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


def test_a_privileged_container_is_not_also_denied_escalation(pod_of):
    [container] = pod_of("user: 0, container: {securityContext: {privileged: true}}")["containers"]
    assert container["securityContext"] == {"privileged": True}


def test_a_config_named_in_the_pod_gets_its_hash(estate, pod_of):
    spec = pod_of(
        """mounts: {/etc/app: {volume: all}}, pod: {volumes: [{name: all, projected: {sources:
        [{configMap: {name: c}}, {configMap: {name: other}}, {secret: {name: c}}]}}]}""",
        "configs: {c: {values: {A: a}}}",
    )
    ours, other, secret = spec["volumes"][0]["projected"]["sources"]
    assert f"ConfigMap/app/{ours['configMap']['name']}" in estate.objects()
    assert (other["configMap"]["name"], secret["secret"]["name"]) == ("other", "c")


def test_a_misspelt_key_is_reported_at_its_line_in_a_later_stages_override_too(estate):
    estate.platform("environments: {dev: {namespaceSuffix: -dev}, live: {promoteFrom: dev}}")
    estate.project(
        "app",
        """\
        workloads: {w: {image: i}}
        environments:
          live:
            workloads:
              w:
                pod:
                  tolerations:
                    - {key: a}
                    - {efect: b}""",
    )
    assert estate.errors() == (
        "projects/app/project.yaml:12:16: unknown field 'efect' in workloads.w.pod.tolerations[1] "
        "[unknown-field]\n  fix: did you mean 'effect'?\n"
    )


@pytest.mark.parametrize(
    ("fields", "refused_at"),
    [
        ("user: image", "restricted"),
        ("sidecars: {s: {image: j, user: 0}}", "restricted"),
        ("mounts: {/m: {nfs: 'a:/'}}", "restricted"),
        ("container: {securityContext: {capabilities: {add: [CHOWN]}}}", "restricted"),
        ("container: {securityContext: {capabilities: {add: [NET_RAW]}}}", "baseline"),
        ("init: {s: {mounts: {/m: {hostPath: /}}}}", "baseline"),
        ("pod: {hostNetwork: true}", "baseline"),
    ],
)
def test_what_the_tiers_pod_security_level_would_refuse(estate, fields, refused_at):
    estate.project("app", f"workloads: {{w: {{image: i, {fields}}}}}")
    enough = {"restricted": "baseline", "baseline": "privileged"}[refused_at]
    errors = estate.platform(f"tiers: {{default: {{podSecurity: {refused_at}}}}}").errors()
    assert f"'podSecurity: {enough}'" in errors
    estate.platform(f"tiers: {{default: {{podSecurity: {enough}}}}}").ok("build")
