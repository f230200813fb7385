"""What `render build` writes, applied by Flux's library. Objects are told apart by UID."""

import base64
import itertools
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.conformance.races.flux import Flux
from tests.support.estates import Estate
from tests.support.pages import follow
from tests.support.trees import FLUX, claim, namespace, secret

RENDERED = "rendered/clusters/main"
HANDOVER = "docs/importing.md#Import a running app"
RETARGETING = "docs/moving-data.md#Move or rename a Project"
RETIREMENT = "docs/moving-data.md#Delete a Project or a PVC"
MARK_LINE = f"    {FLUX}prune: disabled\n"
ONCE_LINE = f"    {FLUX}ssa: IfNotPresent\n"
NOTES = {
    "Namespace/notes",
    "PersistentVolumeClaim/notes/uploads",
    "PersistentVolumeClaim/notes/uploads-backup",
}
THUMBNAILS = "PersistentVolumeClaim/notes/thumbnails"
WIKI = {"Namespace/wiki", "PersistentVolumeClaim/wiki/pages"}
WORKLOAD = "workloads: {web: {image: example/web}}"


def tree(estate):
    """The files that Flux reads."""
    files = estate.files().items()
    return {
        name: data.decode()
        for name, data in files
        if name.startswith(("rendered/", "clusters/", "apps/"))
    }


def rendered(estate):
    estate.ok("build")
    return tree(estate)


def without(files, line, *names):
    assert all(line in files[name] for name in names)
    return files | {name: files[name].replace(line, "") for name in names}


def merges(page, folder, count):
    """The trees of a page's first commits."""
    return [tree(estate) for estate, _ in itertools.islice(follow(page, folder), count)]


def losses(cluster, entry, first, *later, ignoring=()):
    """For each merge, the objects that are deleted or replaced. It must not depend on the order,
    and everything must apply."""

    def play(choose):
        flux = Flux(cluster, entry, first, *later)
        flux.bootstrap(first)
        found = []
        for files in later:
            assert flux.errors() == {}
            before = flux.uids()
            flux.merge(files, choose)
            lost = (name for name, uid in before.items() if flux.uids().get(name) != uid)
            found.append({name for name in lost if not name.startswith(ignoring)})
        assert flux.errors() == {}
        return found

    def at_random(seed):
        chance = random.Random(seed)
        return lambda ready, key: chance.choice(ready)

    with ThreadPoolExecutor() as pool:
        one, *others = pool.map(play, [min, max, at_random(1)])
    assert others == [one] * len(others)
    return one


def data_in(lost):
    return {name for name in lost if name.startswith(("Namespace/", "PersistentVolumeClaim/"))}


@pytest.fixture
def starter(tmp_path):
    return Estate(tmp_path / "estate").copy("starter")


@pytest.fixture
def estate(tmp_path):
    return Estate(tmp_path / "estate")


def dropped(files, project):
    return {name: text for name, text in files.items() if project not in name}


def test_a_pruned_project_loses_its_workloads_and_keeps_its_data(cluster, starter):
    files = tree(starter)
    [lost] = losses(cluster, RENDERED, files, dropped(files, "notes"))
    assert {"Deployment/notes/web", "CronJob/notes/digest", "Service/notes/web"} <= lost
    assert data_in(lost) == {THUMBNAILS}


def test_without_the_namespaces_mark_the_marked_claims_die(cluster, starter):
    files = without(tree(starter), MARK_LINE, "rendered/projects/default/notes/namespace.yaml")
    [lost] = losses(cluster, RENDERED, files, dropped(files, "notes"))
    assert data_in(lost) == NOTES | {THUMBNAILS}


@pytest.mark.parametrize("is_marked", [True, False])
def test_after_a_handover_only_the_new_owners_mark_counts(cluster, tmp_path, is_marked):
    _, protected, handed_over = merges(HANDOVER, tmp_path, 3)
    if not is_marked:
        handed_over = without(
            handed_over, MARK_LINE, "rendered/projects/default/wiki/namespace.yaml"
        )
    trees = protected, handed_over, dropped(handed_over, "wiki")
    at_handover, at_removal = losses(cluster, "clusters/main", *trees)
    assert at_handover == set()
    assert "Deployment/wiki/web" in at_removal
    everything = WIKI | {"PersistentVolumeClaim/wiki/pages-backup"}
    assert data_in(at_removal) == (set() if is_marked else everything)


def test_a_handover_there_and_back_replaces_no_object_of_the_app(cluster, tmp_path):
    found = losses(
        cluster,
        "clusters/main",
        *merges(HANDOVER, tmp_path, 5),
        ignoring="Kustomization/",
    )
    assert found == [set()] * 4


