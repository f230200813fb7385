"""A variable that uses `$(NAME)` comes after it."""

import pytest

from tests.support.estates import pod

LATE = '{ADDRESS: "postgres://app:$(PASSWORD)@db", PASSWORD: x}'
OVERRIDE = (
    "environments: {default: {workloads: {web: "
    '{env: {PASSWORD: x, ADDRESS: "postgres://app:$(PASSWORD)@db"}}}}}'
)


def web(fields):
    return f"workloads: {{web: {{image: i, {fields}}}}}\n"


def names(container):
    return [variable["name"] for variable in container["env"]]


def order(estate, body, section="containers"):
    return names(pod(estate.project("app", body).objects()["Deployment/app/web"])[section][0])


@pytest.mark.parametrize(
    "body",
    [
        web(f"env: {LATE}"),
        web("env: {ADDRESS: plain}") + OVERRIDE,
        web("defaults: false, env: {ADDRESS: plain}") + OVERRIDE,
        web('env: {ADDRESS: "$(PASSWORD)"}, container: {env: [{name: PASSWORD, value: x}]}'),
        web('env: {ADDRESS: "$(PASSWORD)"}')
        + "patches: [{target: Deployment/web, merge: {spec: {template: {spec: "
        "{containers: [{name: web, env: [{name: PASSWORD, value: x}]}]}}}}}]",
    ],
    ids=["as written", "override", "override without defaults", "container", "patch"],
)
def test_whatever_was_merged(estate, body):
    assert order(estate, body) == ["PASSWORD", "ADDRESS"]


def test_a_tiers_variable_can_use_the_workloads(estate):
    estate.platform('tiers: {default: {defaults: {workloads: {env: {SITE: "$(NAME).example"}}}}}')
    assert order(estate, web("env: {NAME: a}")) == ["NAME", "SITE"]


def test_an_init_container_and_a_dump_get_the_order_too(estate):
    body = web(f"env: {LATE}, init: {{migrate: {{}}}}")
    body += "claims: {d: {size: 1Gi, durability: recoverable, dump: {workload: web, command: [x]}}}"
    assert order(estate, body, "initContainers") == ["PASSWORD", "ADDRESS"]
    backup = pod(estate.objects()["CronJob/app/d-backup"])
    [dump] = (c for c in backup["initContainers"] if c["image"] == "i")
    assert names(dump)[:2] == ["PASSWORD", "ADDRESS"]


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ('{A: "$(C)", B: b, C: "$(D)$(D)", D: d, E: "$(A)"}', "DCABE"),
        ('{A: a, B: "$(A)", C: "$(ELSEWHERE)"}', "ABC"),
        ('{A: "$$(B) $B ${B}", B: b}', "AB"),
        ('{A: "$(A):$(B)", B: "$(A)"}', "AB"),
    ],
    ids=["chain", "right already", "no reference", "circle"],
)
def test_nothing_else_moves(estate, env, expected):
    assert "".join(order(estate, web(f"env: {env}"))) == expected


def test_without_defaults_the_order_is_that_of_the_live_pods(estate):
    assert order(estate, web(f"defaults: false, env: {LATE}")) == ["ADDRESS", "PASSWORD"]
