"""A cluster without Flux's controllers, where the caller applies through Flux's own library."""

import contextlib
import itertools
import json
import subprocess
import threading
from concurrent.futures import Future

from tests.conformance.lab.api import PATIENCE, Api, plural
from tests.support.commands import program
from tests.support.control_plane import control_plane
from tests.support.trees import definition, namespace

STAND_INS = [
    ("kustomize.toolkit.fluxcd.io", "Kustomization", "v1"),
    ("source.toolkit.fluxcd.io", "GitRepository", "v1"),
    ("helm.toolkit.fluxcd.io", "HelmRelease", "v2"),
]
_CONTROLLER_FLAGS = [
    # With no workload controllers, no Pod exists to hold a claim or to slow a deletion.
    "--controllers=namespace,serviceaccount,persistentvolume-binder,pvc-protection,pv-protection",
    "--concurrent-namespace-syncs=20",
    "--kube-api-qps=2000",
    "--kube-api-burst=2000",
    "--pvclaimbinder-sync-period=1h",
]


class Driver:
    """The Go program in go/driver, shared by many threads."""

    def __init__(self, program, kubeconfig):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen([program, kubeconfig], **pipes)
        self._waiting, self._numbers, self._writing = {}, itertools.count(), threading.Lock()
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def _read(self):
        for answer in map(json.loads, self._process.stdout):
            self._waiting.pop(answer["id"]).set_result(answer)
        for future in list(self._waiting.values()):
            future.set_exception(RuntimeError("the driver has ended"))

    def ask(self, verb, owner, objects, **options):
        future = Future()
        with self._writing:
            number = next(self._numbers)
            self._waiting[number] = future
            request = {"id": number, "verb": verb, "objects": objects, **owner, **options}
            print(json.dumps(request), file=self._process.stdin, flush=True)
        return future.result(PATIENCE)

    def close(self):
        with self._process:
            self._process.kill()
            self._reader.join()


class DrivenCluster(Api):
    def __init__(self, plane, driver):
        super().__init__(plane)
        self.driver = driver
        self._tags = itertools.count()

    def new_tag(self):
        return f"t{next(self._tags)}"


@contextlib.contextmanager
def driven_cluster(folder):
    with (
        control_plane(folder, _CONTROLLER_FLAGS) as plane,
        contextlib.closing(Driver(program("driver"), plane.kubeconfig)) as driver,
    ):
        owner = {"name": "bootstrap", "namespace": "flux-system"}
        objects = [namespace("flux-system"), *(stand_in(*kind) for kind in STAND_INS)]
        assert driver.ask("apply", owner, objects)["error"] == ""
        yield DrivenCluster(plane, driver)


def stand_in(group, kind, version):
    body = definition(group, kind, version=version)
    body["spec"]["names"]["plural"] = plural(kind)
    body["metadata"]["name"] = f"{plural(kind)}.{group}"
    if group.endswith(".k8s.io"):
        body["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved, a stand-in"}
    return body
