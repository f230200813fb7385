"""Changes that only the cluster can judge. Those in tests/conformance/live play on a real one."""

import hashlib
import json
from dataclasses import dataclass

from tests.support.commands import render, write_files
from tests.support.live import bootstrapped, installed, not_ready, settled, volume
from tests.support.scenarios import holds
from tests.support.trees import (
    ENTRY,
    FLUX,
    MARK,
    ONCE,
    app,
    claim,
    config,
    flux,
    namespace,
    release,
    stateful_set,
    storage_class,
    workload,
)

PG = "PersistentVolumeClaim/data/pg"
APP = "Kustomization/flux-system/app"
RELEASE = "HelmRelease/data/wiki"
KEEP = {"helm.sh/resource-policy": "keep"}
HOME = namespace(notes=MARK)
CASES = {}


@dataclass(frozen=True)
class Case:
    cluster: dict
    base: dict
    head: dict
    expected: list
    """In the words of tests/scenarios/README.md."""
    from_git: list
    """What is said without `--live`."""

    def diff(self, folder, *flags):
        write_files(folder / "base", self.base)
        write_files(folder / "head", self.head)
        return render("diff", "base", "head", "--format", "json", *flags, cwd=folder)

    def faults(self, folder, *flags):
        result = self.diff(folder, *flags)
        assert result.status < 2, result.err
        wanted = self.expected if flags else self.from_git
        return [f"not {one}: {result.out}" for one in wanted if not holds(one, result)]


def case(expected, from_git):
    """Register a function that gives the cluster, the base and the head."""

    def register(make):
        cluster, *trees = make()
        trees = (tree if "." in "".join(tree) else bootstrapped(tree) for tree in trees)
        CASES[make.__name__] = Case(cluster, *trees, expected.split(", "), from_git.split(", "))

    return register


def on_cluster(repository):
    return settled(bootstrapped(repository))


def with_chart(version, *objects, is_released=True, beside=(), **spec):
    source = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
    wiki = release(chart=None)
    wiki["spec"] = {"interval": "1h", "chart": {"spec": {"chart": "./chart", "sourceRef": source}}}
    wiki["spec"] |= spec
    files = {f"chart/templates/{n}.yaml": json.dumps(body) for n, body in enumerate(objects)}
    files["chart/Chart.yaml"] = f"apiVersion: v2\nname: wiki\nversion: {version}\n"
    return bootstrapped(app(HOME, *beside, *[wiki] * is_released)) | files


def released(*manifest):
    return installed(settled(with_chart("1.0.0")), RELEASE, manifest)


LOST = f"blocked, certain {PG}, complete"
SAFE = f"passes, survives {PG}"


@case(f"{LOST}, finding data-loss {PG}", SAFE)
def mark_merge_skipped():
    return on_cluster(app(HOME, claim())), app(HOME, claim(notes=MARK)), app(HOME)


@case(LOST, SAFE)
def mark_held_by_unhealthy_dependency():
    def tree(image, *more):
        entry = [flux("web"), flux("app", after=["web"])]
        return {
            ENTRY: entry,
            "web": [HOME, workload(minReadySeconds=image)],
            "app": [config(), *more],
        }

    cluster = not_ready(on_cluster(tree(2, claim())), "web", "HealthCheckFailed")
    return not_ready(cluster, "app", "DependencyNotReady"), tree(2, claim(notes=MARK)), tree(1)


@case(LOST, SAFE)
def mark_merge_lost_in_health_check():
    cluster = not_ready(on_cluster(app(HOME, workload(), claim())), "app", "Progressing")
    return cluster, app(HOME, workload(), claim(notes=MARK)), app(HOME, workload(replicas=2))


@case(SAFE, "blocked")
def keep_live_then_dropped():
    before = with_chart("1.0.0", config(), claim())
    return released(config(), claim(notes=KEEP)), before, with_chart("2.0.0", config())


@case(f"{LOST}, finding release-uninstalled {RELEASE}", "blocked")
def keep_live_then_uninstalled():
    trees = (with_chart("1.0.0", claim(), is_released=there) for there in (True, False))
    return released(claim(notes=KEEP)), *trees


@case(LOST, SAFE)
def keep_stripped_then_dropped():
    before = with_chart("1.0.0", config(), claim(notes=KEEP))
    return released(config(), claim()), before, with_chart("2.0.0", config())


def keep_written_by(manager, cluster):
    label = {"f:labels": {"f:helm.toolkit.fluxcd.io/name": {}}}
    note = {"f:annotations": {"f:helm.sh/resource-policy": {}}}
    cluster[PG]["metadata"]["managedFields"] = [
        {"manager": "helm-controller", "fieldsV1": {"f:metadata": label}},
        {"manager": manager, "fieldsV1": {"f:metadata": note}},
    ]
    return cluster


