import json

import pytest

from tests.support.loading import repository, verdict
from tests.support.trees import claim, config, flux

SOUND = {"app/claim.yaml": claim(), "app/config.yaml": config()}


@pytest.mark.parametrize(
    "fault",
    [
        {"app/values.yaml": "replicas: 2"},
        {"app/claim.yaml": json.dumps(claim()) + "\n---\n\tbroken: [\n"},
        {"app/twin.yaml": config()},
        {"app/kustomization.yaml": "resources: [claim.yaml, gone.yaml, config.yaml]"},
    ],
)
def test_mending_a_build_prunes_what_it_applied_before_it_broke(fault):
    broken = repository(SOUND | fault)
    assert verdict(broken, broken).alarms == set()
    assert verdict(broken, repository(SOUND)).actions == {}
    assert verdict(broken, repository({"app/config.yaml": config()})).errors == {"data-loss pg"}


def test_the_children_of_a_broken_build_keep_running():
    base = repository({"app/x.yaml": flux("child"), "app/stray.yaml": "a: b"})
    base |= {"child/claim.yaml": claim(), "child/config.yaml": config()}
    assert verdict(base, base | {"child/claim.yaml": None}).errors == {"data-loss pg"}
