"""What flux-operator does with a change to a ResourceSet, and what is said of it."""

import json
import zlib

import pytest

from tests.support.commands import program, render, write_files
from tests.support.loading import bootstrapped, by_name, ids, judge, transitions
from tests.support.trees import ENTRY, MARK, ONCE, app, claim, config, flux, release, secret, thing

OPERATOR = "fluxcd.controlplane.io/"
OWN_MARK = {OPERATOR + "prune": "disabled"}
DISABLED = {OPERATOR + "reconcile": "disabled"}
FORCED = {OPERATOR + "force": "enabled"}
TEAM = {"team": "a"}
BY_NAME, BY_LABEL = [{"name": "more"}], [{"selector": {"matchLabels": TEAM}}]


@pytest.fixture(autouse=True)
def _helm():
    program("helm")


def resource_set(*apps, notes=None, each=None, name="set", **spec):
    usual = {"inputs": [{"app": one} for one in apps], "resources": [each or templated_claim()]}
    return thing(f"{OPERATOR}v1", "ResourceSet", name, notes, spec=usual | spec)


def templated_claim(notes=None, **spec):
    return claim("<< inputs.app >>", notes, **spec)


def provider(name="more", app="blog", labels=TEAM, type="Static", namespace="data"):
    spec = {"type": type, "defaultValues": {"app": app}}
    kind = "ResourceSetInputProvider"
    return thing(f"{OPERATOR}v1", kind, name, None, namespace, labels, spec=spec)


def generated(*objects):
    [transition] = transitions({}, bootstrapped(app(*objects)))
    return by_name(transition.head)["set"].build


def run(tmp_path, command, *trees):
    folders = [str(tmp_path / str(index)) for index in range(len(trees))]
    for index, tree in enumerate(trees):
        files = {
            path: "\n---\n".join(map(json.dumps, text)) if isinstance(text, list) else text
            for path, text in bootstrapped(tree).items()
        }
        write_files(tmp_path / str(index), files)
    return render(command, *folders, "--format", "json", cwd=tmp_path)


@pytest.mark.parametrize("notes", [None, MARK, ONCE], ids=["bare", "flux-mark", "if-not-present"])
def test_a_dropped_input_is_pruned_whatever_kustomize_controller_would_do(notes):
    each = templated_claim(notes)
    found = judge(app(resource_set("a", "b", each=each)), app(resource_set("a", each=each)))
    assert found.actions == {"set": "configured", "b": "deleted"}
    assert f"`{OPERATOR}prune: disabled`" in found.finding("data-loss", "b").advice


@pytest.mark.parametrize(
    "spec", [{"each": templated_claim(OWN_MARK)}, {"commonMetadata": {"labels": OWN_MARK}}]
)
def test_its_own_mark_spares_an_object(spec):
    found = judge(app(resource_set("a", "b", **spec)), app(resource_set("a", **spec)))
    assert (found.actions["b"], found.errors) == ("orphaned", set())


def test_its_own_mark_means_nothing_to_a_kustomization():
    assert judge(app(claim(notes=OWN_MARK)), app()).errors == {"data-loss pg"}


def test_dropping_its_own_mark_blocks():
    found = judge(*(app(resource_set("a", each=templated_claim(n))) for n in (OWN_MARK, MARK)))
    assert f"`{OPERATOR}prune: disabled`" in found.finding("protection-dropped", "a").fix


def test_an_object_that_is_disabled_leaves_the_build_and_is_pruned():
    found = judge(app(resource_set("a")), app(resource_set("a", each=templated_claim(DISABLED))))
    assert found.errors == {"data-loss a"}


def test_deleting_the_set_deletes_its_objects_unless_it_is_suspended():
    assert judge(app(resource_set("a")), app()).errors == {"data-loss a"}
    assert judge(app(resource_set("a", notes=DISABLED)), app()).actions["a"] == "orphaned"


def test_a_suspended_set_postpones_its_prune():
    found = judge(*(app(resource_set(*apps, notes=DISABLED)) for apps in ("ab", "a")))
    assert (found.actions["b"], found.errors) == ("skipped", set())


@pytest.mark.parametrize(
    ("on_set", "on_object", "code"),
    [(None, None, "apply-rejected"), (FORCED, None, "data-loss"), (None, FORCED, "data-loss")],
)
def test_an_immutable_change_is_refused_or_forced(on_set, on_object, code):
    base, head = (
        app(resource_set("a", notes=on_set, each=templated_claim(on_object, storageClassName=name)))
        for name in ("slow", "fast")
    )
    assert judge(base, head).errors == {f"{code} a"}


