"""Where helm-controller differs from those that apply with ssa, by what each difference decides."""

import json

import pytest

from tests.support import releases
from tests.support.commands import program
from tests.support.live import FakeKubectl, bootstrapped, installed
from tests.support.live_cases import (
    HOME,
    PG,
    RELEASE,
    Case,
    keep_written_by,
    on_cluster,
    released,
    with_chart,
)
from tests.support.loading import judge, verdict
from tests.support.releases import KEEP, installing, judge_releases
from tests.support.scenarios import holds
from tests.support.trees import app, claim, definition, release, thing

CLOSED = app(HOME, release())
"""Its chart is not at hand, so only the cluster shows what the release has."""


@pytest.fixture
def uninstall(tmp_path, monkeypatch):
    """Remove the release from a base, with `--live`."""
    kubectl = FakeKubectl(tmp_path / "bin", monkeypatch)

    def run(cluster, base, head):
        kubectl.serve(cluster)
        return Case({}, base, head, [], []).diff(tmp_path, "--live", "prod")

    return run


def test_an_older_release_has_no_inventory(uninstall):
    cluster = installed(on_cluster(CLOSED), RELEASE, [claim()])
    del cluster[RELEASE]["status"]["inventory"]
    assert holds(f"lost {PG}", uninstall(cluster, bootstrapped(CLOSED), bootstrapped(app(HOME))))


def test_an_uninstall_does_not_see_a_keep_that_was_annotated_by_hand(uninstall):
    cluster = installed(on_cluster(CLOSED), RELEASE, [claim(notes=KEEP)])
    keep_written_by("kubectl-annotate", cluster)
    assert holds(f"lost {PG}", uninstall(cluster, bootstrapped(CLOSED), bootstrapped(app(HOME))))


@pytest.mark.parametrize(("notes", "fate"), [(None, "certain"), (KEEP, "orphaned")])
def test_helm_goes_by_names_and_not_by_labels(uninstall, notes, fate):
    program("helm")
    cluster = released(claim(notes=notes))
    del cluster[PG]["metadata"]["labels"]
    sides = (with_chart("1.0.0", claim(notes=notes), is_released=there) for there in (True, False))
    result = uninstall(cluster, *sides)
    assert holds(f"{fate} {PG}", result)
    assert "its labels" not in result.out


def test_only_a_dry_run_refuses_an_unknown_field():
    misspelt = thing("rbac.authorization.k8s.io/v1", "Role", "reader", rule=[{"verbs": ["get"]}])
    assert judge(app(), app(misspelt)).alarms == {"apply-rejected reader"}
    assert judge_releases(app(), app(installing(misspelt))).alarms == set()


def test_a_definition_that_an_upgrade_skips_stays_as_it_is():
    tree = app(installing(upgrade={"crds": "Skip"}))
    base, head = (
        releases.with_chart(
            tree, {"crds/a.yaml": json.dumps(definition(version=f"v{n}"))}, version=f"{n}.0.0"
        )
        for n in (1, 2)
    )
    assert verdict(base, head).actions == {"clusters.postgresql.cnpg.io": "skipped"}
