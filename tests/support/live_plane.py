"""A real API server that keeps an audit log, and a user with the documented least role."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

from tests.conformance.lab.api import Api, eventually
from tests.conformance.races.driver import STAND_INS, stand_in
from tests.support.commands import ROOT
from tests.support.control_plane import control_plane
from tests.support.trees import namespace

ROLE = ROOT / "docs" / "ci" / "live-role.yaml"
USER = "system:serviceaccount:flux-system:render-live"
_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "Metadata", "users": [USER]}],
}
_FIRST = ("Namespace", "CustomResourceDefinition")


class LivePlane(Api):
    """With no controllers, so objects stay as they are made. Its context is named `least`."""

    def __init__(self, plane):
        super().__init__(plane)
        self.kubeconfig = plane.folder / "least"
        self.create(namespace("flux-system"))
        for group, kind, version in STAND_INS:
            self._make(stand_in(group, kind, version))
        plane.kubectl("apply", f"--filename={ROLE}")
        token = plane.kubectl("create", "token", "render-live", "--namespace=flux-system").stdout
        config = json.loads(plane.kubeconfig.read_text())
        config["users"][0]["user"]["token"] = token.strip()
        config["current-context"] = ""
        config["contexts"][0]["name"] = "least"
        self.kubeconfig.write_text(json.dumps(config))

    def requests(self):
        """List what the API server has logged of that user."""
        lines = (self.plane.folder / "audit.log").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def fill(self, objects):
        """Make the objects, and stand-ins for the Namespaces and definitions that they need."""
        bodies = [body for name, body in objects.items() if name != "Namespace/flux-system"]
        groups = {b["spec"]["group"] for b in bodies if b["kind"] == _FIRST[1]}
        groups |= {group for group, _, _ in STAND_INS}
        more = {}
        for body in bodies:
            (group, _, version), kind = body["apiVersion"].rpartition("/"), body["kind"]
            if "." in group and not group.endswith(".k8s.io") and group not in groups:
                more[kind] = stand_in(group, kind, version)
            space = body["metadata"].get("namespace", "default")
            if space not in ("default", "flux-system") and f"Namespace/{space}" not in objects:
                more[space] = namespace(space)
        bodies += more.values()
        with ThreadPoolExecutor(4) as pool:
            for is_first in (True, False):
                list(pool.map(self._make, [b for b in bodies if (b["kind"] in _FIRST) == is_first]))
        return bodies

    @contextlib.contextmanager
    def holding(self, objects):
        made = self.fill(objects)
        try:
            yield
        finally:
            for body in sorted(made, key=lambda body: body["kind"] in _FIRST):
                self._remove(body)

    def _make(self, body):
        """By a server-side apply, as Flux does."""
        is_helms = "helm.toolkit.fluxcd.io/name" in body["metadata"].get("labels", {})
        self.apply(body, "helm-controller" if is_helms else "kustomize-controller")
        if body["kind"] == _FIRST[1]:
            self.await_served(body)

    def _remove(self, body):
        self.delete(body)
        if body["kind"] == "Namespace":
            self.finalize(body)
        elif body["kind"] != _FIRST[1]:
            self.patch(body, {"metadata": {"finalizers": None}})
        eventually(lambda: not self.get(body), "an object to go")


@contextlib.contextmanager
def live_plane(folder):
    (folder / "policy.json").write_text(json.dumps(_POLICY))
    flags = [f"--audit-policy-file={folder}/policy.json", f"--audit-log-path={folder}/audit.log"]
    with control_plane(folder, None, flags) as plane:
        yield LivePlane(plane)
