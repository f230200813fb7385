"""HelmReleases, each with the source of its chart."""

import pytest

RETRY = {"strategy": {"name": "RetryOnFailure"}}
RELEASE = "releases: {r: {chart: 'oci://r/c', version: 1, %s}}\n"
UNINSTALLS = [
    "install: {remediation: {retries: 3}}",
    "install: {remediation: {retries: -1}}",
    "install: {remediation: {remediateLastFailure: true}}",
    "upgrade: {remediation: {retries: 1, strategy: uninstall}}",
]


def spec_of(estate, fields, more=""):
    return estate.project("app", RELEASE % fields + more).objects()["HelmRelease/app/r"]["spec"]


def test_a_release_is_retried_and_never_remediated(estate):
    spec = spec_of(estate, "spec: {timeout: 10m, install: {crds: Skip}}")
    assert (spec["install"], spec["upgrade"]) == (RETRY | {"crds": "Skip"}, RETRY)
    assert spec["timeout"] == "10m"


def test_a_rollback_that_is_asked_for_is_not_switched_off_by_the_retry(estate):
    spec = spec_of(estate, "spec: {upgrade: {remediation: {retries: 2}}}")
    assert (spec["install"], spec["upgrade"]) == (RETRY, {"remediation": {"retries": 2}})


@pytest.mark.parametrize("remediation", UNINSTALLS)
def test_only_a_reconstructible_release_may_uninstall_after_a_failure(estate, remediation):
    errors = estate.project("app", RELEASE % f"spec: {{{remediation}}}").errors()
    assert "would uninstall the release" in errors
    assert "[marker-against-rule]" in errors
    spec = spec_of(estate, f"durability: reconstructible, spec: {{{remediation}}}")
    assert "strategy" not in spec[remediation.partition(":")[0]]


@pytest.mark.parametrize("remediation", UNINSTALLS)
def test_a_patch_that_asks_for_it_is_the_same_one_error(estate, remediation):
    in_spec = estate.project("app", RELEASE % f"spec: {{{remediation}}}").errors()
    patch = f"patches: [{{target: HelmRelease/r, merge: {{spec: {{{remediation}}}}}}}]"
    in_patch = estate.project("app", RELEASE % "" + patch).errors()
    assert in_patch.startswith("projects/app/project.yaml:5:20: ")
    assert in_patch.partition(" ")[2] == in_spec.partition(" ")[2]
    assert spec_of(estate, "durability: reconstructible", patch)


def test_it_is_refused_from_a_patch_file_and_from_a_stage_that_has_no_pin_yet(estate):
    patch = f"{{target: HelmRelease/r, merge: {{spec: {{{UNINSTALLS[0]}}}}}}}"
    estate.platform("environments: {dev: {}, live: {cluster: far, promoteFrom: dev}}")
    estate.project("app", RELEASE % "" + f"environments: {{live: {{patches: [{patch}]}}}}")
    assert estate.errors().count("would uninstall the release") == 1
    estate.project("app", RELEASE % "" + "patches: [retry.yaml]")
    said = estate.write({"projects/app/retry.yaml": patch}).errors()
    assert said.startswith("projects/app/retry.yaml:1:1: a failed install would uninstall")
