"""What a workload may ask for under its tier's Pod Security level."""

import pytest


@pytest.mark.parametrize(
    ("fields", "refused_at"),
    [
        ("user: image", "restricted"),
        ("sidecars: {s: {image: j, user: 0}}", "restricted"),
        ("mounts: {/m: {nfs: 'a:/'}}", "restricted"),
        ("container: {securityContext: {capabilities: {add: [CHOWN]}}}", "restricted"),
        ("container: {securityContext: {capabilities: {add: [NET_RAW]}}}", "baseline"),
        ("init: {s: {mounts: {/m: {hostPath: /}}}}", "baseline"),
        ("pod: {hostNetwork: true}", "baseline"),
    ],
)
def test_what_the_tiers_pod_security_level_would_refuse(estate, fields, refused_at):
    estate.project("app", f"workloads: {{w: {{image: i, {fields}}}}}")
    enough = {"restricted": "baseline", "baseline": "privileged"}[refused_at]
    errors = estate.platform(f"tiers: {{default: {{podSecurity: {refused_at}}}}}").errors()
    assert f"'podSecurity: {enough}'" in errors
    estate.platform(f"tiers: {{default: {{podSecurity: {enough}}}}}").ok("build")
