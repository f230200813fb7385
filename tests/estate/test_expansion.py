"""Placeholders in specs."""

import json

import jsonschema
import pytest
import yaml

from render.estate.bundle import Bundle
from render.schema.sources import schema_text
from tests.support.estates import pod, project

VARS = """
    environments:
      live:
        vars: {domain: example.com, n: 3, tag: 1.10, on: true, hosts: [a.b, c.d], db: {size: 2Gi},
               braces: "{{ x }}"}
    """
FREE_TEXT = """
    configs: {c: {values: {URL: "https://{{ vars.domain }}", N: "{{ vars.n }}"}}}
    workloads:
      web: {image: i, args: ["{{ namespace }}-{{vars.on}}", "{{ .Values.x }} {{ $labels.y }}"]}
    releases:
      r: {chart: "oci://h/c", version: 1.0.0, values: {n: "{{ vars.n }}", h: "{{ vars.hosts }}"}}
    """


def free_text(estate):
    objects = estate.objects()
    [config] = (body["data"] for body in objects.values() if body["kind"] == "ConfigMap")
    [container] = pod(objects["Deployment/app/web"])["containers"]
    return config, container["args"], objects["HelmRelease/app/r"]["spec"]["values"]


def test_fields_that_never_held_braces_always_take_vars(estate):
    body = """
        claims: {d: {size: "{{ vars.db.size }}", durability: reconstructible}}
        workloads:
          web: {image: "i:{{ vars.tag }}", replicas: "{{ vars.n }}", ports: {http: 80}}
        routes:
          one: {host: "{{ project.name }}.{{ cluster }}.{{ vars.domain }}", to: web}
          many: {host: "{{ vars.hosts }}", to: web}
        """
    objects = estate.platform(VARS).project("app", body).objects()
    web = objects["Deployment/app/web"]
    assert (pod(web)["containers"][0]["image"], web["spec"]["replicas"]) == ("i:1.10", 3)
    assert (
        objects["PersistentVolumeClaim/app/d"]["spec"]["resources"]["requests"]["storage"] == "2Gi"
    )
    rules = [
        *objects["Ingress/app/one"]["spec"]["rules"],
        *objects["Ingress/app/many"]["spec"]["rules"],
    ]
    assert [rule["host"] for rule in rules] == ["app.main.example.com", "a.b", "c.d"]
    jsonschema.validate(
        yaml.safe_load(project("app", body)), json.loads(schema_text("project"))
    )  # as an editor does


@pytest.mark.parametrize(
    ("switch", "argument", "warnings"),
    [("", "app-true", 4), ("expandVars: false", "{{ namespace }}-{{vars.on}}", 0)],
)
def test_other_programs_text_keeps_its_braces(estate, switch, argument, warnings):
    estate.platform(VARS).project("app", FREE_TEXT + switch)
    assert free_text(estate) == (
        {"URL": "https://{{ vars.domain }}", "N": "{{ vars.n }}"},
        [argument, "{{ .Values.x }} {{ $labels.y }}"],
        {"n": "{{ vars.n }}", "h": "{{ vars.hosts }}"},
    )
    assert estate.ok("build").err.count("is plain text in this field") == warnings


def test_every_field_of_a_workload_a_route_and_a_secret_takes_them(estate):
    body = """
        secrets:
          pay: {external: {store: vault, key: "shop/{{ environment }}/pay"}}
          copied: {copy: {from: "{{ environment }}-keys/token"}}
        workloads:
          web:
            image: i
            args: "{{ vars.hosts }}"
            user: "{{ vars.n }}"
            readOnlyRoot: "{{ vars.on }}"
            ports: {http: "{{ vars.n }}"}
            env: {DB: "db.{{ namespace }}.svc", N: "{{ vars.n }}"}
            mounts: {"/srv/{{ cluster }}": {existingClaim: "files-{{ environment }}"}}
            serviceAccount: {name: "{{ project.name }}-{{ environment }}"}
            pod: {nodeSelector: {generation: "{{ vars.n }}"}}
            annotations: {legend: "{{ namespace }}"}
        routes: {web: {host: a.example, path: "/{{ environment }}", to: web}}
        """
    objects = estate.platform(VARS).project("app", body).objects()
    web = objects["Deployment/app/web"]
    assert web["metadata"]["annotations"] == {"legend": "{{ namespace }}"}
    assert str(objects).count("{{") == 2  # that annotation, on the Deployment and on its Pods
    [container] = pod(web)["containers"]
    assert (container["args"], container["ports"][0]["containerPort"]) == (["a.b", "c.d"], 3)
    assert [variable["value"] for variable in container["env"]] == ["db.app.svc", "3"]
    assert container["volumeMounts"] == [{"name": "claim-files-live", "mountPath": "/srv/main"}]
    assert pod(web)["nodeSelector"] == {"generation": "3"}
    assert pod(web)["serviceAccountName"] == "app-live"
    assert objects["Ingress/app/web"]["spec"]["rules"][0]["http"]["paths"][0]["path"] == "/live"
    assert objects["ExternalSecret/app/pay"]["spec"]["dataFrom"] == [
        {"extract": {"key": "shop/live/pay"}}
    ]