def test_retargeting_deletes_only_the_old_placement(cluster, tmp_path):
    opened, started, deleted = losses(cluster, RENDERED, *merges(RETARGETING, tmp_path, 4))
    assert opened == data_in(started) == set()
    assert all("lab" in name for name in started | deleted)
    claims = {f"PersistentVolumeClaim/wiki-lab/{name}" for name in ("pages", "pages-backup")}
    assert data_in(deleted) == {"Namespace/wiki-lab", *claims}


def test_retirement_stops_the_workloads_first_and_deletes_the_data_second(
    cluster, starter, tmp_path
):
    trees = tree(starter), *merges(RETIREMENT, tmp_path, 2)
    first, second = losses(cluster, RENDERED, *trees)
    assert "Deployment/notes/web" in first
    assert (data_in(first), data_in(second)) == (set(), NOTES | {THUMBNAILS})


def test_retiring_one_claim_deletes_it_and_its_backup_alone(cluster, starter, tmp_path):
    trees = tree(starter), *merges(RETIREMENT, tmp_path, 4)[2:]
    first, second = losses(cluster, RENDERED, *trees)
    assert (data_in(first), second) == (set(), NOTES - {"Namespace/notes"})


def test_a_first_claim_applies_cleanly_to_a_running_workload(cluster, estate):
    before = rendered(estate.project("app", WORKLOAD))
    mounted = "workloads: {web: {image: example/web, mounts: {/data: {claim: files}}}}"
    after = rendered(
        estate.project("app", mounted + "\nclaims: {files: {size: 1Gi, durability: recoverable}}")
    )
    assert "type: Recreate" in after["rendered/projects/default/app/workload-web.yaml"]
    assert losses(cluster, RENDERED, before, after) == [set()]


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize("source", ["filled: true", "copy: {from: shared/tls}"])
def test_a_filled_placeholder_keeps_its_data_only_under_if_not_present(cluster, estate, source):
    files = rendered(
        estate.project("app", f"secrets: {{tls: {{type: kubernetes.io/tls, {source}}}}}")
    )
    flux = Flux(cluster, RENDERED, files)
    flux.bootstrap(files)
    [name] = [name for name in flux.live if name.startswith("Secret/")]
    data, uids = {"tls.crt": encoded("certificate"), "tls.key": encoded("key")}, flux.uids()
    flux.patch(name, {"data": data}, manager="replicator")
    flux.merge(files)
    flux.look()
    assert (flux.live[name]["data"], flux.uids()) == (data, uids)
    flux.merge(without(files, ONCE_LINE, "rendered/projects/default/app/secrets.yaml"))
    assert (flux.live[name]["data"], flux.uids()) == ({"tls.crt": "", "tls.key": ""}, uids)


def test_a_default_copy_that_exists_is_left_alone_and_an_explicit_source_replaces_it(
    cluster, estate
):
    estate.platform("secrets: {defaultSource: shared}")
    user = "workloads: {web: {image: example/web, envFrom: [{secret: key}]}}\n"
    default = rendered(estate.project("app", user + "secrets: {key: {copy: {}}}"))
    explicit = rendered(estate.project("app", user + "secrets: {key: {copy: {from: vault/key}}}"))
    flux = Flux(cluster, RENDERED, default, explicit)
    flux.create(namespace("app"))
    theirs = flux.create(secret("key", namespace="app", data={"password": encoded("theirs")}))
    flux.bootstrap(default)
    assert flux.live["Secret/app/key"] == theirs

    flux.merge(explicit)
    [source] = flux.live["Deployment/app/web"]["spec"]["template"]["spec"]["containers"][0][
        "envFrom"
    ]
    used = flux.live[f"Secret/app/{source['secretRef']['name']}"]["metadata"]
    assert used["uid"] != theirs["metadata"]["uid"]
    assert used["annotations"]["replicator.v1.mittwald.de/replicate-from"] == "vault/key"
    assert flux.live["Secret/app/key"] == theirs  # Flux never owned it, so cannot prune it

    ours = Flux(cluster, RENDERED, default, explicit)
    ours.bootstrap(default)
    ours.merge(explicit)
    assert [name for name in ours.live if name.startswith("Secret/")] == [
        f"Secret/app/{used['name']}"
    ]


def test_what_is_create_only_and_exists_is_never_touched(cluster, estate):
    body = "namespace: {createOnly: true}\n"
    body += "claims: {files: {size: 9Gi, durability: recoverable, createOnly: true}}\n"
    estate.project("other", WORKLOAD)
    live = rendered(estate.project("app", body))
    retired = rendered(estate.project("app", body + "retire: done"))
    flux = Flux(cluster, RENDERED, live, retired)
    theirs = [flux.create(namespace("app")), flux.create(claim("files", namespace="app"))]
    flux.bootstrap(live)
    for files in (live, retired, dropped(retired, "app")):
        flux.merge(files)
        assert flux.errors() == {}
        assert [cluster.get(body) for body in theirs] == theirs
    assert "Kustomization/flux-system/default-app" not in flux.live