def test_a_failed_build_prunes_nothing():
    found = judge(app(resource_set("a")), app(resource_set(inputs=[{"other": "a"}])))
    assert (found.errors, found.actions) == ({"build-fails set"}, {"set": "configured"})
    assert "resources[0] fails: there is no key app" in found.finding("build-fails", "set").message


def test_steps_are_one_inventory_and_exclude_resources():
    steps = [{"name": "one", "resources": [templated_claim()]}]
    found = judge(app(resource_set("a")), app(resource_set("a", resources=[], steps=steps)))
    assert (found.actions, found.alarms) == ({"set": "configured"}, set())
    assert "both steps and resources" in generated(resource_set("a", steps=steps)).cause


def test_a_move_from_a_kustomization_is_a_race_unless_it_has_both_marks():
    assert judge(app(claim("a")), app(resource_set("a"))).errors == {"data-loss a"}
    moved = [resource_set("a", each=templated_claim(notes)) for notes in (MARK, MARK | OWN_MARK)]
    assert judge(app(claim("a", MARK)), app(moved[0])).errors == {"protection-dropped a"}
    assert judge(app(claim("a", MARK)), app(moved[1])).alarms == set()


def test_a_release_below_it_is_uninstalled_with_its_input():
    each = release("<< inputs.app >>", values={"persistence": {"enabled": True, "size": "1Gi"}})
    found = judge(*(app(resource_set(*apps, each=each)) for apps in ("ab", "a")))
    assert found.errors == {"release-uninstalled b"}


def test_the_kustomizations_below_it_go_with_their_input():
    each, files = flux("<< inputs.app >>"), {"a": [config()], "b": [claim()]}
    found = judge(*(app(resource_set(*apps, each=each)) | files for apps in ("ab", "a")))
    assert [link.name for link in found.finding("data-loss", "pg").chain] == ["set", "b", "pg"]


def test_a_set_that_waits_for_a_removed_set_is_never_ready():
    on = {"apiVersion": f"{OPERATOR}v1", "kind": "ResourceSet", "namespace": "data", "ready": True}
    waiting = resource_set("a", dependsOn=[on | {"name": "first"}])
    first = resource_set(name="first", each=config())
    assert judge(app(first, waiting), app(waiting)).errors == {"never-ready set"}


@pytest.mark.parametrize("reference", [BY_NAME, BY_LABEL], ids=["name", "selector"])
def test_a_static_provider_gives_inputs(reference):
    the_set = resource_set("a", inputsFrom=reference)
    found = judge(app(the_set, provider()), app(the_set, provider(app="news")))
    assert found.actions == {"more": "configured", "blog": "deleted", "news": "created"}


def test_a_selector_reads_expressions_and_only_its_own_namespace():
    rules = [
        {"key": "team", "operator": "NotIn", "values": ["b"]},
        {"key": "team", "operator": "Exists"},
    ]
    others = [
        provider("b", "b", {"team": "b"}),
        provider("c", "c", None),
        provider("d", "d", namespace="other"),
    ]
    the_set = resource_set(inputsFrom=[{"selector": {"matchExpressions": rules}}])
    assert ids(generated(the_set, provider(), *others)) == ["PersistentVolumeClaim/data/blog"]


@pytest.mark.parametrize("left", [[], [provider(labels=None)]], ids=["deleted", "relabelled"])
def test_a_selector_that_stops_matching_prunes_everything(left):
    the_set = resource_set(inputsFrom=BY_LABEL, each=claim())
    assert judge(app(the_set, provider()), app(the_set, *left)).errors == {"data-loss pg"}


def test_a_named_provider_that_is_deleted_stalls_the_set():
    the_set = resource_set(inputsFrom=BY_NAME)
    assert judge(app(the_set, provider()), app(the_set)).errors == {"build-fails set"}


def test_an_input_that_moves_to_a_later_provider_may_be_pruned_meanwhile():
    entry = {ENTRY: [flux("app"), flux("inputs")]}
    base = entry | {"app": [resource_set("blog")], "inputs": []}
    head = entry | {"app": [resource_set(inputsFrom=BY_LABEL)], "inputs": [provider()]}
    assert judge(base, head).actions["blog"] == "recreated?"


