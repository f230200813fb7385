"""`render import`, on small hand-written repositories."""

import base64

import pytest
import yaml

from tests.support.estates import PRUNE, SSA, marks, notes, objects_in
from tests.support.handover import imported, one_app, run, spec_of, write, written
from tests.support.trees import (
    ENTRY,
    claim,
    config,
    edited,
    flux,
    namespace,
    pod,
    release,
    secret,
    thing,
    workload,
)

PASSWORD = "hunter2-hunter2"
SPEC = "projects/app/project.yaml"
WEB = workload("web", app="web", mounts="pg")
ENCRYPTED = b"""\
# Keep this comment.
kind: Secret
apiVersion: v1
metadata: {name: key, namespace: data}
stringData:
    password: ENC[AES256_GCM,data:YWJj,type:str]
sops:
    mac: ENC[AES256_GCM,data:ZGVm,type:str]
    version: 3.10
"""


def test_a_plain_app_becomes_a_short_spec_with_the_same_pod(estate):
    before = one_app(estate, claim(), WEB).files()
    said = imported(estate)
    assert estate.files()[SPEC].decode().splitlines()[3:] == [
        "name: app",
        "flux: {name: app}",
        "namespace: {name: data}",
        "claims:",
        "  # What is its durability: reconstructible, recoverable or irreplaceable?",
        "  pg: {size: 2Gi, durability: recoverable, className: standard}",
        "workloads:",
        "  web:",
        "    defaults: false",
        "    image: example/db:1",
        "    mounts: {/data: {claim: pg, volume: data}}",
        "    selector: {app: web}",
        "    container: {name: main}",
    ]
    assert estate.files().items() >= before.items()
    assert estate.objects()["Deployment/data/web"]["spec"] == WEB["spec"]
    assert "PersistentVolumeClaim/data/pg: gains the prune mark" in said
    assert "No Pod restarts" in said
    assert f"    render import app --entry {ENTRY} --step protect\n" in said


def test_what_has_no_short_field_keeps_its_order_and_restarts_nothing(estate):
    template = pod("web")
    template["spec"]["volumes"] = [{"name": "z", "projected": {}}, {"name": "a", "emptyDir": {}}]
    template["spec"]["containers"][0] |= {
        "env": [
            {"name": "Z", "value": "1"},
            {"name": "CPU", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}},
            {"name": "A", "value": "$(CPU)"},
        ],
        "ports": [{"containerPort": 8080}],
        "livenessProbe": {"grpc": {"port": 9}},
        "volumeMounts": [{"name": "a", "mountPath": "/b"}, {"name": "z", "mountPath": "/a"}],
    }
    ports = [{"port": 80, "targetPort": 8080}]
    service = thing("v1", "Service", "front", spec={"selector": {"app": "web"}, "ports": ports})
    path = {"path": "/", "pathType": "Prefix"}
    path["backend"] = {"service": {"name": "front", "port": {"number": 80}}}
    rules = [{"host": "a.example", "http": {"paths": [path]}}]
    ingress = thing("networking.k8s.io/v1", "Ingress", "web", spec={"rules": rules})
    originals = [workload("web", app="web", template=template), service, ingress]
    assert "No Pod restarts" in imported(one_app(estate, *originals))
    assert spec_of(estate).keys().isdisjoint({"patches", "manifests"})
    objects = estate.objects()
    for body in originals:
        assert objects[f"{body['kind']}/data/{body['metadata']['name']}"]["spec"] == body["spec"]


def test_a_pod_that_does_change_is_said_to_restart(estate):
    body = workload("web", app="web")
    body["spec"]["template"]["spec"]["containers"][0] |= {
        "ports": [{"name": "b", "containerPort": 1}],
        "volumeMounts": [{"name": "a", "mountPath": "/a"}],
    }
    body["spec"]["template"]["spec"]["volumes"] = [{"name": "a", "emptyDir": {}}]
    body["spec"]["template"]["metadata"]["labels"] |= {
        "gitops-render/project": "app",  # so it gets the defaults, which sort the sidecars
        "gitops-render/workload": "web",
    }
    body["spec"]["template"]["spec"]["containers"][0]["ports"].append(
        {"name": "a", "containerPort": 2}
    )
    assert "Pods restart: Deployment/data/web" in imported(one_app(estate, body))


