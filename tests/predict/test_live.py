"""`--live`, with a kubectl that answers from files. `make conformance` uses the real one."""

import pytest
import yaml

from render.kube.data import DATA_KINDS
from tests.support.commands import git, program, render, write_files
from tests.support.live import SOURCE, FakeKubectl, bootstrapped, settled
from tests.support.live_cases import APP, CASES, HOME, PG, Case, on_cluster
from tests.support.live_plane import ROLE
from tests.support.scenarios import holds, scenarios
from tests.support.trees import (
    ENTRY,
    FLUX,
    MARK,
    app,
    claim,
    config,
    flux,
    namespace,
    release,
    secret,
    thing,
)

LIVE = ("--live", "prod")


@pytest.fixture
def kubectl(tmp_path, monkeypatch):
    return FakeKubectl(tmp_path / "bin", monkeypatch)


@pytest.mark.parametrize("name", CASES)
def test_the_cluster_tells_what_git_cannot(name, kubectl, tmp_path):
    case = CASES[name]
    if "chart/Chart.yaml" in case.base:
        program("helm")
    kubectl.serve(case.cluster)
    assert case.faults(tmp_path) == []
    assert kubectl.calls == []
    assert case.faults(tmp_path, "--live", "prod") == []
    assert not any("secrets" in call for call in kubectl.calls)


def diff(folder, base, head, *flags):
    trees = (tree if "." in "".join(tree) else bootstrapped(tree) for tree in (base, head))
    return Case({}, *trees, [], []).diff(folder, *flags)


def only(result, code):
    [found] = [one for one in result.json["findings"] if one["code"] == code]
    return found


@pytest.mark.parametrize("scenario", scenarios("plain")[::2], ids=lambda one: one.name)
def test_a_change_that_has_not_landed_loses_what_it_would_have(scenario, kubectl, tmp_path):
    def lost(result):
        return {f["id"] for f in result.json["findings"] if f["code"] == "data-loss"}

    kubectl.serve(settled(scenario.before))
    late = diff(tmp_path, scenario.after, scenario.after, *LIVE)
    assert lost(late) == lost(scenario.diff(tmp_path))


def test_a_mark_that_has_not_landed_is_named_with_the_reason(kubectl, tmp_path):
    case = CASES["mark_held_by_unhealthy_dependency"]
    kubectl.serve(case.cluster)
    loss = only(case.diff(tmp_path, *LIVE), "data-loss")
    assert "but the cluster does not" in loss["message"]
    assert "DependencyNotReady" in loss["message"]
    assert loss["fix"].startswith("Wait until Flux has applied the base")


@pytest.mark.parametrize(
    ("name", "code", "said"),
    [
        ("orphan_policy_has_not_landed", "data-loss", "from the base in `spec.deletionPolicy`"),
        ("earlier_removal_of_a_kustomization", "data-loss", "lets an earlier removal through"),
        ("claim_grown_by_hand", "apply-rejected", "cannot shrink (10Gi to 5Gi)"),
        ("keep_annotated_by_hand_then_uninstalled", "release-uninstalled", "a new `version`"),
        ("retirement_has_not_landed", "orphaned", "The base has no such mark"),
    ],
)
def test_a_finding_says_what_git_does_not_show(name, code, said, kubectl, tmp_path):
    kubectl.serve(CASES[name].cluster)
    found = only(CASES[name].diff(tmp_path, *LIVE), code)
    assert said in found["message"] + found["fix"]
    assert found["severity"] != "note"


def test_a_revert_shows_its_loss_although_deployments_may_not_be_listed(kubectl, tmp_path):
    case = CASES["refused_edit_is_reverted"]
    kubectl.serve(case.cluster, forbidden=["Deployment"])
    result = case.diff(tmp_path, *LIVE)
    assert holds(f"lost {PG}", result)
    assert "may not list deployments.apps" in only(result, "not-analysed")["message"]


@pytest.mark.parametrize(("is_managed", "expected"), [(True, "quiet"), (False, "blocked")])
def test_a_field_that_the_server_dropped_is_no_refusal(is_managed, expected, kubectl, tmp_path):
    source = {"kind": "PersistentVolumeClaim", "name": "sample", "namespace": "fixtures"}
    base, head = (app(HOME, config(value=n), claim(dataSourceRef=source)) for n in "12")
    cluster = on_cluster(base)
    del cluster[PG]["spec"]["dataSourceRef"]
    fields = {"f:spec": {"f:dataSourceRef": {}} if is_managed else {}}
    cluster[PG]["metadata"]["managedFields"] = [{"manager": "flux", "fieldsV1": fields}]
    kubectl.serve(cluster)
    assert holds(expected, diff(tmp_path, base, head, *LIVE))


