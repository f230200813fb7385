"""Hold a report of `render diff` against what the controllers did."""

from collections.abc import Iterator

from render.kube.objects import dig, list_at, pod_spec
from tests.conformance.lab.kubelet import BROKEN
from tests.conformance.lab.objects import Body
from tests.conformance.play import Played, is_shown_by_git, revisions
from tests.support.scenarios import LOST

_CLAIM = "PersistentVolumeClaim"
_OWNER_LABELS = {"kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name"}
_TIMED_OUT = "context deadline"
_STOPS_FLUX = ("apply-rejected", "build-fails", "never-ready")


def disagreements(played: Played, git_report: Body) -> list[str]:
    reports = {"diff --live": played.live_report}
    if is_shown_by_git(played.scenario) and not played.start.not_ready:
        reports["diff"] = git_report
    found = [
        f"{command}: {fault}" for command in reports for fault in faults(played, reports[command])
    ]
    return found + [f"scenario: {fault}" for fault in _wrong_expectations(played)]


def unseen_by_git(played: Played, git_report: Body) -> list[str]:
    """List what `render diff` gets wrong where Flux was stuck, which it can only guess from Git."""
    is_guess = is_shown_by_git(played.scenario) and played.start.not_ready
    return list(faults(played, git_report)) if is_guess else []


def faults(played: Played, report: Body) -> Iterator[str]:
    if "error" in report:
        yield f"no verdict: {report['error']}"
        return
    changes, findings = (
        [row for row in report[part] if row["cluster"] == played.cluster]
        for part in ("changes", "findings")
    )
    unforeseen = lost(played) - _lost_as_warned(played, findings)
    yield from _wrong_losses(played, unforeseen, changes)
    yield from _unblocked_losses(unforeseen, findings)
    yield from _wrong_readiness(played, findings)


def lost(played: Played) -> set[str]:
    """Name the lost objects that a report must list: claims, and what Flux had applied."""
    start = played.start.objects
    return {name for name in played.end.lost_since(played.start) if _is_reported(start[name])}


def _is_reported(body: Body) -> bool:
    metadata = body["metadata"]
    is_applied = not _OWNER_LABELS.isdisjoint(metadata.get("labels", {}))
    is_hook = "helm.sh/hook" in metadata.get("annotations", {})
    return body["kind"] == _CLAIM or (is_applied and not is_hook)


def _lost_as_warned(played: Played, findings: list[Body]) -> set[str]:
    """Name what a remediation deleted over an unhealthy app, which a report can only warn of."""
    if not _has_unhealthy_app(played):
        return set()
    return {
        name
        for name in lost(played)
        for one in findings
        if one["code"] == "release-uninstalled"
        if name in one["message"] or one["id"] == _release_of(played.start.objects[name])
    }


def _release_of(body: Body) -> str:
    labels = body["metadata"].get("labels", {})
    parts = (labels.get(f"helm.toolkit.fluxcd.io/{part}") for part in ("namespace", "name"))
    return "HelmRelease/{}/{}".format(*parts)


def _wrong_losses(played: Played, unforeseen: set[str], changes: list[Body]) -> Iterator[str]:
    """One play shows one order, so it cannot refute a loss that is called uncertain."""
    predicted = {one["id"]: one["certain"] for one in changes if one["action"] in LOST}
    for name in sorted(unforeseen - predicted.keys()):
        yield f"missed loss of {name}"
    for name in sorted(played.start.uids.keys() - played.end.lost_since(played.start)):
        if predicted.get(name):
            yield f"false certain loss of {name}"


def _unblocked_losses(unforeseen: set[str], findings: list[Body]) -> Iterator[str]:
    if not any(one["severity"] == "error" or one["intended"] for one in findings):
        for name in sorted(unforeseen):
            if name.startswith(f"{_CLAIM}/"):
                yield f"passes, and {name} is lost"


def _wrong_readiness(played: Played, findings: list[Body]) -> Iterator[str]:
    stops = [one for one in findings if one["code"] in _STOPS_FLUX]
    not_ready = played.end.not_ready
    for finding in stops:
        if finding["severity"] == "error" and not not_ready:
            yield f"false {finding['code']} of {finding['id']}: Flux is ready"
    if stops or _has_unhealthy_app(played) or _mounts_a_claim_that_never_was(played):
        return
    for name in sorted(not_ready.keys() - played.start.not_ready.keys()):
        message = not_ready[name]
        if not any(_accounts_for(one, name, message, played) for one in findings):
            yield f"missed wedge of {name}: {message[:300]}"


def _accounts_for(finding: Body, applier: str, message: str, played: Played) -> bool:
    """Tell whether an applier is stuck over the object of a finding, which names only the cause."""
    if _is_about_a_loss(message, finding, played):
        return True
    if finding["severity"] != "error" or applier not in finding["message"]:
        return False
    if finding["code"] == "two-owners":
        return _names(message, finding["id"])
    # Helm waits in vain for what was deleted under it, and does not say for what.
    return _TIMED_OUT in message and finding["id"] in played.end.lost_since(played.start)


def _is_about_a_loss(message: str, finding: Body, played: Played) -> bool:
    """Tell whether Flux complains of a deleted object that the finding has warned of."""
    gone = played.end.lost_since(played.start).intersection([finding["id"], *finding["chain"]])
    return any(_names(message, name) for name in gone) and finding["severity"] != "note"


def _names(message: str, object_id: str) -> bool:
    kind, *_, name = object_id.split("/")
    return kind.lower() in message.lower() and name in message


def _has_unhealthy_app(played: Played) -> bool:
    """An app's health is not judged."""
    trees = revisions(played.scenario).values()
    return any(BROKEN in text for files in trees for text in files.values())


def _mounts_a_claim_that_never_was(played: Played) -> bool:
    """Its Pod stays Pending, which is an app's health too."""
    known = played.start.objects.keys() | played.end.objects.keys()
    for body in played.end.objects.values():
        for volume in list_at(pod_spec(body), "volumes"):
            name = dig(volume, "persistentVolumeClaim", "claimName")
            if name and f"{_CLAIM}/{body['metadata']['namespace']}/{name}" not in known:
                return True
    return False


def _wrong_expectations(played: Played) -> Iterator[str]:
    gone = played.end.lost_since(played.start)
    for expectation in played.scenario.expectations:
        verb, _, subject = expectation.partition(" ")
        cluster, _, name = subject.rpartition(":")
        if verb not in ("certain", "survives") or cluster not in ("", played.cluster):
            continue
        if name in played.start.uids and (name in gone) != (verb == "certain"):
            yield f"`{expectation}` is not what happened"
