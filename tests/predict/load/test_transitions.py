from render.predict.load import load_clusters
from tests.support.loading import ids, repository, side, transitions, units, verdict
from tests.support.trees import claim, config, flux, thing


def test_a_changed_spec_is_also_built_as_it_was_on_the_new_files():
    base = repository({"app/x.yaml": [claim(), config()]})
    head = repository({"app/x.yaml": config(), "new/x.yaml": [claim(), config()]}, path="./new")
    [transition] = transitions(base, head)
    assert {name.name: ids(build) for name, build in transition.stale.items()} == {
        "app": ["ConfigMap/data/settings"]
    }
    assert verdict(base, head).actions["pg"] == "recreated?"


def test_a_stale_build_may_create_kustomizations_of_neither_side():
    base = repository({"app/x.yaml": config()})
    left_over = {"app/x.yaml": flux("passing"), "passing/x.yaml": claim(), "new/x.yaml": config()}
    [transition] = transitions(base, repository(left_over, path="./new"))
    [unit] = transition.unfinished.values()
    assert (unit.parent.name, ids(unit.build)) == ("app", ["PersistentVolumeClaim/data/pg"])


def test_without_an_entry_the_old_kustomizations_still_run_on_the_new_files():
    base = repository({"app/x.yaml": [claim(), config()]})
    assert "data-loss pg" in verdict(base, {"app/x.yaml": config()}).errors


def test_kustomizations_that_apply_each_other_are_walked_once():
    files = repository({"app/x.yaml": flux("other"), "other/x.yaml": flux("app")})
    assert sorted(units(load_clusters(side(files))["main"])) == ["app", "flux-system", "other"]


def test_kustomizations_that_breed_without_end_fail():
    child = flux("${N}x", "app", postBuild={"substitute": {"N": "${N}x"}})
    files = repository({"app/x.yaml": child}, postBuild={"substitute": {"N": "x"}})
    failures = [unit.build.failure for unit in load_clusters(side(files))["main"].units.values()]
    assert "without end" in failures[-1]


def test_a_namesake_on_another_cluster_is_not_passed_in_silence():
    files = repository(
        {"app/x.yaml": flux("app", "spoke")}, kubeConfig={"secretRef": {"name": "a"}}
    )
    assert "namesake" in verdict(files, files).finding("not-analysed", "app").message


def test_a_resource_set_is_always_reported():
    files = repository({"app/x.yaml": thing("fluxcd.controlplane.io/v1", "ResourceSet", "apps")})
    assert verdict(files, files | {"only-it-reaches/x.yaml": claim()}).notes == {
        "not-analysed apps"
    }