def test_only_a_mark_that_was_not_read_is_left_to_check(kubectl, tmp_path):
    base = app(HOME, claim(notes=MARK), secret(notes=MARK | {"gitops-render/durability": "kept"}))
    kubectl.serve(on_cluster(base))
    found = diff(tmp_path, base, app(HOME), *LIVE).json["findings"]
    assert {f["id"]: "Check before you merge" in f["message"] + f["fix"] for f in found} == {
        PG: False,
        "Secret/data/key": True,
    }
    assert not any("secrets" in call for call in kubectl.calls)


def test_text_that_only_the_cluster_has_is_not_printed(kubectl, tmp_path):
    def tree(password, size):
        return app(HOME, release(values={"password": password, "size": size}))

    kubectl.serve(on_cluster(tree("from-a-secret", 1)))
    flags = (*LIVE, "--format", "text", "--save", "markdown:report.md")
    printed = diff(tmp_path, tree("old", 1), tree("old", 2), *flags).out
    assert "(as on the cluster)" in printed
    assert "from-a-secret" not in printed + (tmp_path / "report.md").read_text()


def test_every_page_is_read(kubectl, tmp_path):
    base = app(namespace(), config(namespace="default"))
    kubectl.serve(on_cluster(base) | {n: claim(f"c{n}") for n in range(5)}, page_size=2)
    changes = diff(tmp_path, base, app(config(namespace="default")), *LIVE).json["changes"]
    assert sum("PersistentVolumeClaim" in change["id"] for change in changes) == 5


def test_more_kustomizations_take_no_more_calls(kubectl, tmp_path):
    def tree(count, value):
        apps = {f"a{n}": [claim(namespace=f"n{n}")] for n in range(count)}
        return {
            ENTRY: [*map(flux, apps), flux("web")],
            "web": [config(value=value, namespace="web")],
        } | apps

    calls = []
    for count in (2, 20):
        kubectl.serve(on_cluster(tree(count, "1")))
        report = diff(tmp_path / str(count), tree(count, "1"), tree(count, "2"), *LIVE).json
        assert report["coverage"][0]["kustomizations"]["read"] == count + 2
        calls.append(len(kubectl.calls) - sum(calls))
    assert calls[0] == calls[1]


@pytest.mark.parametrize(("manager", "action"), [("flux", "skipped"), ("kubectl-edit", "deleted")])
def test_a_suspension_by_hand_lasts_unless_flux_takes_it_over(manager, action, kubectl, tmp_path):
    cluster = on_cluster(base := app(HOME, claim()))
    cluster[APP]["spec"]["suspend"] = True
    cluster[APP]["metadata"]["managedFields"] = [
        {"manager": "own", "fieldsV1": {"f:metadata": {"f:labels": {f"f:{FLUX}name": {}}}}},
        {"manager": manager, "fieldsV1": {"f:spec": {"f:suspend": {}}}},
    ]
    kubectl.serve(cluster)
    assert holds(f"{action} {PG}", diff(tmp_path, base, app(HOME), *LIVE))


def test_a_name_from_a_variable_that_git_lacks_is_no_removal(kubectl, tmp_path):
    variables = {"substituteFrom": [{"kind": "Secret", "name": "vars"}]}
    base, head = (app(config(value=n), claim("${NAME}"), postBuild=variables) for n in "12")
    cluster = on_cluster(app(config(), claim()))
    cluster[APP]["spec"]["postBuild"] = variables
    kubectl.serve(cluster)
    assert holds(f"unchanged {PG}", diff(tmp_path, base, head, *LIVE))
    assert holds(f"lost {PG}", diff(tmp_path, base, app(config(), postBuild=variables), *LIVE))


def test_what_a_later_commit_added_is_no_removal(kubectl, tmp_path):
    folder, later = tmp_path / "clone", app(HOME, config(), claim())
    git(tmp_path, "init", "--quiet", folder)
    for tree in (app(HOME, config()), later):
        git(write_files(folder, bootstrapped(tree)), "add", ".")
        git(folder, "commit", "--message", "next")
    cluster = on_cluster(later)
    cluster[APP]["status"]["lastAppliedRevision"] = f"main@sha1:{git(folder, 'rev-parse', 'HEAD')}"
    kubectl.serve(cluster)
    git(folder, "checkout", "--quiet", "HEAD^")
    write_files(folder, bootstrapped(app(HOME, config(value="2"))))
    result = render("diff", "HEAD", "--format", "json", *LIVE, cwd=folder)
    assert all(holds(one, result) for one in ("passes", f"unchanged {PG}", "incomplete"))


