"""A tier's defaults for workloads."""

import pytest

from tests.support.estates import pod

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
