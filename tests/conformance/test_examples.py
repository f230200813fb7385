"""Every example, and the last release's, under the running controllers."""

import pytest

from tests.conformance.lab.objects import name_of, of_kind
from tests.conformance.provided import deployed, flux_files
from tests.support import released
from tests.support.estates import EXAMPLES, Estate

WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet")
CLUSTERS = [
    (example.name, folder.name)
    for example in EXAMPLES
    for folder in sorted((example / "rendered/clusters").iterdir())
]


def pod_templates(state):
    return {name_of(body): body["spec"]["template"] for body in of_kind(state.objects, *WORKLOADS)}


def without_pods(state):
    """Name the workloads that wait for something, whether or not Flux checks their health."""
    return [
        name_of(body)
        for body in of_kind(state.objects, "Deployment", "StatefulSet")
        if body["status"].get("readyReplicas", 0) < body["spec"]["replicas"]
    ]


@pytest.mark.parametrize(("example", "cluster"), CLUSTERS)
def test_an_example_becomes_ready_with_what_the_build_asks_for(
    lab, estate, example, cluster, monkeypatch
):
    monkeypatch.setenv("KUBECONFIG", str(lab.api.plane.kubeconfig))
    monkeypatch.setenv("KUBECACHEDIR", str(lab.folder / "cache"))
    estate.copy(example).commit()
    with deployed(lab, estate, cluster) as deployment:
        assert without_pods(deployment.sync.state()) == []
        report = estate.run("diff", f"--live={cluster}=test", "--format=json").json
    assert [f["message"] for f in report["findings"] if f["severity"] != "note"] == []


@pytest.mark.parametrize("example", released.EXAMPLES["0.2"])
def test_the_last_releases_trees_upgrade_with_no_new_uid_and_no_restart(lab, tmp_path, example):
    estate = Estate(released.unpack(example, tmp_path / "estate", release="0.2"))
    cluster = min(folder.name for folder in (estate.root / "rendered/clusters").iterdir())
    with deployed(lab, estate, cluster, flux_files(estate)) as deployment:
        before = deployment.sync.state()
        assert deployment.merge() == set()
        assert pod_templates(deployment.sync.state()) == pod_templates(before)
