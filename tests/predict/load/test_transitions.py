from tests.support.loading import by_name, clusters, ids, repository, side, transitions, verdict
from tests.support.trees import claim, config, flux


def test_a_changed_spec_is_also_built_as_it_was_on_the_new_files():
    base = repository({"app/x.yaml": [claim(), config()]})
    head = repository({"app/x.yaml": config(), "new/x.yaml": [claim(), config()]}, path="./new")
    [transition] = transitions(base, head)
    assert {old.key.id.name: ids(old.build) for old in transition.interim} == {
        "app": ["ConfigMap/data/settings"]
    }
    assert verdict(base, head).actions["pg"] == "recreated?"


def test_a_stale_build_may_create_kustomizations_of_neither_side():
    base = repository({"app/x.yaml": config()})
    left_over = {"app/x.yaml": flux("passing"), "passing/x.yaml": claim(), "new/x.yaml": config()}
    [transition] = transitions(base, repository(left_over, path="./new"))
    _, applier = transition.interim
    assert (applier.parent.id.name, ids(applier.build)) == (
        "app",
        ["PersistentVolumeClaim/data/pg"],
    )


def test_without_an_entry_the_old_kustomizations_still_run_on_the_new_files():
    base = repository({"app/x.yaml": [claim(), config()]})
    assert "data-loss pg" in verdict(base, {"app/x.yaml": config()}).errors


def test_kustomizations_that_apply_each_other_are_walked_once():
    files = repository({"app/x.yaml": flux("other"), "other/x.yaml": flux("app")})
    assert sorted(by_name(clusters(side(files))["main"])) == ["app", "flux-system", "other"]


def test_kustomizations_that_breed_without_end_fail():
    child = flux("${N}x", "app", postBuild={"substitute": {"N": "${N}x"}})
    files = repository({"app/x.yaml": child}, postBuild={"substitute": {"N": "x"}})
    *_, last = clusters(side(files))["main"].values()
    assert "without end" in last.build.cause


def test_a_namesake_on_another_cluster_is_followed_too():
    files = repository(
        {"app/x.yaml": flux("app", "spoke")}, kubeConfig={"secretRef": {"name": "a"}}
    )
    lost = verdict(files | {"spoke/x.yaml": claim()}, files | {"spoke/x.yaml": config()})
    assert lost.finding("data-loss", "pg").cluster == "main/flux-system/a"