def test_a_release_stays_a_release_on_its_shared_source_and_is_never_uninstalled(estate):
    source = {"kind": "HelmRepository", "name": "charts", "namespace": "flux-system"}
    chart = {"spec": {"chart": "wiki", "version": "1.10", "sourceRef": source}}
    values = {"tag": "1.10", "off": None, "text": "no"}
    body = release(chart=None, values=values, install={"remediation": {"retries": 3}})
    said = imported(one_app(estate, edited(body, "spec.chart", chart)))
    assert "loses install.remediation: {retries: 3}" in said
    assert [*spec_of(estate)["releases"]] == ["wiki"]
    made = estate.objects()["HelmRelease/data/wiki"]
    assert (made["spec"]["chart"], made["spec"]["values"], marks(made)) == (
        chart,
        values,
        {"disabled"},
    )


def longhorn(task):
    return thing(
        "longhorn.io/v1beta2", "RecurringJob", "s", spec={"task": task, "groups": ["default"]}
    )


@pytest.mark.parametrize(
    ("saver", "is_saved"),
    [
        (longhorn("backup"), True),
        (longhorn("snapshot"), False),
        (
            thing("volsync.backube/v1alpha1", "ReplicationSource", "s", spec={"sourcePVC": "pg"}),
            True,
        ),
        (
            thing("volsync.backube/v1alpha1", "ReplicationSource", "s", spec={"sourcePVC": "x"}),
            False,
        ),
        (thing("velero.io/v1", "Schedule", "s", spec={"template": {"ttl": "1h"}}), True),
        (
            thing("velero.io/v1", "Schedule", "s", spec={"template": {"snapshotVolumes": False}}),
            False,
        ),
    ],
)
def test_a_claim_that_the_repository_backs_up_is_kept_without_a_second_backup(
    estate, saver, is_saved
):
    imported(one_app(estate, claim(storageClassName="longhorn"), beside=[saver]))
    objects = estate.objects()
    assert marks(objects["PersistentVolumeClaim/data/pg"]) == {"disabled"}
    assert ("CronJob/data/pg-backup" not in objects) == is_saved


def test_marks_on_any_object_survive(estate):
    kept, once = config("kept", {PRUNE: "disabled"}), config("once", {SSA: "IfNotPresent"})
    marked = edited(WEB, "metadata.labels", {PRUNE: "disabled"})
    imported(one_app(estate, kept, once, marked))
    said = imported(estate, "app", "--step=protect")
    assert f"kubectl annotate --namespace data configmap once {PRUNE}=disabled" in said
    objects = estate.objects()
    assert (
        marks(objects["ConfigMap/data/kept"])
        == marks(objects["Deployment/data/web"])
        == {"disabled"}
    )
    assert notes(objects["ConfigMap/data/once"])[SSA] == "IfNotPresent"


def test_no_secrets_value_is_written_or_printed(estate):
    encoded = base64.b64encode(PASSWORD.encode()).decode()
    applied = {"kubectl.kubernetes.io/last-applied-configuration": PASSWORD}
    elsewhere = edited(secret("far", data={"a": encoded}), "metadata.namespace", "other")
    said = imported(one_app(estate, secret(notes=applied, stringData={"a": PASSWORD}), elsewhere))
    assert PASSWORD not in said + written(estate) and encoded not in said + written(estate)
    assert said.count("its values are not written") == 2
    assert marks(estate.objects()["Secret/other/far"]) == {"disabled", "IfNotPresent"}


def variables(**data):
    return edited(secret("vars", stringData=data), "metadata.namespace", "flux-system")


FROM_SECRET = {"substituteFrom": [{"kind": "Secret", "name": "vars"}]}


