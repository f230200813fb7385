"""Check a workload."""

import pytest

BARE = "workloads: {web: {defaults: false, image: example/web, %s}}\n"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (BARE % "user: 1000", "refuses a Pod without render's restrictions"),
        ("releases: {db: {chart: 'oci://example.com/db'}}", "has no version"),
        ("releases: {db: {version: 1, chartRef: {kind: OCIRepository, name: db}}}", "already says"),
        (
            "secrets: {key: {existing: true}}\n"
            "workloads: {web: {image: web, namespace: other, envFrom: [{secret: key}]}}",
            "another namespace",
        ),
    ],
)
def test_what_could_not_run_is_refused(estate, body, cause):
    estate.platform("tiers: {default: {podSecurity: restricted}}")
    assert cause in estate.project("app", body).errors()