def two_clusters(*objects):
    tree = {"app": [HOME, *objects], ENTRY: [flux("app")], "clusters/test": [flux("app")]}
    return bootstrapped(tree) | bootstrapped({}, "clusters/test")


@pytest.mark.parametrize("flag", ["prod", "test=prod"])
def test_a_cluster_with_no_context_is_judged_from_git(flag, kubectl, tmp_path):
    kubectl.serve(settled(two_clusters(claim()), "clusters/test"))
    trees = two_clusters(claim(notes=MARK)), two_clusters()
    result = diff(tmp_path, *trees, "--live", flag)
    assert only(result, "data-loss")["cluster"] == "test"
    text = diff(tmp_path, *trees, "--live", flag, "--format", "text").out
    assert (
        "Judged from the live cluster: test (Secrets are not read). Judged from Git: main" in text
    )


def _elsewhere(cluster):
    cluster[SOURCE]["spec"]["url"] = "https://user:password@git.example.com/other"


@pytest.mark.parametrize(
    ("flag", "edit", "forbidden", "said"),
    [
        ("down", None, [], "context 'down': The connection to the server was refused"),
        ("test=prod", None, [], "none of its Kustomizations applies ./clusters/test"),
        ("prod", _elsewhere, [], "reads git.example.com/other, not git.example.com/fleet"),
        ("prod", dict.clear, [], "it has no Flux Kustomization"),
        ("prod", None, ["Kustomization"], "may not list Flux's Kustomizations"),
        ("mian=prod", None, [], "did you mean 'main'?"),
        ("main=", None, [], "is not [CLUSTER=]CONTEXT"),
        ("", None, [], "is not [CLUSTER=]CONTEXT"),
    ],
)
def test_it_fails_closed(flag, edit, forbidden, said, kubectl, tmp_path):
    cluster = settled(two_clusters())
    if edit:
        edit(cluster)
    kubectl.serve(cluster, forbidden=forbidden)
    result = diff(tmp_path, two_clusters(), two_clusters(claim()), "--live", flag)
    assert (result.status, result.out) == (2, "")
    assert said in " ".join(result.err.split())


def test_the_documented_role_only_reads_and_has_every_group_with_data():
    role, *_ = yaml.safe_load_all(ROLE.read_text())
    assert {verb for rule in role["rules"] for verb in rule["verbs"]} == {"get", "list"}
    granted = {(rule["apiGroups"][0], name) for rule in role["rules"] for name in rule["resources"]}
    assert not {name for _, name in granted} & {"secrets", "*"}
    for group, kind in DATA_KINDS:
        stem = kind.lower()[:-1]
        assert any(group == g and name.startswith(stem) for g, name in granted), f"add {kind}"


def test_another_repository_is_left_alone_until_its_kustomization_goes(kubectl, tmp_path):
    def tree(value, *more):
        return {ENTRY: [HOME, config(value=value), *more]}

    source = {"sourceRef": {"kind": "GitRepository", "name": "team"}}
    theirs = {"team": [flux("child", **source)], "child": [claim(), thing("a.io/v1", "Odd", "x")]}
    kubectl.serve(on_cluster(tree("1", team := flux("team", **source)) | theirs))
    beside = diff(tmp_path / "beside", tree("1", team), tree("2", team), *LIVE)
    assert [change["id"] for change in beside.json["changes"]] == ["ConfigMap/data/settings"]
    assert holds("quiet", beside)
    assert holds("complete", beside)
    assert not any("odds" in call for call in kubectl.calls)
    assert only(diff(tmp_path, tree("1", team), tree("1"), *LIVE), "data-loss")["id"] == PG


def test_an_entry_below_the_root_is_judged_by_itself(kubectl, tmp_path):
    kubectl.serve(on_cluster(app(HOME, claim())))
    result = diff(tmp_path, app(HOME, claim(notes=MARK)), app(HOME), "--entry", "app", *LIVE)
    assert only(result, "data-loss")["chain"] == [APP, PG]
    assert [entry["path"] for entry in result.json["coverage"][0]["entries"]] == ["app"]