def test_a_variable_from_a_secret_stays_one_and_flux_builds_the_same_text(estate):
    body = config(value="${TOKEN} ${SITE} $${HOME} $$$$")
    post_build = FROM_SECRET | {"substitute": {"SITE": "a$$b"}}
    one_app(estate, body, beside=[variables(TOKEN=PASSWORD)], postBuild=post_build)
    assert PASSWORD not in imported(estate) + written(estate)
    objects = estate.objects()
    assert objects["ConfigMap/data/settings"]["data"] == {"value": "${TOKEN} a$$$$b $${HOME} $$$$"}
    assert objects["Kustomization/flux-system/app"]["spec"]["postBuild"] == FROM_SECRET


def test_other_variables_are_resolved(estate):
    post_build = FROM_SECRET | {"substitute": {"SITE": "a"}}
    body = config(value="${SITE} $${HOME}")
    imported(one_app(estate, body, beside=[variables(TOKEN=PASSWORD)], postBuild=post_build))
    objects = estate.objects()
    assert objects["ConfigMap/data/settings"]["data"] == {"value": "a ${HOME}"}
    assert "postBuild" not in objects["Kustomization/flux-system/app"]["spec"]


def test_a_default_that_the_cluster_may_override_is_told_of(estate):
    said = imported(one_app(estate, config(value="${SITE:=a}"), postBuild=FROM_SECRET))
    assert estate.objects()["ConfigMap/data/settings"]["data"] == {"value": "a"}
    assert "ConfigMap/data/settings: the variable SITE may come from Secret/" in said


def test_a_secret_that_a_parent_hands_down_is_refused(estate):
    child = flux("app", postBuild={"substitute": {"KEY": "${TOKEN}"}})
    entry = [flux("apps", postBuild=FROM_SECRET), variables(TOKEN=PASSWORD)]
    write(estate, {ENTRY: entry, "apps": [child], "app": [config(value="${KEY}")]})
    result = run(estate, "--all")
    assert result.status == 1 and "puts a variable from a Secret into" in result.out
    assert PASSWORD not in result.out + result.err + written(estate)


def test_a_sops_file_is_carried_over_as_it_is(estate):
    decryption = {"provider": "sops", "secretRef": {"name": "age"}}
    far = ENCRYPTED.replace(b"namespace: data", b"namespace: other")
    one_app(estate, decryption=decryption).write(
        {"app/key.sops.yaml": ENCRYPTED, "app/far.yaml": far}
    )
    imported(estate)
    assert {ENCRYPTED, far} <= {*estate.files("projects").values()}
    assert estate.objects()["Kustomization/flux-system/app"]["spec"]["decryption"] == decryption


def test_variables_still_reach_what_is_encrypted(estate):
    settings = {"substituteFrom": [{"kind": "ConfigMap", "name": "settings"}]}
    beside = [config(namespace="flux-system")]
    one_app(estate, beside=beside, decryption={"provider": "sops"}, postBuild=settings)
    imported(estate.write({"app/key.sops.yaml": ENCRYPTED}))
    assert estate.objects()["Kustomization/flux-system/app"]["spec"]["postBuild"] == settings


def test_another_tools_braces_stay_text(estate):
    body = workload("web", app="web")
    arguments = ["{{ namespace }}", "{{ enviroment }}"]
    body["spec"]["template"]["spec"]["containers"][0]["args"] = arguments
    imported(one_app(estate, body))
    assert spec_of(estate)["expandVars"] is False
    assert spec_of(estate)["workloads"]["web"]["args"] == arguments
    assert estate.objects()["Deployment/data/web"]["spec"] == body["spec"]


def test_the_retry_interval_needs_no_patch(estate):
    intervals = {"app": "10s", "b": "10s", "c": "2m"}
    write(estate, {ENTRY: [flux(name, retryInterval=time) for name, time in intervals.items()]})
    imported(write(estate, {name: [config(name)] for name in intervals}), "--all")
    objects = estate.objects()
    for name, time in intervals.items():
        assert objects[f"Kustomization/flux-system/{name}"]["spec"]["retryInterval"] == time
    assert "patches" not in written(estate) and written(estate).count("retryInterval") == 1


