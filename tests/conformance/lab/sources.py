"""Stand in for source-controller. It asks no host: a play says what each one would answer."""

import hashlib
import json
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from tests.conformance.lab.api import Write, path_of
from tests.conformance.lab.artifacts import ArtifactServer, Files, unpacked
from tests.conformance.lab.objects import (
    Body,
    Objects,
    is_suspended,
    of_kind,
    referred_to,
    status,
)


@dataclass(frozen=True)
class Revision:
    commit: str
    files: Files


class Sources:
    """One Git repository, which every GitRepository of a play reads, and published charts."""

    def __init__(self, server: ArtifactServer, charts: dict[str, bytes]) -> None:
        self._server = server
        self._charts = [unpacked(archive) for archive in charts.values()]
        self._revisions: dict[str, Revision] = {}
        self._head: Body | None = None
        self._built: dict[tuple[str, int, str], Body | None] = {}

    def push(self, revision: Revision) -> None:
        name = f"main@sha1:{revision.commit}"
        self._revisions[name] = revision
        self._head = self._server.store(revision.files, name)

    def writes(self, objects: Objects) -> Iterator[Write]:
        kinds = ("GitRepository", "HelmRepository", "OCIRepository", "HelmChart")
        for source in of_kind(objects, *kinds):
            artifact = None if is_suspended(source) else self._artifact(source, objects)
            if artifact and not _has(source, artifact):
                yield Write("PATCH", f"{path_of(source)}/status", _stored(source, artifact))

    def _artifact(self, source: Body, objects: Objects) -> Body | None:
        if source["kind"] == "GitRepository":
            return self._head
        origin = ""
        if source["kind"] == "HelmChart":
            origin = _revision(objects.get(referred_to(source, source["spec"]["sourceRef"]), {}))
            if not origin:
                return None
        key = source["metadata"]["uid"], source["metadata"]["generation"], origin
        if key not in self._built:
            self._built[key] = self._build(source, origin)
        return self._built[key]

    def _build(self, source: Body, origin: str) -> Body | None:
        spec = source["spec"]
        if source["kind"] == "HelmRepository":
            return self._server.store({}, "index")
        if source["kind"] == "OCIRepository":
            tag = spec.get("ref", {}).get("tag")
            chart = self._published(posixpath.basename(spec["url"]), tag)
            digest = hashlib.sha256(json.dumps(chart).encode()).hexdigest()
            return self._store_chart(chart, f"{tag or _version(chart)}@sha256:{digest}")
        if origin in self._revisions:
            return self._chart_from_git(source, self._revisions[origin])
        chart = self._published(spec["chart"], spec["version"])
        return self._store_chart(chart, _version(chart))

    def _published(self, name: str, version: str | None) -> Files:
        """Take a range to mean the newest. A chart that the play does not have is empty."""
        versions = {_version(one): one for one in self._charts if _metadata(one)["name"] == name}
        if versions:
            return versions.get(version) or versions[max(versions)]
        is_exact = version and version.count(".") == 2 and not set(version) & set("x*^~<> ")
        metadata = {"apiVersion": "v2", "name": name, "version": version if is_exact else "1.0.0"}
        return {"Chart.yaml": json.dumps(metadata)}

    def _chart_from_git(self, source: Body, revision: Revision) -> Body | None:
        """Mirror the local chart builder, which keeps its last archive until the version moves."""
        folder = posixpath.normpath(source["spec"]["chart"]) + "/"
        chart = {
            path.removeprefix(folder): text
            for path, text in revision.files.items()
            if path.startswith(folder)
        }
        if "Chart.yaml" not in chart:
            return None
        metadata = _metadata(chart)
        if source["spec"]["reconcileStrategy"] == "Revision":
            metadata["version"] += f"+{revision.commit[:12]}"
            chart["Chart.yaml"] = json.dumps(metadata)
        last = status(source)
        is_cached = last.get("observedGeneration") == source["metadata"]["generation"] and last[
            "artifact"
        ]["path"] == _archive_name(chart)
        return last["artifact"] if is_cached else self._store_chart(chart, metadata["version"])

    def _store_chart(self, chart: Files, revision: str) -> Body:
        top = _metadata(chart)["name"]
        files = {f"{top}/{path}": text for path, text in chart.items()}
        return self._server.store(files, revision) | {"path": _archive_name(chart)}


def _metadata(chart: Files) -> Body:
    return yaml.load(chart["Chart.yaml"], yaml.CSafeLoader)


def _version(chart: Files) -> str:
    return str(_metadata(chart)["version"])


def _archive_name(chart: Files) -> str:
    return f"{_metadata(chart)['name']}-{_version(chart)}.tgz"


def _revision(source: Body) -> str:
    return status(source).get("artifact", {}).get("revision", "")


def _has(source: Body, artifact: Body) -> bool:
    is_current = status(source).get("observedGeneration") == source["metadata"]["generation"]
    return is_current and status(source).get("artifact") == artifact


def _stored(source: Body, artifact: Body) -> Body:
    generation = source["metadata"]["generation"]
    ready = {
        "type": "Ready",
        "status": "True",
        "reason": "Succeeded",
        "message": "stored",
        "observedGeneration": generation,
        "lastTransitionTime": artifact["lastUpdateTime"],
    }
    return {
        "status": {"observedGeneration": generation, "artifact": artifact, "conditions": [ready]}
    }