@case(f"{LOST}, finding release-uninstalled {RELEASE}", SAFE)
def keep_annotated_by_hand_then_uninstalled():
    trees = (with_chart("1.0.0", claim(notes=KEEP), is_released=there) for there in (True, False))
    return keep_written_by("kubectl-annotate", released(claim(notes=KEEP))), *trees


@case(SAFE, "blocked")
def keep_is_stored_although_git_has_dropped_it():
    trees = (with_chart("1.0.0", claim(), is_released=there) for there in (True, False))
    return keep_written_by("helm-controller", released(claim(notes=KEEP))), *trees


@case(LOST, f"unchanged {PG}")
def failed_upgrade_hides_a_removal():
    cluster = released(config()) | {PG: released(claim())[PG]}
    cluster[RELEASE]["status"]["history"][0]["status"] = "failed"
    return cluster, with_chart("1.0.0", config()), with_chart("1.0.1", config())


@case(LOST, f"unchanged {PG}")
def release_has_not_acted_on_its_spec():
    cluster, base = released(config(), claim()), with_chart("1.0.0", config())
    cluster[RELEASE]["metadata"]["generation"] = 2
    cluster[RELEASE]["status"]["lastAttemptedGeneration"] = 1
    return cluster, base, base


def _with_values_elsewhere(installed_values):
    reference = {"valuesFrom": [{"kind": "ConfigMap", "name": "values"}]}
    values = config("values") | {"data": {"values.yaml": "persistence: false"}}
    base = with_chart("1.0.0", config(), beside=[values], **reference)
    cluster = installed(settled(base), RELEASE, [config(), claim()])
    digest = hashlib.sha256(installed_values.encode()).hexdigest()
    cluster[RELEASE]["status"]["history"][0]["configDigest"] = f"sha256:{digest}"
    return cluster, base, base


@case(LOST, "quiet")
def release_has_not_read_its_new_values():
    return _with_values_elsewhere("persistence: true\n")


@case(f"quiet, unchanged {PG}", "quiet")
def real_helm_renders_more_from_the_same_values():
    return _with_values_elsewhere("persistence: false\n")


@case(f"{LOST}, finding data-loss {PG}", "blocked, rejected Deployment/data/db")
def refused_edit_is_reverted():
    cluster = not_ready(on_cluster(app(HOME, workload(), claim())), "app", "ReconciliationFailed")
    return cluster, app(HOME, workload(app="other")), app(HOME, workload())


@case(f"blocked, rejected Deployment/data/db, survives {PG}", "blocked")
def refused_edit_while_flux_is_behind():
    base = app(HOME, workload(), claim())
    cluster = not_ready(on_cluster(base), "app", "HealthCheckFailed")
    return cluster, base, app(HOME, workload(app="other"))


@case(f"{SAFE}, orphaned {PG}", SAFE)
def mark_has_landed():
    base = app(HOME, claim(notes=MARK))
    return on_cluster(base), base, app(HOME)


@case(f"{LOST}, finding data-loss {PG}", "quiet")
def earlier_removal_behind_a_build_that_the_change_does_not_touch():
    def tree(value, *more):
        user = workload(mounts="pg")
        web = [config(value=value, namespace="default")]
        return {ENTRY: [flux("app"), flux("web")], "app": [HOME, user, *more], "web": web}

    return on_cluster(tree("1", claim())), tree("1"), tree("2")


@case(f"{LOST}, lost {APP}", "quiet")
def earlier_removal_of_a_kustomization():
    def tree(value, *more):
        return {ENTRY: [HOME, config(value=value), *more]}

    return on_cluster(tree("1", flux("app")) | {"app": [claim()]}), tree("1"), tree("2")


@case(LOST, "quiet")
def earlier_upgrade_that_drops_a_claim():
    base = with_chart("2.0.0", config())
    return released(config(), claim()), base, base | {"README.md": "A new revision.\n"}


@case(LOST, SAFE)
def orphan_policy_has_not_landed():
    base = app(claim(), deletionPolicy="Orphan")
    return on_cluster(app(claim())), base, {ENTRY: [config(namespace="default")]}


@case(f"blocked, lost {PG}", f"blocked, rejected {PG}")
def force_is_still_on():
    cluster = on_cluster(app(HOME, claim(), force=True))
    return cluster, app(HOME, claim()), app(HOME, claim(storageClassName="fast"))


@case(f"{LOST}, finding data-loss {PG}", f"unchanged {PG}")
def claim_of_an_operator_in_a_namespace_that_goes():
    base = app(namespace(), config(namespace="default"))
    return on_cluster(base) | {PG: claim()}, base, app(config(namespace="default"))


@case(f"passes, lost {PG}", "passes")
def claim_of_an_operator_in_an_ephemeral_namespace():
    base = app(namespace(notes={"gitops-render/durability": "ephemeral"}))
    return on_cluster(base) | {PG: claim()}, base, app(config(namespace="default"))


