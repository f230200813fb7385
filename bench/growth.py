"""How the time of `render diff` grows, for changes that invite quadratic work."""

from collections.abc import Callable
from typing import NamedTuple

from bench.flux import CLUSTER, bootstrap, kustomization
from bench.timing import RENDER, print_heading, print_row, timed, write_files

PASSES, BLOCKED = 0, 1


def run(root, _sizes, runs):
    print_heading("Change, at 1x", "1x", "10x", "Growth", "MB at 10x")
    for case in CASES:
        small, large = (measure(root, case, case.size * times, runs or 1) for times in (1, 10))
        print_row(
            case.title.format(case.size),
            *(f"{sample.cpu_seconds:.2f} s" for sample in (small, large)),
            f"{large.cpu_seconds / small.cpu_seconds:.1f}",
            f"{large.megabytes:.0f}",
        )


def measure(root, case, size, runs):
    folder = root / f"{case.sides.__name__}-{size}"
    for name, files in zip(("base", "head"), case.sides(size), strict=True):
        write_files(folder / name, bootstrap() | files)
    samples = [timed([RENDER, "diff", "base", "head"], folder, case.verdict) for _ in range(runs)]
    return min(samples, key=lambda sample: sample.cpu_seconds)


def _object(kind, name, namespace="data", rest="", api="v1"):
    metadata = f"{{name: {name}, namespace: {namespace}}}" if namespace else f"{{name: {name}}}"
    return f"---\napiVersion: {api}\nkind: {kind}\nmetadata: {metadata}\n{rest}\n"


def _claim(name, namespace="data"):
    spec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}"
    return _object("PersistentVolumeClaim", name, namespace, spec)


def _workload(name, claims):
    mounts = ", ".join(f"{{name: v{n}, mountPath: /v{n}}}" for n in range(len(claims)))
    volumes = ", ".join(
        f"{{name: v{n}, persistentVolumeClaim: {{claimName: {claim}}}}}"
        for n, claim in enumerate(claims)
    )
    spec = f"""\
spec:
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec:
      containers: [{{name: web, image: "web:1", volumeMounts: [{mounts}]}}]
      volumes: [{volumes}]"""
    return _object("Deployment", name, rest=spec, api="apps/v1")


def _applied(**paths):
    return {f"{CLUSTER}/{name}.yaml": kustomization(name, path) for name, path in paths.items()}


def _one_file(text):
    return _applied(app="app") | {"app/objects.yaml": text}


def _kept(text):
    return text.replace(
        "data}", "data, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}"
    )


def _apps(count, shift=0):
    """A folder for each app: a Namespace, a claim and a ConfigMap."""
    return {
        f"apps/a{(n + shift) % count}/objects.yaml": _object("Namespace", f"n{n}", None)
        + _claim("data", f"n{n}")
        + _object("ConfigMap", "settings", f"n{n}")
        for n in range(count)
    }


def _one_for_each(count):
    return _applied(**{f"k{n}": f"apps/a{n}" for n in range(count)})


def config_map(count):
    for side in "ab":
        lines = "".join(f"    h{n}\n    v{n}-{side}\n" for n in range(count // 2))
        yield _one_file(_object("ConfigMap", "large", rest=f"data:\n  text: |\n{lines}"))


def definition(count):
    for side in "ab":
        fields = "".join(f"f{n}: {{type: string, title: {side}{n}}}, " for n in range(count // 3))
        spec = f"""\
spec:
  group: example.com
  names: {{kind: Thing, plural: things}}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema: {{openAPIV3Schema: {{type: object, properties: {{{fields}}}}}}}"""
        kind, api = "CustomResourceDefinition", "apiextensions.k8s.io/v1"
        yield _one_file(_object(kind, "things.example.com", None, spec, api))


def split(count):
    return _apps(count) | _applied(apps="apps"), _apps(count) | _one_for_each(count)


def merge(count):
    return split(count)[::-1]


def ring(count):
    return (_apps(count, shift) | _one_for_each(count) for shift in (0, 1))


def claims_renamed(count):
    for side in "ab":
        names = [f"{side}{n}" for n in range(count)]
        yield _one_file(_kept("".join(map(_claim, names))) + _workload("web", names))


def workloads_renamed(count):
    for side in "ab":
        names = [f"{side}{n}" for n in range(count)]
        yield _one_file("".join(_kept(_claim(name)) + _workload(name, [name]) for name in names))


def sets_scaled(count):
    for replicas in (3, 2):
        spec = f"""\
spec:
  replicas: {replicas}
  persistentVolumeClaimRetentionPolicy: {{whenScaled: Delete}}
  selector: {{matchLabels: {{app: db}}}}
  template:
    metadata: {{labels: {{app: db}}}}
    spec: {{containers: [{{name: db, image: "db:1"}}]}}
  volumeClaimTemplates:
    - metadata: {{name: data}}
      spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 2Gi}}}}}}"""
        sets = (_object("StatefulSet", f"s{n}", rest=spec, api="apps/v1") for n in range(count))
        yield _one_file("".join(sets))


def acceptances(count):
    lines = "".join(
        f"- {{cluster: main, code: data-loss, id: PersistentVolumeClaim/data/x{n}, reason: old}}\n"
        for n in range(count)
    )
    base = _one_file("".join(_claim(f"c{n}") for n in range(count)))
    return base, _one_file("") | {".render-accept.yaml": lines}


def unrelated_yaml(megabytes):
    text = "- {question: what is this file, answer: no object}\n" * 20_000
    files = {f"fixtures/{n}.yaml": text for n in range(megabytes)}
    return (files | _one_file(_object("ConfigMap", name)) for name in "ab")


class Case(NamedTuple):
    title: str
    sides: Callable
    """From a size to the files of the base and of the head."""
    size: int
    verdict: int


CASES = (
    Case("Every other line of a ConfigMap of {:,} lines", config_map, 2900, PASSES),
    Case("Every third line of a CRD of {:,} lines", definition, 2900, PASSES),
    Case("One Kustomization split into {}", split, 30, BLOCKED),
    Case("{} Kustomizations merged", merge, 30, BLOCKED),
    Case("{} Kustomizations pass their objects on in a ring", ring, 30, BLOCKED),
    Case("{} claims of one workload renamed", claims_renamed, 50, BLOCKED),
    Case("{} workloads renamed with their claims", workloads_renamed, 50, BLOCKED),
    Case("{} StatefulSets scaled down under `whenScaled: Delete`", sets_scaled, 200, BLOCKED),
    Case("{} acceptances that match none of as many errors", acceptances, 60, BLOCKED),
    Case("{} MB of unrelated YAML", unrelated_yaml, 20, PASSES),
)
