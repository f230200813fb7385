import hashlib

import pytest

from render.flux.applier import Removal
from render.flux.helm_release import RESOURCE_POLICY, HelmRelease, Remediation


def release(name="app", **spec):
    return HelmRelease.parse({"metadata": {"name": name, "namespace": "home"}, "spec": spec})


@pytest.mark.parametrize(
    ("spec", "target"),
    [
        ({}, ("app", "home", "home")),
        ({"targetNamespace": "home"}, ("home-app", "home", "home")),
        ({"targetNamespace": "web", "releaseName": "site"}, ("site", "web", "home")),
        ({"storageNamespace": "helm"}, ("app", "home", "helm")),
    ],
)
def test_the_target_follows_the_controllers_defaults(spec, target):
    assert release(**spec).target == target


def test_a_name_over_53_characters_ends_in_a_hash():
    name = "n" * 54
    assert release(name[:53]).target.name == name[:53]
    digest = hashlib.sha256(name.encode()).hexdigest()
    assert release(name).target.name == f"{name[:40]}-{digest[:12]}"


@pytest.mark.parametrize(
    ("upgrade", "expected"),
    [
        ({}, Remediation.NONE),
        ({"remediation": {"strategy": "uninstall"}}, Remediation.NONE),
        ({"remediation": {"retries": 3}}, Remediation.ROLLBACK),
        ({"remediation": {"remediateLastFailure": True}}, Remediation.ROLLBACK),
        ({"remediation": {"retries": -1, "strategy": "uninstall"}}, Remediation.UNINSTALL),
        ({"remediation": {"retries": 3}, "strategy": {"name": "RetryOnFailure"}}, Remediation.NONE),
    ],
)
def test_an_upgrade_is_remediated_only_if_it_retries_or_asks_for_it(upgrade, expected):
    assert release(upgrade=upgrade).upgrade.remediation is expected


def test_a_source_is_in_the_releases_namespace_unless_it_names_another():
    by_reference = release(chartRef={"kind": "OCIRepository", "name": "c"})
    source = {"kind": "HelmRepository", "name": "r", "namespace": "flux-system"}
    by_template = release(chart={"spec": {"chart": "c", "sourceRef": source}})
    assert str(by_reference.source) == "OCIRepository/home/c"
    assert str(by_template.source) == "HelmRepository/flux-system/r"
    assert by_template.chart.version == "*"


def test_fields_of_the_wrong_type_count_as_absent():
    odd = release(valuesFrom="x", values=[1], install=3, postRenderers=[None])
    assert vars(odd) | {"fields": {}} == vars(release())


@pytest.mark.parametrize(
    ("policy", "by_upgrade", "by_uninstall"),
    [(None, True, True), ("keep", False, False), ("Keep", True, False)],
)
def test_an_upgrade_reads_the_policy_more_strictly(policy, by_upgrade, by_uninstall):
    marks = {"kustomize.toolkit.fluxcd.io/prune": "disabled"}
    body = {"metadata": {"annotations": marks | ({RESOURCE_POLICY: policy} if policy else {})}}
    assert release().deletes(body, Removal.DROPPED) is by_upgrade
    assert release().deletes(body, Removal.APPLIER_DELETED) is by_uninstall
    assert not release(suspend=True).deletes(body, Removal.APPLIER_DELETED)


def test_the_values_file_of_the_betas_comes_before_the_others():
    chart = {"spec": {"valuesFile": "a.yaml", "valuesFiles": ["b.yaml"]}}
    assert release(chart=chart).chart.values_files == ("a.yaml", "b.yaml")


def test_a_chart_reference_replaces_the_chart():
    both = release(chartRef={"kind": "OCIRepository", "name": "c"}, chart={"spec": {"chart": "d"}})
    assert (both.chart, both.source.name) == (None, "c")


def test_what_is_not_written_is_not_set():
    plain = release(chart={"spec": {"chart": "c"}})
    assert (plain.chart.values_files, plain.orphans_dependants) == ((), False)
    assert (plain.install.takes_ownership, plain.install.crds) == (True, "Create")
    assert (plain.post_renders_hooks, release().chart.chart) == (True, "")