@case(f"blocked, finding apply-rejected {PG}", "passes")
def claim_grown_by_hand():
    cluster = on_cluster(app(HOME, claim(size="10Gi")))
    return cluster, app(HOME, claim()), app(HOME, claim(size="5Gi"))


@case(f"blocked, lost {PG}", "passes")
def force_over_a_claim_grown_by_hand():
    cluster = on_cluster(app(HOME, claim(size="10Gi")))
    return cluster, app(HOME, claim()), app(HOME, claim(), force=True)


@case(f"quiet, unchanged {PG}", "quiet")
def claim_grown_by_hand_that_flux_skips():
    cluster = on_cluster(app(HOME, config(), claim(notes=MARK | ONCE, size="10Gi")))
    return cluster, *(app(HOME, config(value=n), claim(notes=MARK | ONCE)) for n in "12")


@case("quiet", "quiet")
def mark_by_hand_that_the_change_does_not_touch():
    cluster = on_cluster(app(HOME, config(), claim(notes=MARK)))
    return cluster, *(app(HOME, config(value=n), claim()) for n in "12")


def _bound(policy, *more):
    base = app(HOME, claim(), *more)
    cluster = on_cluster(app(HOME, claim(volumeName="disk"), *more))
    return cluster | {"PersistentVolume/disk": volume("disk", "pg", policy)}, base, app(HOME, *more)


@case(f"passes, lost {PG}, finding orphaned {PG}", "blocked")
def volume_says_retain():
    return _bound("Retain")


@case(f"blocked, finding data-loss {PG}", "passes")
def volume_is_older_than_its_class_that_says_retain():
    return _bound("Delete", storage_class(reclaimPolicy="Retain"))


@case(f"blocked, finding apply-rejected {PG}", "passes")
def class_outside_git_does_not_expand():
    base = app(HOME, claim())
    cluster = on_cluster(base) | {"StorageClass/standard": storage_class()}
    return cluster, base, app(HOME, claim(size="5Gi"))


@case(SAFE, "blocked")
def labels_name_another_owner():
    cluster = on_cluster(base := app(HOME, claim()))
    cluster[PG]["metadata"]["labels"][FLUX + "name"] = "other"
    return cluster, base, app(HOME)


@case(f"quiet, unchanged {PG}, unchanged StatefulSet/data/db, unchanged {APP}", "quiet")
def defaults_are_no_change():
    same = [HOME, claim(size="2048Mi", storageClassName=None), stateful_set()]
    cluster = on_cluster(app(config(), *same, force=False, interval="10m0s"))
    filled = {"volumeMode": "Filesystem", "volumeName": "disk", "storageClassName": "standard"}
    cluster[PG]["spec"] |= filled | {"resources": {"requests": {"storage": "2Gi"}}}
    return cluster, app(config(), *same), app(config(value="2"), *same)


@case(LOST, f"unchanged {PG}")
def kustomization_made_by_hand():
    base, head = (app(HOME) | {"extra": objects} for objects in ([config(), claim()], [config()]))
    cluster = on_cluster(base | {ENTRY: [flux("app"), flux("extra")]})
    root = cluster["Kustomization/flux-system/flux-system"]["status"]["inventory"]
    root["entries"] = [entry for entry in root["entries"] if "_extra_" not in entry["id"]]
    return cluster, base, head


@case(f"blocked, lost {PG}, finding release-uninstalled {RELEASE}", f"unchanged {PG}")
def release_whose_chart_is_not_at_hand():
    base = app(HOME, release())
    return installed(on_cluster(base), RELEASE, [claim()]), base, app(HOME)


@case(LOST, "passes")
def resuming_lets_an_earlier_removal_through():
    cluster = on_cluster(app(HOME, claim(), suspend=True))
    return cluster, app(HOME, suspend=True), app(HOME)


@case("quiet", "blocked")
def dependency_that_only_the_cluster_has():
    source = {"kind": "GitRepository", "name": "platform"}
    cluster = on_cluster(app(HOME)) | {"other": flux("platform", sourceRef=source)}
    return cluster, app(HOME), app(HOME, after=["platform"])


@case(f"passes, orphaned {PG}", f"passes, lost {PG}")
def retirement_has_not_landed():
    retired = claim(notes={"gitops-render/retired": "unused"})
    return on_cluster(app(HOME, claim(notes=MARK))), app(HOME, retired), app(HOME)


@case(f"blocked, lost {PG}", "quiet")
def earlier_rename_of_a_chart():
    base = with_chart("1.0.0", claim())
    base["chart/Chart.yaml"] = base["chart/Chart.yaml"].replace("wiki", "pages")
    return released(claim()), base, base
