"""Start and stop the cluster: the control plane, Flux's controllers and the stand-ins."""

import contextlib
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import yaml

from tests.conformance.lab import kubelet
from tests.conformance.lab.api import Api, Refused, Write, path_of
from tests.conformance.lab.artifacts import ArtifactServer
from tests.conformance.lab.mirror import Mirror
from tests.conformance.lab.objects import APPLIERS, Body, Objects, is_terminating, name_of, of_kind
from tests.support.commands import program
from tests.support.control_plane import THRIFTY_GO, control_plane

StandIn = Callable[[Objects], Iterable[Write]]
"""Looks at objects, and tells what its controller would write next."""

_CONTROLLERS = (
    *("namespace", "serviceaccount", "garbagecollector", "resourcequota"),
    *("persistentvolume-binder", "pvc-protection", "pv-protection"),
    *("deployment", "replicaset", "statefulset", "daemonset", "job"),
    *("disruption", "horizontalpodautoscaling"),
)
_MANAGER_FLAGS = (
    f"--controllers={','.join(_CONTROLLERS)}",
    "--concurrent-namespace-syncs=20",
    "--kube-api-qps=2000",
    "--kube-api-burst=2000",
    "--pvclaimbinder-sync-period=2s",
    "--horizontal-pod-autoscaler-sync-period=2s",
)
_SERVER_FLAGS = (
    "--enable-priority-and-fairness=false",
    "--feature-gates=SizeBasedListCostEstimate=false",
    "--disable-admission-plugins=TaintNodesByCondition",
)
_FLUX_FLAGS = (
    "--metrics-addr=127.0.0.1:0",
    "--health-addr=127.0.0.1:0",
    "--concurrent=20",
    "--http-retry=1",
    "--requeue-dependency=3s",
    "--kube-api-qps=2000",
    "--kube-api-burst=2000",
)
_FLUX_CONTROLLERS = {
    "kustomize-controller": (
        "--no-remote-bases",
        "--feature-gates=ObjectLevelWorkloadIdentity=true",
    ),
    "helm-controller": (),
}


class Cluster:
    def __init__(self, api: Api, mirror: Mirror, artifacts: ArtifactServer) -> None:
        self.api, self.mirror, self.artifacts = api, mirror, artifacts
        self.folder = api.plane.folder
        self._stand_ins: list[tuple[str, StandIn]] = []
        self._own = {body["metadata"]["uid"] for body in mirror.objects().values()}

    def objects(self, tag: str = "") -> Objects:
        """Give the objects of one play, or all but those that the cluster was born with."""
        found = self.mirror.objects(tag).items()
        return {name: body for name, body in found if not self._is_own(body)}

    def _is_own(self, body: Body) -> bool:
        is_default_account = (body["kind"], body["metadata"]["name"]) == (
            "ServiceAccount",
            "default",
        )
        return is_default_account or body["metadata"]["uid"] in self._own

    @contextlib.contextmanager
    def standing_in(self, tag: str, *stand_ins: StandIn) -> Iterator[None]:
        """Let stand-ins act on the objects of one play."""
        entries = [(tag, stand_in) for stand_in in stand_ins]
        self._stand_ins.extend(entries)
        try:
            yield
        finally:
            for entry in entries:
                self._stand_ins.remove(entry)

    def pending_writes(self, tag: str) -> list[Write]:
        objects = self.objects(tag)
        stand_ins = [stand_in for of, stand_in in self._stand_ins.copy() if of == tag]
        return [write for stand_in in stand_ins for write in stand_in(objects)]

    def run_stand_ins(self) -> None:
        for _ in self.mirror.changes():
            for tag in {tag for tag, _ in self._stand_ins.copy()}:
                for write in self.pending_writes(tag):
                    # The mirror may lag. A write that is still needed comes up again.
                    with contextlib.suppress(Refused):
                        self.api.request(write.method, write.path, write.body)

    def clear(self, tag: str = "") -> None:
        """Remove what a play has left, without asking Flux or waiting for a finalizer."""

        def remove_some() -> list[str]:
            objects = self.objects(tag)
            for body in of_kind(objects, *APPLIERS) or objects.values():
                with contextlib.suppress(Refused):  # by a policy that has yet to go itself
                    self._remove(body, is_last=len(of_kind(objects, "Namespace")) == len(objects))
            return [f"{name} is still there" for name in objects]

        self.mirror.wait_until_none(remove_some)

    def _remove(self, body: Body, is_last: bool) -> None:
        if body["kind"] == "Namespace":
            if is_last:
                self._remove_namespace(body)
            return
        if body["kind"] in APPLIERS and not body["spec"].get("suspend"):
            self.api.patch(body, {"spec": {"suspend": True}})
        if body["kind"] == "Pod":
            self.api.request("DELETE", f"{path_of(body)}?gracePeriodSeconds=0")
        elif not is_terminating(body):
            self.api.delete(body)
        if body["metadata"].get("finalizers") and body["kind"] != "CustomResourceDefinition":
            self.api.patch(body, {"metadata": {"finalizers": None}})

    def _remove_namespace(self, namespace: Body) -> None:
        """Skip the namespace controller, which waits five seconds and then lists every kind."""
        name = namespace["metadata"]["name"]
        self.api.delete(namespace)
        self.api.request("DELETE", f"/api/v1/namespaces/{name}/serviceaccounts/default")
        self.api.request("DELETE", f"/apis/apps/v1/namespaces/{name}/controllerrevisions")
        self.api.finalize(namespace)


@contextlib.contextmanager
def running_cluster(folder: Path) -> Iterator[Cluster]:
    """Start one with its state and its logs in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as running:
        plane = running.enter_context(control_plane(folder, _MANAGER_FLAGS, _SERVER_FLAGS))
        api, artifacts = Api(plane), ArtifactServer()
        running.callback(artifacts.stop)
        mirror = Mirror(api)
        running.callback(mirror.stop)
        _install(api, mirror)
        for name, flags in _FLUX_CONTROLLERS.items():
            running.enter_context(_controller(name, flags, api, artifacts))
        cluster = Cluster(api, mirror, artifacts)
        threading.Thread(target=cluster.run_stand_ins, daemon=True).start()
        yield cluster


def _install(api: Api, mirror: Mirror) -> None:
    """Add the node, and the CRDs that the Makefile has put beside the controllers."""
    folder = Path(program("helm-controller")).with_name("crds")
    definitions = [yaml.load(file.read_bytes(), yaml.CSafeLoader) for file in folder.iterdir()]
    for body in (*definitions, kubelet.NODE):
        api.create(body)
    for definition in definitions:
        api.await_served(definition)
    names = [name_of(body) for body in (*definitions, kubelet.NODE)]
    mirror.wait_until_none(lambda: [name for name in names if name not in mirror.objects()])


@contextlib.contextmanager
def _controller(
    name: str, flags: Iterable[str], api: Api, artifacts: ArtifactServer
) -> Iterator[None]:
    folder = api.plane.folder
    environment = {
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "KUBECONFIG": str(api.plane.kubeconfig),
        "RUNTIME_NAMESPACE": "flux-system",
        **THRIFTY_GO,
        # Go bypasses a proxy for loopback only, so a tree that names a host gets a refusal.
        "HTTP_PROXY": artifacts.url,
        "HTTPS_PROXY": artifacts.url,
    }
    command = [program(name), *_FLUX_FLAGS, *flags]
    with (
        open(folder / f"{name}.log", "wb") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            yield
        finally:
            process.kill()
