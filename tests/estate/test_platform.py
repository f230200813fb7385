"""The Platform: what all Projects share."""

import re

import pytest


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("environments: {a: {promoteFrom: b}}", "unknown-reference"),
        ("environments: {a: {promoteFrom: b}, b: {promoteFrom: a}}", "cycle"),
        ("environments: {a: {approval: manual}}", "conflict"),
        ("environments: {../a: {}}", "bad-name"),
        ("durability: {recoverable: {keep: 0}}", "bad-value"),
        ("durability: {recoverable: {schedule: nightly}}", "bad-schedule"),
        ("durability: {recoverable: {repository: 'rest:https://u:p@h/'}}", "plaintext-secret"),
        ("ingress: {className: a, gateway: b/c}", "conflict"),
        ("flux: {path: ../up}", "outside-estate"),
        ("flux: {interval: 10}", "bad-value"),
        ("tiers: {unused: {templates: [gone.j2]}}", "missing-file"),
    ],
)
def test_a_mistake_in_the_platform(estate, line, code):
    errors = estate.project("app").platform(line).errors()
    assert re.match(rf"platform.yaml:3:\d+: .* \[{code}\]\n  fix: ", errors), errors