def with_argument(text):
    return f'workloads: {{web: {{image: i, args: ["{text}"]}}}}\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{{ vars.domian }}", "did you mean 'domain'?"),
        ("{{ enviroment }}", "did you mean {{ environment }}?"),
        ("{{ Namespace }}", "did you mean {{ namespace }}?"),
        ("{{ namespace | upper }}", "did you mean {{ namespace }}?"),
        ("{{ var.domain }}", "did you mean {{ vars.NAME }}?"),
        ("{{ project.nmae }}", "did you mean {{ project.name }}?"),
        ("{{ projects.app.namspace }}", "did you mean {{ projects.NAME.namespace }}?"),
        ("{{ project.owner }}", "give the Project an owner"),
    ],
)
def test_a_misspelt_one_is_refused_unless_braces_are_kept(estate, text, words):
    said = estate.platform(VARS).project("app", with_argument(text)).errors()
    assert said.startswith("projects/app/project.yaml:4:36: ") and words in said
    objects = estate.project("app", with_argument(text) + "expandVars: false").objects()
    assert pod(objects["Deployment/app/web"])["containers"][0]["args"] == [text]


def test_other_programs_braces_pass_through_our_fields(estate):
    text = "{{ .Namespace }} {{ title }} {{ name }} {{ env }} {{ cluster_name }} {{ end }} {{var}}"
    objects = estate.project("app", with_argument(text)).objects()
    assert pod(objects["Deployment/app/web"])["containers"][0]["args"] == [text]
    assert "warning" not in estate.ok("build").err


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ('user: "{{ vars.domain }}"', "'example.com' is not a valid user"),
        ('paused: "{{ vars.n }}"', "must be true or false"),
        ('env: "{{ vars.db }}"', "must be a mapping"),
        ('paused: "{{ vars.on }}", usr: 1', "unknown field 'usr'"),
        ('mounts: {/live: {scratch: 1Gi}, "/{{ environment }}": {scratch: 2Gi}}', "two keys"),
    ],
)
def test_what_a_placeholder_gives_is_held_to_the_schema(estate, fields, words):
    said = (
        estate.platform(VARS).project("app", f"workloads: {{w: {{image: i, {fields}}}}}").errors()
    )
    assert words in said and said.count("fix:") == 1


def test_expand_vars_reaches_all_text_and_leaves_other_tools_braces(estate):
    estate.platform(VARS).project("app", FREE_TEXT + "expandVars: true")
    assert free_text(estate) == (
        {"URL": "https://example.com", "N": "3"},
        ["app-true", "{{ .Values.x }} {{ $labels.y }}"],
        {"n": 3, "h": ["a.b", "c.d"]},
    )


@pytest.mark.parametrize(
    ("host", "words"),
    [
        ("{{ vars.domian }}", "did you mean 'domain'?"),
        ("{{ vars.absent }}", "vars.absent is undefined in 'live' on 'main'"),
        ("{{ vars.domain | upper }}", "not a Jinja2 template"),
        ("{{ var.domain }}", "leaves braces"),
        ("{{ vars.braces }}", "leaves braces"),
        ("a.{{ vars.hosts }}", "cannot be part of a text"),
        ("{{ vars.db.size }}", "write a host name in lower case"),
    ],
)
def test_a_faulty_placeholder_is_the_one_error(estate, host, words):
    route = "workloads: {w: {image: i, ports: {p: 80}}}\n"
    route += f'routes: {{r: {{host: "{host}", to: w}}}}'
    said = estate.platform(VARS).project("app", route).project("b", "dependsOn: [app]").errors()
    assert said.startswith("projects/app/project.yaml:5:20: ") and words in said
    assert said.count("fix:") == 1


def test_a_pin_from_before_they_were_replaced_keeps_its_text_until_a_promotion(estate, monkeypatch):
    def arguments():
        return pod(estate.objects()["Deployment/app/web"])["containers"][0]["args"]

    estate.platform("environments: {dev: {namespaceSuffix: -dev}, live: {promoteFrom: dev}}")
    estate.project("app", with_argument("{{ environment }}"))
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Bundle, "has_placeholder_in_own_text", False)
        estate.ok("promote", "app", "--to", "live")
    assert arguments() == ["{{ environment }}"]
    estate.ok("promote", "app", "--to", "live")
    assert arguments() == ["live"]
