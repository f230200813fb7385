import pytest

from tests.support.loading import bootstrap, judge, repository, verdict
from tests.support.trees import (
    ENTRY,
    app,
    claim,
    config,
    database,
    definition,
    flux,
    namespace,
    release,
    secret,
    workload,
)


def test_a_resource_cannot_come_before_the_kustomization_that_defines_it():
    base = {ENTRY: [flux("a"), flux("b", after=["a"])], "a": [], "b": []}
    assert judge(base, base | {"a": [database()], "b": [definition()]}).errors == {
        "apply-rejected main"
    }
    assert judge(base, base | {"a": [definition()], "b": [database()]}).alarms == set()


def test_a_broken_build_blocks_unless_it_was_broken_in_the_same_way():
    def broken(file, blank_lines=0):
        return repository({f"app/{file}": "\n" * blank_lines + "a: b"})

    assert verdict(repository({"app/a.yaml": ""}), broken("a.yaml")).errors == {"build-fails app"}
    assert verdict(broken("a.yaml"), broken("a.yaml", blank_lines=6)).alarms == set()
    assert verdict(broken("a.yaml"), broken("b.yaml")).errors == {"build-fails app"}


def test_an_encrypted_secret_needs_decryption():
    encrypted, sops = secret(sops={"mac": "ENC[x]"}), {"decryption": {"provider": "sops"}}
    assert judge(app(), app(encrypted)).errors == {"build-fails app"}
    assert judge(app(**sops), app(encrypted, **sops)).alarms == set()
    assert judge(app(encrypted, claim()), app(encrypted)).errors == {"data-loss pg"}


def test_a_refusal_names_the_kustomizations_that_wait():
    base = {ENTRY: [flux("a"), flux("b", after=["a"])], "a": [workload()], "b": []}
    result = judge(base, base | {"a": [workload(app="other")]})
    assert "Kustomization/flux-system/b" in result.finding("apply-rejected", "db").message


@pytest.mark.parametrize(
    ("east", "west", "warns"),
    [
        ([namespace("home")], [], True),
        ([namespace("home")], [namespace("home")], False),
        ([namespace("home")], [config("old", namespace="home")], False),
        (
            [namespace("home")],
            [release(targetNamespace="home", install={"createNamespace": True})],
            False,
        ),
        ([], [], False),
    ],
)
def test_a_namespace_that_only_another_cluster_has_is_a_warning(east, west, warns):
    def fleet(*shared):
        return {
            "clusters/east/all.yaml": [*bootstrap("clusters/east"), flux("shared"), *east],
            "clusters/west/all.yaml": [*bootstrap("clusters/west"), flux("shared"), *west],
            "shared/all.yaml": [config("one"), *shared],
        }

    findings = verdict(fleet(), fleet(config(namespace="home"))).verdict.findings
    alarms = [(found.cluster, found.code, found.severity) for found in findings]
    assert alarms == ([("west", "apply-rejected", "warning")] if warns else [])