def test_permute_takes_the_product_under_each_providers_name():
    name = "<< inputs.set.app >>-<< inputs.my_env.app >>"
    each = config(name, value="<< inputs.id >> << inputs.my_env.provider.name >>")
    spec = {"inputsFrom": [{"name": "my-env"}], "inputStrategy": {"name": "Permute"}}
    build = generated(resource_set("a", "b", each=each, **spec), provider("my-env", "x"))
    assert {name.name: found.body["data"]["value"] for name, found in build.objects.items()} == {
        "a-x": f"{zlib.adler32(b'set=0/my_env=0')} my-env",
        "b-x": f"{zlib.adler32(b'set=1/my_env=0')} my-env",
    }


@pytest.mark.parametrize(("includes_empty", "count"), [(False, 1), (True, 0)])
def test_permute_skips_an_empty_provider_unless_told_otherwise(includes_empty, count):
    strategy = {"name": "Permute", "includeEmptyProviders": includes_empty}
    the_set = resource_set(each=claim(), inputsFrom=BY_NAME, inputStrategy=strategy)
    assert len(ids(generated(the_set, provider()))) == count


def test_a_static_providers_id_is_a_gap():
    each = config("from-<< inputs.id >>")
    [gap] = generated(resource_set(each=each, inputsFrom=BY_NAME), provider()).gaps
    assert "only the cluster knows" in gap.reason


@pytest.mark.parametrize(
    "others", [[provider(type="GitHubPullRequest")], []], ids=["dynamic", "not-in-git"]
)
def test_other_inputs_are_not_analysed(others):
    the_set = resource_set(inputsFrom=BY_NAME)
    assert judge(app(the_set, *others), app(*others)).alarms == {"not-analysed set"}
    edited = resource_set(inputsFrom=BY_NAME, each=config())
    found = judge(app(the_set, *others), app(edited, *others))
    assert "not-analysed set" in found.notes | found.warnings


def test_a_change_that_such_a_set_may_read_is_not_complete():
    the_set, dynamic = resource_set(inputsFrom=BY_NAME), provider(type="GitHubPullRequest")
    base = app(the_set, dynamic) | {"only-it-reaches": [claim()]}
    assert not judge(base, base | {"only-it-reaches": []}).verdict.complete
    assert not judge(base, base | app(the_set, provider(type="GitLabTag"))).verdict.complete
    assert judge(base, base | app(the_set, dynamic, config())).verdict.complete


def test_inline_inputs_are_analysed_beside_others():
    dynamic = provider(type="GitHubPullRequest")
    found = judge(*(app(resource_set(*apps, inputsFrom=BY_NAME), dynamic) for apps in ("ab", "a")))
    assert found.errors == {"data-loss b"}
    assert "not-analysed set" in found.notes | found.warnings


def test_without_helm_it_is_not_analysed(monkeypatch):
    monkeypatch.setenv("PATH", "")
    found = judge(app(resource_set("a", "b")), app(resource_set("a")))
    assert found.errors == set()
    assert "helm" in found.finding("not-analysed", "set").message


def test_an_audit_lists_its_data_and_names_its_own_mark(tmp_path):
    marked = resource_set("b", name="marked", each=templated_claim(OWN_MARK))
    result = run(tmp_path, "audit", app(resource_set("a", each=templated_claim(MARK)), marked))
    [finding] = result.json["findings"]
    assert (finding["code"], finding["id"]) == ("unprotected", "PersistentVolumeClaim/data/a")
    assert f"`{OPERATOR}prune: disabled`" in finding["fix"]
    assert "the controller that applies it does not read" in finding["message"]
    assert [row["id"][-1] for row in result.json["data"]] == ["a", "b"]
    assert result.json["complete"]


def test_an_audit_names_the_annotation_that_forces(tmp_path):
    the_set = resource_set("a", notes=FORCED, each=templated_claim(OWN_MARK))
    [finding] = run(tmp_path, "audit", app(the_set)).json["findings"]
    assert finding["fix"].startswith(f"Remove `{OPERATOR}force: enabled` from ResourceSet/data/set")


@pytest.mark.parametrize("use", ["upper inputs.app", "fail (upper inputs.app)"])
def test_what_a_template_makes_of_a_secret_is_not_printed(tmp_path, use):
    variables = secret("vars", namespace="flux-system", stringData={"KEY": "hunter-two"})
    post_build = {"substituteFrom": [{"kind": "Secret", "name": "vars"}]}
    entry = {ENTRY: [flux("app", postBuild=post_build), variables]}
    base, head = (
        entry | {"app": [resource_set("${KEY}", each=config(value=value))]}
        for value in ("plain", f"<< {use} >>")
    )
    result = run(tmp_path, "diff", base, head)
    assert result.json["changes"]
    assert "hunter-two" not in result.out.lower()
