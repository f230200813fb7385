"""A hand-written app goes through `audit --fix`, `import` and the steps that it prints."""

import pytest
import yaml

from tests.conformance.races.orders import record
from tests.support.estates import Estate
from tests.support.handover import follow_steps
from tests.support.trees import (
    ENTRY,
    claim,
    config,
    flux,
    namespace,
    pod,
    stateful_set,
    thing,
    workload,
)

TASK = pod("task") | {"spec": pod("task", "pg")["spec"] | {"restartPolicy": "Never"}}
REPOSITORY = {
    ENTRY: [flux("app", "apps/app")],
    "apps/app": [
        *(namespace(), claim(), config(), workload("web", app="web", mounts="pg"), stateful_set()),
        thing("batch/v1", "Job", "task", spec={"template": TASK}),
    ],
}
APP = {
    *("Namespace/data", "PersistentVolumeClaim/data/pg", "ConfigMap/data/settings"),
    *("Deployment/data/web", "StatefulSet/data/db", "Job/data/task"),
}


def tree(estate):
    files = estate.files().items()
    return {
        n: data.decode() for n, data in files if n.startswith(("rendered/", "clusters/", "apps/"))
    }


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    """As it was, and after each merge."""
    estate = Estate(tmp_path_factory.mktemp("import") / "repository")
    estate.write({f"{at}/objects.yaml": yaml.dump_all(some) for at, some in REPOSITORY.items()})
    estate.commit()
    found = [tree(estate)]
    for _ in follow_steps(estate, estate.ok("import", "app", "--entry", ENTRY).out):
        estate.commit()
        found.append(tree(estate))
    return found


@pytest.mark.parametrize("merge", [1, 2])
def test_each_merge_keeps_every_uid_in_each_order(cluster, trees, merge):
    played = record(cluster, trees[merge - 1], trees[merge])
    assert played.is_complete and played.existing >= APP
    assert {(frozenset(ending.lost), ending.errors) for ending in played.endings} == {
        (frozenset(), "")
    }


def test_without_the_first_merge_some_order_loses_the_app(cluster, trees):
    played = record(cluster, trees[0], trees[2])
    assert any(ending.lost >= APP for ending in played.endings)
