"""What a preview would install again, and whether it can be closed."""

import pytest

from tests.support.estates import preview

RELEASE = 'releases: {operator: {chart: "oci://example.com/operator", version: 1.0.0}}\n'
WARNING = "each preview installs the release 'operator' again"


@pytest.mark.parametrize(("says", "count"), [("", 1), ("shared: false", 0), ("shared: true", 0)])
def test_a_release_that_does_not_say_whether_it_is_shared(estate, says, count):
    estate.project("operator", RELEASE + says).project("shop", "dependsOn: [operator]")
    assert WARNING not in estate.ok("build").err
    estate.write(preview("pr-1", "projects: [shop]") | preview("pr-2", "projects: [shop]"))
    assert estate.ok("build").err.count(WARNING) == count


@pytest.mark.parametrize("replicas", ["2", "{min: 1, max: 3}"])
def test_closing_one_with_a_stateful_set_passes(estate, replicas):
    durability = "recoverable" if replicas == "2" else "reconstructible"
    body = f"""
        workloads:
          redis:
            kind: StatefulSet
            image: example.com/redis:7
            replicas: {replicas}
            claimTemplates: {{data: {{size: 1Gi, durability: {durability}}}}}
            mounts: {{/data: {{claim: data}}}}
        """
    estate.project("redis", body).write(preview("pr-1", "projects: [redis]")).ok("build")
    estate.commit()
    (estate.root / "environments/pr-1.yaml").unlink()
    assert {found["severity"] for found in estate.merge()["findings"]} == {"note"}
