"""helm-controller's loop around the real helm, with none of the product's code."""

import json
import subprocess
from dataclasses import dataclass, field

from tests.conformance.repository import name_of
from tests.support.charts import archive, chart_files
from tests.support.commands import program
from tests.support.trees import app, files_of, namespace, thing


@dataclass(frozen=True)
class Release:
    """One side: a HelmRelease, and the objects of its chart. They name no namespace."""

    objects: list
    chart: str = "app"
    spec: dict = field(default_factory=dict)
    template: str = "BODY"

    @property
    def name(self):
        return self.spec.get("releaseName", "app")


@dataclass(frozen=True)
class Change:
    base: Release | None
    head: Release | None
    in_git: list = field(default_factory=list)
    """Marked objects that the base applies from Git, and that the head leaves to the chart."""

    def write(self, folder, home):
        """Two trees and their charts, for the namespace `home`."""
        files = {}
        for side, release, version in [("before", self.base, 1), ("after", self.head, 2)]:
            objects = [namespace(home), *(placed(b, home) for b in self.in_git if version == 1)]
            if release:
                source = {"kind": "HelmRepository", "name": "charts"}
                chart = {"chart": release.chart, "version": f"{version}.0.0", "sourceRef": source}
                spec = {"chart": {"spec": chart}} | release.spec
                objects.append(
                    thing("helm.toolkit.fluxcd.io/v2", "HelmRelease", "app", None, home, spec=spec)
                )
                templates = {
                    f"templates/{n}.yaml": release.template.replace("BODY", json.dumps(body))
                    for n, body in enumerate(release.objects)
                }
                files[f"charts/{release.chart}-{version}.0.0.tgz"] = archive(
                    chart_files(templates, release.chart, chart["version"])
                )
            files |= {f"{side}/{path}": text for path, text in files_of(app(*objects)).items()}
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)


def placed(body, home):
    return body | {"metadata": body["metadata"] | {"namespace": home}}


def play(cluster, change, folder, home):
    """Which objects existed, which of them lost their UID, and whether helm stays refused."""

    def helm(*arguments):
        command = [program("helm"), *arguments, f"-n={home}", "--kubeconfig"]
        return not subprocess.run(
            [*command, cluster.plane.kubeconfig], capture_output=True
        ).returncode

    def release(verb, side, version):
        chart = folder / "charts" / f"{side.chart}-{version}.0.0.tgz"
        flags = ["--take-ownership", "--force-conflicts", "--disable-openapi-validation"]
        return helm(verb, side.name, chart, *flags)

    def uids():
        found = {name_of(body): cluster.get(body) for body in watched}
        return {
            name: body["metadata"]["uid"]
            for name, body in found.items()
            if body and "deletionTimestamp" not in body["metadata"]
        }

    def remediation(action):
        fields = head.spec.get(action, {}).get("remediation", {})
        usual = "uninstall" if action == "install" else "rollback"
        return fields.get("retries") and fields.get("strategy", usual)

    base, head = change.base, change.head
    watched = [placed(body, home) for body in [*change.in_git, *(base.objects if base else [])]]
    cluster.create(namespace(home))
    for body in change.in_git:
        cluster.create(placed(body, home))
    assert not base or release("install", base, 1)
    before = uids()

    installed, refused = bool(base), False
    if base and (not head or (base.name, base.chart) != (head.name, head.chart)):
        assert helm("uninstall", base.name, "--wait")
        installed = False
    if head and installed and not release("upgrade", head, 2):
        refused = True
        if remediation("upgrade") == "rollback":
            helm("rollback", head.name, "--force-conflicts")
        elif remediation("upgrade"):
            assert helm("uninstall", head.name, "--wait")
            installed = refused = False
    if head and not installed and not release("install", head, 2):
        refused = True
        if remediation("install"):
            helm("uninstall", head.name, "--wait")
    after = uids()
    return set(before), {name for name in before if after.get(name) != before[name]}, refused
