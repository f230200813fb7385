"""Every example against a real API server."""

import json
import time

import pytest
import yaml

from render.kube.kinds import BUILT_IN_GROUPS, PLACEHOLDERS
from render.kube.objects import pod_spec
from tests.support.control_plane import control_plane
from tests.support.estates import EXAMPLES, PRUNE, objects_in
from tests.support.trees import namespace

WARN = "pod-security.kubernetes.io/warn"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("cluster"), controller_flags=None) as plane:
        yield plane


def apply(cluster, bodies, *flags):
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": list(bodies)})
    options = ["--server-side", "--force-conflicts", "--validate=strict", *flags]
    return cluster.kubectl("apply", *options, "--filename=-", stdin=listed)


def accept(cluster, objects):
    """What the server warns of. A namespace with no level gets the strictest that can pass.

    That is `restricted`, unless a Pod mounts NFS, which that level never allows.
    """
    built_in = [o for o in objects if o["apiVersion"].rpartition("/")[0] in BUILT_IN_GROUPS]
    for body in built_in:
        body.pop("sops", None)  # as Flux does when it decrypts
    namespaces = [body for body in built_in if body["kind"] == "Namespace"]
    for body in namespaces:
        inside = [o for o in built_in if o["metadata"].get("namespace") == body["metadata"]["name"]]
        has_nfs = any("nfs" in volume for o in inside for volume in pod_spec(o).get("volumes", ()))
        body["metadata"]["labels"].setdefault(WARN, "baseline" if has_nfs else "restricted")
    used = {body["metadata"].get("namespace") for body in built_in}
    foreign = used - {None, *(body["metadata"]["name"] for body in namespaces)}
    apply(cluster, [*namespaces, *map(namespace, sorted(foreign))])
    said = apply(cluster, built_in, "--dry-run=server").stderr
    return [line for line in said.splitlines() if "PEM data" not in line]  # an empty certificate


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_every_built_in_object_is_accepted_without_a_warning(cluster, example):
    assert accept(cluster, objects_in(example / "rendered").values()) == []


def test_a_root_workload_does_get_a_warning(cluster, estate):
    estate.project("root", "workloads: {w: {image: i, user: 0}}")
    assert "would violate PodSecurity" in "".join(accept(cluster, estate.objects().values()))


def test_placeholders_of_every_type_and_restore_jobs(cluster, estate):
    secrets = {f"s{n}": {"type": type_, "filled": True} for n, type_ in enumerate(PLACEHOLDERS)}
    estate.copy("full").project("types", f"secrets: {json.dumps(secrets)}")
    jobs = [
        yaml.safe_load(estate.ok("restore", *arguments, "--env=dev").out)
        for arguments in (["notes/uploads"], ["data/postgres", "--offsite"])
    ]
    assert accept(cluster, [*estate.objects().values(), *jobs]) == []


def test_the_guard_refuses_until_the_mark_is_gone(cluster, estate):
    estate.platform("guard: true").project(
        "guarded",
        """claims:
          kept: {size: 1Gi, durability: recoverable}
          cache: {size: 1Gi, durability: reconstructible}""",
    )
    objects = [body for body in estate.objects().values() if body["kind"] != "Kustomization"]
    apply(cluster, sorted(objects, key=lambda body: body["kind"] != "Namespace"))

    def delete(target, *flags):
        return cluster.kubectl("delete", target, "-n=guarded", "--wait=false", *flags, check=False)

    deadline = time.monotonic() + 60
    while not delete("pvc/kept", "--dry-run=server").returncode:  # a policy takes a moment to load
        assert time.monotonic() < deadline
    assert delete("pvc/cache").returncode == 0
    for target in ("pvc/kept", "namespace/guarded"):
        assert "render keeps this object" in delete(target).stderr
        cluster.kubectl("annotate", target, "-n=guarded", f"{PRUNE}-")
        assert delete(target).returncode == 0
