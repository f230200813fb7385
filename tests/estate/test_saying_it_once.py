"""Placeholders in specs, and a tier's defaults."""

import jsonschema
import pytest
import yaml

from render.schema.shapes import schema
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
DEFAULTS = """
    environments: {dev: {namespaceSuffix: -dev}, live: {promoteFrom: dev}}
    tiers:
      default:
        defaults:
          workloads:
            user: 1000
            replicas: 2
            limits: {memory: 512Mi, cpu: 1}
            env: {VERSION: 1.10, KEY: {field: metadata.name}}
            pod: {nodeSelector: {disk: ssd}}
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
        yaml.safe_load(project("app", body)), schema("project")
    )  # as an editor does


@pytest.mark.parametrize(("switch", "warnings"), [("", 5), ("expandVars: false", 0)])
def test_free_text_keeps_its_braces_as_it_always_has(estate, switch, warnings):
    estate.platform(VARS).project("app", FREE_TEXT + switch)
    assert free_text(estate) == (
        {"URL": "https://{{ vars.domain }}", "N": "{{ vars.n }}"},
        ["{{ namespace }}-{{vars.on}}", "{{ .Values.x }} {{ $labels.y }}"],
        {"n": "{{ vars.n }}", "h": "{{ vars.hosts }}"},
    )
    assert estate.ok("build").err.count("is plain text in this field") == warnings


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


def test_defaults_go_under_each_workload_that_can_have_them(estate):
    body = """
        secrets: {s: {existing: true}}
        workloads:
          web:
            image: i
            limits: {memory: 1Gi}
            env: {KEY: {secret: s, key: k}}
            pod: {nodeSelector: {disk: null, zone: a}}
          nightly: {image: i, schedule: "@daily", user: 7}
        """
    objects = estate.platform(DEFAULTS).project("app", body).objects()
    web, nightly = pod(objects["Deployment/app-dev/web"]), pod(objects["CronJob/app-dev/nightly"])
    assert objects["Deployment/app-dev/web"]["spec"]["replicas"] == 2
    assert web["containers"][0]["resources"]["limits"] == {"memory": "1Gi", "cpu": "1"}
    assert web["containers"][0]["env"] == [
        {"name": "VERSION", "value": "1.10"},
        {"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}},
    ]
    assert (web["nodeSelector"], nightly["nodeSelector"]) == ({"zone": "a"}, {"disk": "ssd"})
    assert [each["securityContext"]["runAsUser"] for each in (web, nightly)] == [1000, 7]


def test_defaults_are_pinned_with_the_tier(estate):
    estate.platform(DEFAULTS).project("app", "workloads: {web: {image: i}}")
    estate.ok("promote", "app", "--to", "live")
    objects = estate.objects()
    assert pod(objects["Deployment/app/web"]) == pod(objects["Deployment/app-dev/web"])
    later = estate.edit("platform.yaml", "user: 1000", "user: 2000").objects()
    assert later["Deployment/app/web"] == objects["Deployment/app/web"]
    assert pod(later["Deployment/app-dev/web"])["securityContext"]["runAsUser"] == 2000
    assert "app in live differs from the specs in: platform.yaml" in estate.ok("status").out


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("user:", "usr:", "platform.yaml:9:9: unknown field 'usr'"),
        ("512Mi", "512MB", "platform.yaml:11:26: '512MB' is not a quantity"),
        ("nodeSelector", "nodeSelecter", "platform.yaml:13:15: unknown field 'nodeSelecter'"),
    ],
)
def test_a_fault_in_the_defaults_is_shown_there(estate, old, new, words):
    estate.platform(DEFAULTS.replace(old, new)).project("app", "workloads: {web: {image: i}}")
    assert words in estate.errors()
