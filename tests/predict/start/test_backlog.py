"""The base is not the cluster where Flux could not apply it."""

import json
import shutil

import pytest

from tests.support.charts import chart_files
from tests.support.commands import git, program, render, write_files
from tests.support.loading import bootstrapped, contents, judge
from tests.support.trees import (
    ENTRY,
    IGNORE,
    MARK,
    ONCE,
    app,
    claim,
    config,
    flux,
    namespace,
    release,
    workload,
)

TEMPLATES = {
    "templates/db.yaml": json.dumps(workload(app="{{ .Values.app }}")),
    "templates/claim.yaml": json.dumps(claim("{{ .Values.claim }}")),
}
CHART = {f"wiki/{path}": text for path, text in chart_files(TEMPLATES).items()}


def blocked(how, *objects):
    """The Kustomization `app` with those objects, and unable to apply them."""
    return {
        "suspended": app(config(), *objects, suspend=True),
        "broken": app(config(), config(), *objects),
        "refused": app(config(namespace=None), *objects),
        "dangling": app(config(), *objects, after=["gone"]),
    }[how]


OBSTACLES = pytest.mark.parametrize("how", ["suspended", "broken", "refused", "dangling"])


def report_on_last(history, folder, files=None):
    """The report on the last of these commits, which all have `files` too."""
    git(folder, "init", "-q")
    for tree in history:
        for inner in (path for path in folder.iterdir() if path.name != ".git"):
            shutil.rmtree(inner)
        write_files(folder, contents(bootstrapped(tree)) | (files or {}))
        git(folder, "add", "-A")
        git(folder, "commit", "-qm", "change", "--allow-empty")
    return render("diff", "HEAD~1", "HEAD", "--format", "json", cwd=folder).json


def last_of(history, folder, files=None):
    report = report_on_last(history, folder, files)
    alarms = (f for f in report["findings"] if f["severity"] != "note")
    return {f"{f['code']} {f['id'].rpartition('/')[2]}" for f in alarms}, report["complete"]


@OBSTACLES
def test_without_history_a_mark_behind_an_obstacle_spares_nothing(how):
    result = judge(blocked(how, claim(notes=MARK)), app(config()))
    assert (result.errors, result.warnings) == ({"data-loss pg"}, {"not-analysed app"})
    assert not result.verdict.complete


@OBSTACLES
def test_history_shows_that_the_mark_came_too_late(how, tmp_path):
    history = [app(config(), claim()), blocked(how, claim()), blocked(how, claim(notes=MARK))]
    alarms, complete = last_of([*history, app(config())], tmp_path)
    assert (alarms, complete) == ({"data-loss pg", "change-skipped app"}, True)


@OBSTACLES
def test_history_shows_that_the_mark_came_in_time(how, tmp_path):
    history = [app(config(), claim(notes=MARK)), blocked(how, claim(notes=MARK)), app(config())]
    assert last_of(history, tmp_path) == ({"orphaned pg"}, True)


@OBSTACLES
def test_history_shows_the_removals_that_waited(how, tmp_path):
    child = {"child": [claim()]}
    history = [app(config(), flux("child")) | child, blocked(how, flux("child")) | child]
    alarms, _ = last_of([*history, blocked(how), app(config())], tmp_path)
    assert alarms == {"data-loss pg", "change-skipped app"}


def test_a_dependant_has_waited_too(tmp_path):
    def fleet(suspend, *objects):
        kustomizations = [flux("a", suspend=suspend), flux("b", after=["a"])]
        return {ENTRY: kustomizations, "a": [config(namespace="other")], "b": list(objects)}

    history = [fleet(False, claim()), fleet(True, claim()), fleet(True), fleet(False)]
    assert last_of(history, tmp_path)[0] == {"data-loss pg", "change-skipped a"}


def test_a_dependency_that_stays_missing_may_be_someone_elses():
    result = judge(blocked("dangling", claim(notes=MARK)), blocked("dangling"))
    assert result.errors == set()


def test_undoing_a_refused_edit_passes_where_history_shows_it(tmp_path):
    good, bad = app(workload()), app(workload(app="other"))
    assert judge(bad, good).errors == {"apply-rejected db"}
    assert last_of([good, bad, bad, good], tmp_path) == (set(), True)
    assert last_of([bad], tmp_path)[0] == {"apply-rejected db"}


def test_undoing_a_refused_upgrade_passes_and_trying_it_again_blocks(tmp_path):
    program("helm")
    assert last_of([wiki(app=one) for one in "aba"], tmp_path, CHART) == (set(), True)
    assert last_of([wiki(app="b")], tmp_path, CHART)[0] == {"apply-rejected db"}


def test_mending_a_refused_upgrade_deletes_what_its_hook_has_made(tmp_path):
    program("helm")
    hooked = json.dumps(claim("seed", {"helm.sh/hook": "pre-upgrade"}))
    files = CHART | {"wiki/templates/hook.yaml": "{{ if .Values.seed }}" + hooked + "{{ end }}"}
    history = [wiki(), wiki(app="b", seed=True), wiki(seed=True)]
    assert "release-uninstalled wiki" in last_of(history, tmp_path, files)[0]


def test_growing_a_claim_back_lets_through_what_its_shrinking_held_up(tmp_path):
    history = [app(claim("logs"), claim()), app(claim("logs", size="1Gi")), app(claim("logs"))]
    assert "data-loss pg" in last_of(history, tmp_path)[0]


