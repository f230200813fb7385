"""Write a fleet as the files of a repository, and those of its published charts."""

import json

import yaml

from tests.conformance import tagged
from tests.conformance.lab.artifacts import Files
from tests.conformance.lab.objects import Body
from tests.conformance.random_changes.fleet import Chart, Fleet, Folder, Release
from tests.support.charts import chart_files
from tests.support.trees import ENTRY, claim, config, namespace, thing

_DEFAULTS = {"persistence": True, "size": "2Gi", "storageClass": "standard", "selector": "first"}
_CLAIM_SPEC = """{accessModes: [ReadWriteOnce], storageClassName: {{ .Values.storageClass }}, \
resources: {requests: {storage: {{ .Values.size }} } } }"""
_CLAIM = """\
{{- if and .Values.persistence (not .Values.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Values.prefix }}SUFFIXPLACE
  annotations: { HOOK{{ if KEEPS }}helm.sh/resource-policy: keep{{ end }} }
spec: CLAIM_SPEC
{{- end }}
"""
_CONFIG = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Values.prefix }}PLACE
"""
_WORKLOAD = """\
apiVersion: apps/v1
kind: KIND
metadata:
  name: {{ .Values.prefix }}PLACE
spec:
  selector:
    matchLabels: {app: {{ .Values.prefix }}-{{ .Values.selector }} }
  template:
    metadata:
      labels: {app: {{ .Values.prefix }}-{{ .Values.selector }} }
    spec:
      containers:
        - name: main
          image: example/app:1
"""
_STORAGE = {
    "Deployment": """\
{{- if .Values.persistence }}
          volumeMounts: [{name: data, mountPath: /data}]
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: {{ .Values.existingClaim | default (print .Values.prefix "SUFFIX") }}
{{- end }}
""",
    "StatefulSet": """\
          volumeMounts: [{name: state, mountPath: /state}]
  persistentVolumeClaimRetentionPolicy: {whenDeleted: WHEN_DELETED}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec: CLAIM_SPEC
""",
}


def repository_files(fleet: Fleet) -> Files:
    home = tagged.flux_namespace(fleet.tag)
    objects: dict[str | None, list[Body]] = {key: [] for key in (None, *fleet.folders)}
    for key, folder in fleet.folders.items():
        objects[folder.parent].append(_kustomization(fleet, key, folder))
        objects[key].append(config(key, namespace=home))  # so that no folder is ever empty
    for one in fleet.namespaces:
        objects[one.folder].append(namespace(one.name, one.notes))
    for one in {(one.namespace, one.name): one for one in fleet.claims}.values():
        body = claim(one.name, one.notes, one.size, one.namespace)
        body["spec"]["storageClassName"] = one.storage_class
        objects[one.folder].append(body)
    files = {tagged.BOOTSTRAP_FILE: _dump(*tagged.bootstrap(fleet.tag))}
    for release in fleet.releases:
        objects[release.folder] += _release(fleet, release)
        if release.values_folder:
            objects[release.values_folder].append(_values(release))
        if release.source == "git":
            files |= _under(f"charts/{release.chart.name}", _chart(release.chart))
    return files | {f"{key or ENTRY}/objects.yaml": _dump(*some) for key, some in objects.items()}


def registry_files(fleet: Fleet) -> Files:
    """Give the published charts, under `NAME/VERSION/`."""
    files: Files = {}
    for chart in (release.chart for release in fleet.releases if release.source != "git"):
        files |= _under(f"{chart.name}/{_version(chart)}", _chart(chart))
    return files


def _kustomization(fleet: Fleet, key: str, folder: Folder) -> Body:
    after = [fleet.folders[one].name for one in folder.depends_on]
    return tagged.kustomization(fleet.tag, folder.name, key, after=after, **folder.spec)


def _release(fleet: Fleet, release: Release) -> list[Body]:
    chart, name = release.chart, release.name
    spec = {"interval": "1h", "timeout": "90s", **release.spec}
    if release.values_folder:
        spec["valuesFrom"] = [{"kind": "ConfigMap", "name": f"{name}-values"}]
    else:
        spec["values"] = release.values
    sources = []
    if release.source == "git":
        spec["chart"] = {
            "spec": {"chart": f"./charts/{chart.name}", "sourceRef": tagged.git_source(fleet.tag)}
        }
    elif release.source == "index":
        sources.append(_source(release, "HelmRepository", url="https://charts.example.com"))
        wanted = {"chart": chart.name, "version": _version(chart)}
        spec["chart"] = {"spec": wanted | {"sourceRef": {"kind": "HelmRepository", "name": name}}}
    else:
        url = f"oci://registry.example.com/{chart.name}"
        sources.append(_source(release, "OCIRepository", url=url, ref={"tag": _version(chart)}))
        spec["chartRef"] = {"kind": "OCIRepository", "name": name}
    api_version = "helm.toolkit.fluxcd.io/v2"
    body = thing(api_version, "HelmRelease", name, release.notes, release.namespace, spec=spec)
    return [*sources, body]


def _source(release: Release, kind: str, **spec: object) -> Body:
    spec = {"interval": "1h", **spec}
    return thing(tagged.SOURCE_API, kind, release.name, namespace=release.namespace, spec=spec)


def _values(release: Release) -> Body:
    data = {"values.yaml": json.dumps(release.values)}
    return thing("v1", "ConfigMap", f"{release.name}-values", None, release.namespace, data=data)


def _chart(chart: Chart) -> Files:
    templates = {"claim": _CLAIM, "config": _CONFIG}
    if chart.workload:
        templates["workload"] = _WORKLOAD + _STORAGE[chart.workload]
    if chart.own_namespace:
        templates["namespace"] = _dump(namespace(chart.own_namespace))
    blanks = {
        "SUFFIX": chart.claim_suffix,
        "PLACE": "\n  namespace: {{ .Release.Namespace }}" if chart.names_namespace else "",
        "HOOK": f"helm.sh/hook: '{chart.hook}', " if chart.hook else "",
        "KEEPS": "true" if chart.always_keeps else ".Values.keep",
        "KIND": chart.workload or "",
        "WHEN_DELETED": chart.when_deleted,
        "CLAIM_SPEC": _CLAIM_SPEC,
    }
    files = {"values.yaml": _dump(_DEFAULTS | {"prefix": chart.name})}
    for name, text in templates.items():
        for blank, filling in blanks.items():
            text = text.replace(blank, filling)
        files[f"templates/{name}.yaml"] = text
    return chart_files(files, chart.name, _version(chart))


def _version(chart: Chart) -> str:
    return f"{chart.version}.0.0"


def _under(folder: str, files: Files) -> Files:
    return {f"{folder}/{path}": text for path, text in files.items()}


def _dump(*bodies: Body) -> str:
    unshared = json.loads(json.dumps(bodies))  # or the writer would use anchors
    return yaml.dump_all(
        unshared, Dumper=yaml.CSafeDumper, default_flow_style=None, sort_keys=False
    )
