import hashlib
import json
import socket
import sys

import pytest

from render import limits
from render.files.programs import ProgramError
from render.predict.build.helm import template
from render.predict.build.helm.post_render import PostRender
from render.predict.build.helm.rendering import RenderingJob, render_release
from render.predict.build.helm.repeated import GENERATED
from render.predict.build.helm.template import HelmRun
from render.predict.build.kustomize.documents import as_json
from render.predict.errors import BuildError, OpaqueError
from tests.support.charts import archive, chart, chart_files, helm_release
from tests.support.commands import program

CRD = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s}}"


@pytest.fixture(autouse=True)
def _needs_helm():
    program("helm")


def config(data="", name="app", metadata="", kind="ConfigMap"):
    return f"apiVersion: v1\nkind: {kind}\nmetadata:\n  name: {name}\n  {metadata}\ndata:\n  {data}"


def rendered(files, values=None, spec=None, more="", secrets=(), **options):
    files = files if isinstance(files, dict) else {"templates/a.yaml": files}
    release = helm_release(**spec or {})
    name, namespace, _ = release.target
    options["validates_schema"] = release.install.validates_schema
    run = HelmRun(chart(files, more=more), as_json(values or {}), name, namespace, **options)
    return render_release(RenderingJob(run, PostRender.of(release), frozenset(secrets)))


def data(rendering):
    [body] = rendering.manifest.values()
    return body["data"]


def names(objects):
    return sorted(map(str, objects))


def test_a_template_sees_the_release_the_values_and_the_capabilities():
    seen = "{{ .Release.Name }} {{ .Release.Namespace }} {{ .Release.IsUpgrade }} {{ .Values.a }}"
    has = '{{ .Capabilities.APIVersions.Has "example.com/v1/Queue" }}'
    found = rendered(
        config(f"seen: {seen} {has}"),
        {"a": "yes"},
        {"targetNamespace": "web"},
        more="kubeVersion: <1.10",
        is_upgrade=True,
        api_versions=frozenset({"example.com/v1/Queue"}),
    )
    assert data(found) == {"seen": "web-app web true yes true"}


def test_hooks_and_the_crds_folders_are_no_part_of_the_manifest():
    found = rendered(
        {
            "templates/a.yaml": config(),
            "templates/b.yaml": config(name="b", metadata="namespace: other"),
            "templates/hook.yaml": config(name="h", metadata="annotations: {helm.sh/hook: test}"),
            "templates/crds/c.yaml": CRD % "templated",
            "crds/c.yaml": f"{CRD % 'one'}\n---\n{CRD % 'two'}\n---\n{config(name='dropped')}",
            "charts/sub.tgz": archive(chart_files({"crds/c.yaml": CRD % "sub"}, "sub")),
        }
    )
    assert names(found.manifest) == [
        "ConfigMap/home/app",
        "ConfigMap/other/b",
        "CustomResourceDefinition/templated",
    ]
    assert names(found.hooks) == ["ConfigMap/home/h"]
    assert sorted(name.name for name in found.crds) == ["one", "sub", "two"]
    assert names(found.without_namespace) == ["ConfigMap/home/app", "ConfigMap/home/h"]


@pytest.mark.parametrize(("strategy", "hook_name"), [("combined", "second"), ("nohooks", "h")])
def test_post_renderers_run_in_order_and_common_metadata_last(strategy, hook_name):
    program("kustomize")

    def renaming(old, new):
        patch = json.dumps([{"op": "replace", "path": "/metadata/name", "value": new}])
        return {"kustomize": {"patches": [{"patch": patch, "target": {"name": old}}]}}

    hook = config(name="h", metadata="annotations: {helm.sh/hook: pre-install}")
    spec = {
        "postRenderers": [renaming("h", "first"), renaming("first", "second"), renaming("a", "b")],
        "postRenderStrategy": strategy,
        "commonMetadata": {"labels": {"team": "x"}},
    }
    found = rendered(f"{config(name='a')}\n---\n{hook}", spec=spec)
    assert [body["metadata"] for body in found.manifest.values()] == [
        {"name": "b", "namespace": "home", "labels": {"team": "x"}}
    ]
    assert [name.name for name in found.hooks] == [hook_name]


def test_a_hook_needs_no_name_and_a_repeated_key_fails():
    hook = "kind: Job\nmetadata:\n  generateName: a-\n  annotations: {helm.sh/hook: pre-install}"
    assert names(rendered(f"{hook}\n---\n{config()}").manifest) == ["ConfigMap/home/app"]
    with pytest.raises(BuildError, match="writes the key 'a' twice"):
        rendered(config("a: x\n  a: y"))


