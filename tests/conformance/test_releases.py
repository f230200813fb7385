"""`render diff` against the real helm: installs, upgrades and uninstalls, compared by UID."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from render.flux.helm_release import HelmRelease
from tests.conformance.helm import Change, Release, play
from tests.support.commands import render
from tests.support.scenarios import LOST
from tests.support.trees import ENTRY, MARK, claim, config, workload

KEEP = {"helm.sh/resource-policy": "keep"}
POLICIES = [*[None] * 4, MARK, KEEP, KEEP, {"helm.sh/resource-policy": "Keep"}]
NOTES = [
    *POLICIES,
    {"helm.sh/hook": "pre-install"} | KEEP,
    {"helm.sh/hook": "pre-install,pre-upgrade"},
    {"helm.sh/hook": "post-install,post-upgrade"},
    {"helm.sh/hook": "pre-install,pre-upgrade", "helm.sh/hook-delete-policy": "hook-failed"},
    {"helm.sh/hook": "pre-install,pre-delete"},
]
PASSING_HOOK = {"helm.sh/hook": "pre-upgrade", "helm.sh/hook-delete-policy": "hook-succeeded"}
IF_ABSENT = """{{ if not (lookup "v1" "PersistentVolumeClaim" .Release.Namespace "NAME") }}
BODY
{{ end }}"""
ROLLBACK = {"upgrade": {"remediation": {"retries": 1}}}
UNINSTALL = {"upgrade": {"remediation": {"retries": 1, "strategy": "uninstall"}}}
REINSTALL = {"install": {"remediation": {"retries": 1}}}
RENAMED = {"releaseName": "other"}


def bare(body):
    return body | {"metadata": {k: v for k, v in body["metadata"].items() if k != "namespace"}}


def side(*objects, selects="a", chart="app", **spec):
    """Another `selects` is an update that the API server refuses."""
    return Release([bare(body) for body in (*objects, workload(app=selects))], chart, spec)


def unless_found(name, notes=None):
    guarded = Release([bare(claim("own", notes))], template=IF_ABSENT.replace("NAME", name))
    return Change(guarded, guarded)


CASES = {
    "dropped": Change(side(claim(notes=MARK)), side()),
    "kept-and-dropped": Change(side(claim(notes=KEEP)), side()),
    "uninstalled": Change(side(claim(), claim("kept", KEEP)), None),
    "kept-too-late": Change(side(claim()), side(claim(notes=KEEP), **RENAMED)),
    "refused": Change(side(claim()), side(selects="b")),
    "refused-and-uninstalled": Change(
        side(claim(notes=KEEP), claim("dropped")), side(claim(), selects="b", **UNINSTALL)
    ),
    "adopted": Change(None, side(claim()), [claim(notes=MARK)]),
    "adopted-and-rolled-back": Change(
        side(), side(claim(), selects="b", **ROLLBACK), [claim(notes=MARK)]
    ),
    "adopted-by-a-refused-install": Change(
        None, side(claim(storageClassName="fast"), **REINSTALL), [claim(notes=MARK)]
    ),
    "hook": Change(*[side(claim(notes={"helm.sh/hook": "pre-install,pre-upgrade"} | KEEP))] * 2),
    "turned-into-a-hook": Change(side(claim()), side(claim(notes={"helm.sh/hook": "pre-install"}))),
    "hook-that-goes-on-success": Change(
        side(claim(notes={"helm.sh/hook": "pre-install"})), side(claim(notes=PASSING_HOOK))
    ),
    "hook-of-the-uninstall": Change(
        side(claim(notes={"helm.sh/hook": "pre-install,post-delete"})), None
    ),
    "rendered-only-if-absent": unless_found("own"),
    "kept-and-rendered-only-if-absent": unless_found("own", KEEP),
    "only-in-the-first-revision": Change(
        *[Release([bare(claim("own"))], template="{{ if eq $.Release.Revision 1 }}\nBODY{{ end }}")]
        * 2
    ),
    "rendered-unless-another-exists": unless_found("other"),
}


def random_change(seed):
    dice = random.Random(seed)
    old, new, in_git = [], [], []
    for name, make in [("a", claim), ("b", claim), ("c", claim), ("d", config)]:
        choices = NOTES if make is claim else POLICIES  # hooks that hold nothing are not reported
        notes = dice.choice(choices)
        if (place := dice.random()) < 0.7:
            old.append(make(name, notes))
        elif place < 0.9:
            in_git.append(make(name, MARK))
        if dice.random() < 0.7:
            new.append(make(name, dice.choice([notes, dice.choice(choices)])))
    spec = dice.choice([{}, ROLLBACK, UNINSTALL]) | dice.choice([{}, {}, {}, {}, RENAMED])
    head = side(*new, selects=dice.choice("ab"), chart=dice.choice(["app"] * 9 + ["fork"]), **spec)
    return Change(side(*old), None if dice.random() < 0.1 else head, in_git)


def play_all(cluster, changes, root):
    def one(name):
        folder, home = root / str(name), cluster.new_tag()
        changes[name].write(folder, home)
        return folder, *play(cluster, changes[name], folder, home)

    with ThreadPoolExecutor(6) as pool:
        return dict(zip(changes, pool.map(one, changes), strict=True))


def disagreements(played):
    faults = []
    for name, (folder, existing, lost, refused) in played.items():
        flags = ["--charts=charts", f"--entry={ENTRY}", "--format=json"]
        report = render("diff", "before", "after", *flags, cwd=folder)
        changes = [change for change in report.json["changes"] if change["id"] in existing]
        predicted = {change["id"] for change in changes if change["action"] in LOST}
        faults += [f"{name}: missed loss of {subject}" for subject in sorted(lost - predicted)]
        faults += [f"{name}: false loss of {subject}" for subject in sorted(predicted - lost)]
        errors = {f["code"] for f in report.json["findings"] if f["severity"] == "error"}
        seen = {"apply-rejected": refused, "release-uninstalled": "Claim" in "".join(lost)}
        if refused and not seen["release-uninstalled"]:
            del seen["release-uninstalled"]  # it also tells what goes once the refusal is gone
        faults += [f"{name}: {code} is wrong" for code in seen if seen[code] != (code in errors)]
    return faults


@pytest.fixture(scope="module")
def played_cases(cluster, tmp_path_factory):
    return play_all(cluster, CASES, tmp_path_factory.mktemp("releases"))


@pytest.mark.parametrize("name", CASES)
def test_helm_deletes_what_is_predicted(name, played_cases):
    assert disagreements({name: played_cases[name]}) == []


def test_random_releases_lose_what_is_predicted_and_nothing_else(
    request, cluster, tmp_path, capsys
):
    seeds = range(*map(int, request.config.getoption("--seeds").split(":")))[::2]
    played = play_all(cluster, {seed: random_change(seed) for seed in seeds}, tmp_path)
    counts = Counter(changes=len(played))
    for _, existing, lost, refused in played.values():
        counts.update({"refused": refused, "lost": len(lost), "kept": len(existing - lost)})
    with capsys.disabled():
        print("\n" + ", ".join(f"{count} {what}" for what, count in counts.items()))
    faults = disagreements(played)
    assert not faults, "\n".join(faults)


def test_a_predictor_that_ignores_the_resource_policy_is_caught(played_cases, monkeypatch):
    monkeypatch.setattr(HelmRelease, "deletes", lambda *_: True)
    assert any(f.startswith("kept-and-dropped: false loss") for f in disagreements(played_cases))
