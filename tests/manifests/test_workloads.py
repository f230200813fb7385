import base64

from tests.support.estates import pod

CLAIM = "claims: {data: {size: 1Gi, durability: recoverable}}\n"
MOUNT = "mounts: {/data: {claim: data}}"


def held_beside(body):
    affinity = pod(body).get("affinity", {}).get("podAffinity", {})
    terms = affinity.get("requiredDuringSchedulingIgnoredDuringExecution", [])
    return [term["labelSelector"]["matchLabels"] for term in terms]


def test_strategy_follows_the_claim(estate):
    estate.project("app", CLAIM + f"workloads: {{a: {{image: i, {MOUNT}}}, b: {{image: i}}}}")
    objects = estate.objects()
    assert objects["Deployment/app/a"]["spec"]["strategy"] == {"type": "Recreate"}
    rolling = objects["Deployment/app/b"]["spec"]["strategy"]["rollingUpdate"]
    assert rolling.keys() == {"maxSurge", "maxUnavailable"}
    estate.edit("projects/app/project.yaml", "a: {", "a: {replicas: 2, ")
    estate.edit("projects/app/project.yaml", "data: {replicas: 2, ", "data: {")
    assert "2 replicas cannot share" in estate.errors()


def test_adding_siblings_changes_nothing_that_exists(estate):
    before = estate.copy("starter").objects()
    spec = "projects/notes/project.yaml"
    estate.edit(spec, "workloads:\n", "workloads:\n  api: {image: i, ports: {http: 80}}\n")
    estate.edit(spec, "claims:\n", "claims:\n  a: {size: 1Gi, durability: recoverable}\n")
    after = estate.objects()
    changed = [name for name in before if before[name] != after[name]]
    assert changed == []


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


def test_volume_names_are_valid_and_distinct(estate):
    paths = ["/a/b", "/a-b", "/A_b/", "/" + "x" * 80]
    mounts = ", ".join(f"{path}: {{scratch: 1Gi}}" for path in paths)
    estate.project("app", f"workloads: {{w: {{image: i, mounts: {{{mounts}}}}}}}")
    names = {volume["name"] for volume in pod(estate.objects()["Deployment/app/w"])["volumes"]}
    assert len(names) == 4
    assert all(len(name) <= 63 and name.replace("-", "").isalnum() for name in names)


def test_a_configs_name_follows_its_content_and_its_users_follow_the_name(estate):
    def name():
        objects = estate.objects()
        reference = pod(objects["Deployment/notes/web"])["containers"][0]["envFrom"][0]
        assert f"ConfigMap/notes/{reference['configMapRef']['name']}" in objects
        return reference["configMapRef"]["name"]

    spec = "projects/notes/project.yaml"
    estate.copy("starter")
    first = name()
    estate.edit(spec, 'LOG_LEVEL: info, SIGNUPS: "off"', "SIGNUPS: off, LOG_LEVEL: info")
    assert name() == first
    estate.edit(spec, "info", "debug")
    assert name() != first


def test_config_files_are_text_binary_or_templates(estate):
    estate.project("app", "configs: {c: {files: [a.yaml, b.png, c.j2, d.j2=c.j2]}}")
    files = {"a.yaml": b"{{ x }}\r\n", "b.png": b"\x89\r\n\0", "c.j2": b"{{ namespace }}"}
    estate.write({f"projects/app/{name}": data for name, data in files.items()})
    [config] = (body for body in estate.objects().values() if body["kind"] == "ConfigMap")
    assert config["data"] == {"a.yaml": "{{ x }}\n", "c": "app", "d.j2": "{{ namespace }}"}
    assert base64.b64decode(config["binaryData"]["b.png"]) == files["b.png"]
    estate.write({"projects/app/a.yaml": "<<<<<<< ours\n1\n=======\n2\n>>>>>>> theirs\n"})
    assert "a.yaml:1:1: a merge-conflict marker" in estate.errors()


def test_a_gateway_turns_routes_into_http_routes(estate):
    objects = estate.copy("starter").platform("ingress: {gateway: net/public}").objects()
    spec = objects["HTTPRoute/notes/web"]["spec"]
    assert spec["parentRefs"] == [{"name": "public", "namespace": "net"}]
    assert spec["rules"][0]["backendRefs"] == [{"name": "web", "port": 8080}]
    assert "Ingress/notes/web" not in objects


def test_a_kept_claim_without_backup_has_neither_job_nor_second_claim(estate):
    estate.project("app", "claims: {data: {size: 1Gi, durability: irreplaceable, backup: false}}")
    assert not [name for name in estate.objects() if "backup" in name]


def test_what_kustomize_would_mangle_is_refused_or_sent_as_bytes(estate):
    estate.project("app", r'configs: {c: {values: {A: "a\x85b"}}}')
    assert "holds U+0085, which kustomize drops or fails on" in estate.errors()
    estate.project("app", 'releases: {r: {chart: "oci://r/c", version: 1, values: {"<<": a}}}')
    assert "holds the key '<<'" in estate.errors()
    estate.project("app", "configs: {c: {files: [f]}}").write({"projects/app/f": "a\x85b"})
    assert {"f": "YcKFYg=="} in [body.get("binaryData") for body in estate.objects().values()]