def test_what_is_random_is_the_same_in_every_run():
    secret = config("a: {{ randAlphaNum 16 }}\n  b: fixed", kind="Secret")
    text = f"{secret}\n---\n{config(name='job-{{ randAlpha 8 | lower }}')}"
    first, second, upgraded = rendered(text), rendered(text), rendered(text, {"a": 1})
    assert first == second
    assert names(first.generated) == ["Secret/home/app"]
    assert names(first.manifest.keys() & upgraded.manifest.keys()) == ["Secret/home/app"]


def test_what_tells_the_time_is_the_same_in_every_run():
    text = config('a: y{{ date "2006" now }}\n  b: {{ "now" }} and now')
    assert data(rendered(text)) == {"a": GENERATED, "b": "now and now"}


def test_a_chart_that_wants_its_old_password_on_upgrade_is_rendered_as_an_install():
    check = '{{ if and .Release.IsUpgrade (not (lookup "v1" "Secret" "" "")) }}{{ fail "x" }}'
    assert data(rendered(check + "{{ end }}\n" + config("a: b"), is_upgrade=True)) == {"a": "b"}


def test_whatever_a_chart_makes_from_a_secret_is_secret():
    text = config(
        "hash: {{ sha256sum .Values.url }}\n  loud: {{ upper .Values.url }}\n"
        "  pin: x{{ mul .Values.pin 2 }}\n  open: {{ upper .Values.user }}"
    )
    values = {"url": "db://hunter2", "pin": 4711, "user": "alice"}
    found = rendered(text, values, secrets={"hunter2", "4711"})
    made = {hashlib.sha256(b"db://hunter2").hexdigest(), "DB://HUNTER2", "x9422"}
    assert found.secrecy.substituted == made | {"4711"}


def test_a_failure_is_quoted_only_if_it_does_not_depend_on_a_secret():
    values, secrets = {"password": "hunter2"}, {"hunter2"}
    with pytest.raises(BuildError, match="size is required"):
        rendered('{{ fail "size is required" }}', values, secrets=secrets)
    with pytest.raises(BuildError, match=r"at app/templates/a\.yaml:1, with a message") as raised:
        rendered("{{ fail (upper .Values.password) }}", values, secrets=secrets)
    assert "HUNTER2" not in raised.value.cause


def test_version_labels_stay_only_where_a_change_of_them_is_refused():
    text = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: a, labels: &all {app: a, helm.sh/chart: a-1, app.kubernetes.io/version: '1'}}
spec:
  selector: {matchLabels: {helm.sh/chart: a-1}}
  template: {metadata: {labels: *all}}
"""
    [body] = rendered(text).manifest.values()
    assert body["metadata"]["labels"] == {"app": "a"}
    assert body["spec"]["template"]["metadata"]["labels"] == {"app": "a", "helm.sh/chart": "a-1"}


def test_a_schema_is_checked_unless_the_release_says_not_to():
    files = {"values.schema.json": '{"required": ["size"]}', "templates/a.yaml": config("a: b")}
    with pytest.raises(BuildError, match="size"):
        rendered(files)
    assert data(rendered(files, spec={"install": {"disableSchemaValidation": True}})) == {"a": "b"}


@pytest.mark.parametrize("keyword", ["$ref", "$dynamicRef", "$schema"])
def test_a_schema_cannot_make_helm_reach_the_network(keyword, monkeypatch):
    monkeypatch.setattr(limits, "HELM_SECONDS", 10)
    with socket.create_server(("127.0.0.1", 0)) as server:
        schema = json.dumps({keyword: f"http://127.0.0.1:{server.getsockname()[1]}/s.json"})
        sub = archive(chart_files({"values.schema.json": schema}, "sub"))
        files = {"values.schema.json": schema, "charts/sub.tgz": sub}
        assert data(rendered(files | {"templates/a.yaml": config("a: b")})) == {"a": "b"}
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_template_has_a_cap_on_time(monkeypatch):
    monkeypatch.setattr(limits, "HELM_SECONDS", 0.2)
    with pytest.raises(ProgramError, match="did not finish"):
        rendered("{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps another process")
def test_a_template_has_a_cap_on_memory(monkeypatch):
    monkeypatch.setattr(limits, "HELM_MEMORY_BYTES", 300 * limits.MIB)
    with pytest.raises(ProgramError, match="runs out of memory"):
        rendered('{{ $_ := repeat 400000000 "x" }}')


def test_a_function_that_is_not_defined_is_a_failure_only_with_the_helm_that_flux_has(monkeypatch):
    monkeypatch.setattr(template, "program_version", lambda _: "v4.2.0+g1")
    with pytest.raises(BuildError, match="not defined"):
        rendered("{{ newFunction }}")
    monkeypatch.setattr(template, "program_version", lambda _: "v3.19.0+g1")
    with pytest.raises(OpaqueError, match="Flux has Helm 4"):
        rendered("{{ newFunction }}")


def test_without_helm_nothing_is_known(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(OpaqueError, match="helm is not on PATH"):
        rendered(config())