def test_the_platform_has_the_real_source_path_and_gateway(estate):
    source = {"kind": "GitRepository", "name": "fleet"}
    rules = [{"backendRefs": [{"name": "web", "port": 80}]}]
    spec = {
        "parentRefs": [{"name": "public", "namespace": "net"}],
        "hostnames": ["a.b"],
        "rules": rules,
    }
    route = thing("gateway.networking.k8s.io/v1", "HTTPRoute", "web", spec=spec)
    imported(one_app(estate, route, release(), sourceRef=source), "app", "--dir", "my/estate")
    platform = yaml.safe_load(estate.files()["my/estate/platform.yaml"])
    assert platform["flux"] == {"sourceRef": source, "path": "my/estate"}
    assert platform["ingress"] == {"gateway": "net/public"}
    assert platform["environments"] == {"main": {"cluster": "main"}}


def test_an_estate_is_extended_and_its_projects_stay_as_they_are(estate):
    estate.platform(
        "environments: {dev: {cluster: lab}, live: {}} # ours\n"
        "tiers: {default: {podSecurity: restricted}}"
    )
    before = estate.project("other", "workloads: {web: {image: web}}").objects()
    imported(one_app(estate, workload()))
    after = estate.objects()
    assert after.items() >= before.items()
    assert [*objects_in(estate.root / "rendered/projects/dev")] == [
        "Namespace/other",
        "Deployment/other/web",
    ]
    assert "pod-security" not in str(after["Namespace/data"])
    assert b"# ours" in estate.files()["platform.yaml"]


def test_one_app_on_two_clusters_is_one_project(estate):
    write(estate, {f"clusters/{name}": [flux("app", name)] for name in ("east", "west")})
    write(estate, {"east": [claim(size="1Gi")], "west": [claim(size="9Gi")]})
    estate.ok("import", "app", "--entry=clusters/east", "--entry=clusters/west")
    assert spec_of(estate)["environments"] == {"west": {"claims": {"pg": {"size": "9Gi"}}}}


def test_all_names_what_it_cannot_import_and_goes_on(estate):
    one_app(estate, config(), beside=[flux("broken"), flux("late", after=["broken", "app"])])
    result = run(write(estate, {"late": [namespace(), config("late")]}), "--all")
    assert result.status == 1
    assert "flux-system/broken is not imported: its build fails" in result.out
    assert "Namespace/data: goes to another Project" in result.out
    assert spec_of(estate, "late")["dependsOn"] == ["flux-system/broken", "app"]
    assert "Imported 0 Kustomizations; 2 had a Project already" in run(estate, "--all").out


@pytest.mark.parametrize(
    ("arguments", "files", "cause"),
    [
        (["apq"], {}, "no Kustomization 'apq'"),
        (["app", "--all"], {}, "not both"),
        (["app"], {"projects/app/notes.txt": "mine"}, "has a Project or a folder 'app'"),
        (["app"], {"platform.yaml": "kind: ["}, "platform.yaml:"),
        (["app"], {"app/kustomization.yaml": "resources: [https://example.com/x.yaml]"}, "remote"),
        (
            ["app"],
            {f"{ENTRY}/twin.yaml": yaml.dump(flux("app", namespace="x"))},
            "several namespaces",
        ),
    ],
)
def test_a_refusal_writes_nothing(estate, arguments, files, cause):
    before = one_app(estate, config()).write(files).files()
    result = run(estate, *arguments)
    assert (result.status, result.out, estate.files()) == (2, "", before)
    assert cause in result.err


def test_it_overwrites_no_spec(estate):
    imported(one_app(estate, claim()))
    before = estate.edit(SPEC, "recoverable, className", "reconstructible, className").files()
    result = run(estate)
    assert (result.status, estate.files()) == (2, before)
    assert "Project 'app' already" in result.err