def test_removing_a_claim_lets_through_what_its_refused_edit_held_up(tmp_path):
    refused = claim("logs", MARK, size="1Gi")
    history = [app(config(), claim("logs", MARK), claim()), app(config(), refused), app(config())]
    assert "data-loss pg" in last_of(history, tmp_path)[0]


def test_removing_a_claim_that_grew_lets_nothing_through(tmp_path):
    grown = claim("logs", MARK, size="3Gi")
    history = [app(config(), claim("logs", MARK), claim()), app(config(), grown), app(config())]
    assert "data-loss pg" not in last_of(history, tmp_path)[0]


def test_growing_a_claim_again_undoes_nothing(tmp_path):
    history = [app(claim("logs", size=size)) for size in ("1Gi", "2Gi", "3Gi")]
    history[0]["app"].append(claim())
    assert "data-loss pg" not in last_of(history, tmp_path)[0]


def test_a_revert_may_be_applied_although_it_suspends(tmp_path):
    history = [app(workload(), claim()), app(workload(app="other")), app(workload(), suspend=True)]
    assert "data-loss pg" in last_of(history, tmp_path)[0]


def wiki(suspend=False, held=False, **values):
    """A release of CHART. `held` suspends the Kustomization that applies it."""
    body = release(values={"app": "a", "claim": "pg"} | values, suspend=suspend)
    source = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
    body["spec"]["chart"]["spec"]["sourceRef"] = source
    return app(body, suspend=held)


@pytest.mark.parametrize(
    "later",
    [
        [wiki(app="b", claim="new"), wiki(claim="new")],
        [wiki(suspend=True), wiki(suspend=True, claim="new"), wiki(claim="new")],
        [wiki(held=True), wiki(held=True, claim="new"), wiki(claim="new")],
    ],
    ids=["refused", "suspended", "behind its Kustomization"],
)
def test_history_shows_the_upgrade_that_waited(later, tmp_path):
    program("helm")
    alarms, _ = last_of([wiki(), *later], tmp_path, CHART)
    assert "release-uninstalled wiki" in alarms
    assert "apply-rejected db" not in alarms


def test_a_refused_edit_still_blocks_with_history(tmp_path):
    history = [app(workload(replicas=2)), app(workload()), app(workload(app="other"))]
    assert last_of(history, tmp_path)[0] == {"apply-rejected db"}


@pytest.mark.parametrize(
    ("first", "alarm"), [(claim(notes=ONCE), "data-loss"), (claim(notes=ONCE | MARK), "orphaned")]
)
def test_history_shows_whether_a_skipped_object_got_its_mark(first, alarm, tmp_path):
    history = [app(first), app(claim(notes=ONCE | MARK)), app(config())]
    assert last_of(history, tmp_path)[0] == {f"{alarm} pg"}


def test_a_marker_that_only_git_has_spares_nothing():
    assert judge(app(claim(notes=IGNORE)), app()).errors == {"data-loss pg"}


def test_what_rests_on_a_mark_says_how_to_check_it():
    check = "kubectl -n data get persistentvolumeclaim pg -o yaml"
    assert check in judge(app(claim(notes=MARK)), app()).finding("orphaned", "pg").fix
    base = {ENTRY: [flux("a"), flux("b")], "a": [claim(notes=MARK)], "b": []}
    moved = judge(base, base | {"a": [], "b": base["a"]})
    assert (moved.alarms, check in moved.finding("move-race", "pg").fix) == (set(), True)
    assert (
        check
        not in judge(app(claim(), prune=False), app(prune=False)).finding("orphaned", "pg").fix
    )


@pytest.mark.parametrize("how", ["suspended", "refused"])
def test_a_kustomization_that_never_applied_prunes_nothing(how, tmp_path):
    never = blocked(how, namespace(), flux("child")) | {"child": [claim()]}
    assert last_of([{ENTRY: []}, never, app(config())], tmp_path) == (set(), True)


@pytest.mark.parametrize("first", [{ENTRY: []}, app(config())])
def test_what_came_behind_an_obstacle_that_only_we_may_see_is_an_uncertain_loss(first, tmp_path):
    report = report_on_last([first, blocked("dangling", claim()), app(config())], tmp_path)
    [lost] = [change for change in report["changes"] if change["action"] == "deleted"]
    assert (lost["id"], lost["certain"]) == ("PersistentVolumeClaim/data/pg", False)


def test_a_release_that_is_resumed_with_nothing_merged_meanwhile_is_quiet(tmp_path):
    program("helm")
    assert last_of([wiki(), wiki(suspend=True), wiki()], tmp_path, CHART) == (set(), True)


def test_a_resumed_release_without_history_is_not_fully_checked():
    result = judge(app(release(suspend=True)), app(release()))
    assert (result.warnings, result.verdict.complete) == ({"not-analysed wiki"}, False)


def test_a_resumed_release_that_is_not_opened_is_judged_by_the_values_that_it_had(tmp_path):
    stored = {"persistence": {"enabled": True, "size": "1Gi"}}
    history = [release(values=stored), release(suspend=True), release()]
    assert "release-uninstalled wiki" in last_of(map(app, history), tmp_path)[0]
