"""Whatever is rendered from a spec imports to a spec that renders the same objects."""

import json

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from render.importer.compare import changes, plain
from tests.support.estates import EXAMPLES, Estate, files_in, objects_in


def optional(**fields):
    return st.fixed_dictionaries({}, optional=fields)


def either(*values):
    return st.sampled_from(values)


TEXTS = either("1.10", "007", "yes", "", "a: b", "a,b", "${HOME} $$", "x\ny\n", " é ", "{{ .x }}")
MOUNTS = st.dictionaries(
    either("/a", "/b/c", "/etc/app"),
    either(
        *({"claim": "files"}, {"claim": "files", "subPath": "x", "readOnly": True}),
        *(
            {"config": "settings"},
            {"secret": "key", "readOnly": False},
            {"existingClaim": "theirs"},
        ),
        *({"scratch": "1Gi", "memory": True}, {"nfs": "nas:/x"}, {"hostPath": "/x", "volume": "x"}),
    ),
)
CONTAINER = {
    "args": st.lists(TEXTS, max_size=2),
    "env": st.dictionaries(
        either("B", "A", "c.d"),
        TEXTS | either({"secret": "key", "key": "k"}, {"field": "status.podIP"}),
    ),
    "envFrom": either([{"config": "settings", "prefix": "P_"}, {"secret": "key"}]),
    "mounts": MOUNTS,
    "user": either(0, 1000, "image"),
    "group": either(0, 2000),
    "readOnlyRoot": st.booleans(),
    "resources": either({"cpu": "1"}, {"memory": "8Mi"}),
    "limits": either({"cpu": "2"}, {"memory": "32Mi"}),
    "container": either({"workingDir": "/w"}, {"securityContext": None}, {"resources": None}),
}
FURTHER = optional(image=either("other:2"), **CONTAINER)
POD = {
    **CONTAINER,
    "defaults": st.booleans(),
    "init": st.dictionaries(either("second", "first"), FURTHER),
    "sidecars": st.dictionaries(either("proxy", "agent"), FURTHER),
    "labels": either({"app": "a"}),
    "annotations": st.dictionaries(either("note"), TEXTS),
    "podMetadata": either({"labels": {"tier": "1"}}),
    "serviceAccount": either(
        {}, {"rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]}
    ),
    "pod": either({"nodeSelector": {"a": "true"}}, {"enableServiceLinks": None}),
}
SERVER = optional(
    **POD,
    kind=either("Deployment", "StatefulSet"),
    paused=st.booleans(),
    selector=either({"app": "web"}),
    service=either({"name": "front", "type": "NodePort"}, {"spec": {"clusterIP": "None"}}),
    health=either(
        {"port": "http", "path": "/", "liveness": {"periodSeconds": 5}}, {"command": ["ok"]}
    ),
    metrics=either({"port": "http"}),
    allowFrom=either([], ["10.0.0.0/8", "other"]),
    disruptionBudget=either(True),
).map(lambda own: {"image": "web:1", "ports": {"http": {"port": 8080, "service": 80}}, **own})
TASK = st.builds(
    lambda own, kind: {"image": "task:1", **kind, **own},
    optional(**POD),
    either({"kind": "Job"}, {"schedule": "0 1 * * *"}),
)
CLAIM = st.builds(
    lambda own, kind: {"size": "1Gi", **kind, **own},
    optional(className=either("", "fast"), createOnly=st.booleans(), retire=either("done")),
    either(
        *({"durability": "reconstructible"}, {"durability": "recoverable"}),
        {"durability": "irreplaceable", "backup": False},
        {"durability": "recoverable", "backup": {"keep": 3, "size": "200%", "user": 7}},
    ),
)
SECRET = either(
    *({"filled": True}, {"existing": True}, {"copy": {"from": "shared/key"}}),
    {"type": "kubernetes.io/tls", "filled": True, "retire": "old"},
    *({"external": {"store": "s", "key": ["a", "b"]}}, {"external": {"generate": {"k": {}}}}),
)
RELEASE = st.builds(
    lambda own, chart: chart | own,
    optional(
        values=st.dictionaries(either("a", "on"), TEXTS | either(None, 1.5, {}, [], True)),
        valuesFrom=either([{"config": "settings"}]),
        durability=either("reconstructible", "recoverable"),
        spec=either({"upgrade": {"remediation": {"retries": 2}}}, {"interval": "1h"}),
    ),
    either(
        {"chart": "oci://example.com/db", "version": "1.x"},
        {"chart": "db", "repository": "https://example.com", "version": "1.0.0"},
        {"chartRef": {"kind": "OCIRepository", "name": "theirs"}},
    ),
)
PROJECTS = st.fixed_dictionaries(
    {
        "claims": st.fixed_dictionaries({"files": CLAIM}),
        "secrets": st.fixed_dictionaries({"key": SECRET}),
        "configs": st.builds(
            lambda text, hashed: {"settings": {"values": {"a.txt": text}, "hashed": hashed}},
            TEXTS,
            st.booleans(),
        ),
        "workloads": st.fixed_dictionaries({"web": SERVER}, optional={"task": TASK}),
    },
    optional={
        "owner": either("a team"),
        "namespace": either({"name": "x"}, {"create": False}, {"createOnly": True}),
        "flux": either({"name": "old", "timeout": "1m"}, {"namespace": "tenants"}),
        "dependsOn": either(["flux-system/theirs"]),
        "releases": st.fixed_dictionaries({"db": RELEASE}),
        "routes": either({"web": {"host": ["a.example", "b.example"], "to": "web", "path": "/x"}}),
        "patches": either([{"target": "Service/web", "merge": {"spec": {"selector": {"a": "b"}}}}]),
    },
)
PLATFORMS = either(
    *("", "ingress: {gateway: net/public}", "storage: {className: disk}", "backup: {image: mine}"),
    "environments: {a: {namespaceSuffix: -a, ephemeral: true}, b: {cluster: far}}",
)


def deployed(estate):
    """By cluster and id. A Kustomization's folder and the order of its checks may differ."""
    found = {}
    for cluster in (estate.root / "rendered/clusters").iterdir():
        for name, applier in objects_in(cluster).items():
            if applier["kind"] == "Kustomization":
                folder = "rendered" + applier["spec"].pop("path").partition("rendered")[2]
                applier["spec"].get("healthChecks", []).sort(key=str)
                objects = {name: applier, **objects_in(estate.root / folder)}
                # A Project that two environments share becomes someone else's to the second.
                applier["metadata"].pop("annotations", None)
                for body in objects.values():  # one that differs by cluster becomes several
                    del body["metadata"]["labels"]["gitops-render/project"]
                found |= {(cluster.name, name): plain(body) for name, body in objects.items()}
    return found


def assert_round_trip(estate, folder):
    rendered = {
        f"rendered/{path}": data for path, data in files_in(estate.root / "rendered").items()
    }
    again = Estate(folder).write(rendered)
    again.ok("import", "--all", "--dir", "new")
    again.ok("build", "new")
    before, after = deployed(estate), deployed(Estate(folder / "new"))
    assert before.keys() == after.keys()
    for key in (key for key in before if key[1].startswith("Kustomization/")):
        if "wait" not in before[key]["spec"]:  # as on a cluster that is being recovered
            after[key]["spec"].pop("wait", None)
            after[key]["spec"].pop("healthCheckExprs", None)
    assert {key: found for key in before if (found := [*changes(before[key], after[key])])} == {}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_the_examples(example, tmp_path):
    assert_round_trip(Estate(example), tmp_path / "again")


def test_generated_specs(tmp_path_factory):
    built = []

    @settings(
        max_examples=40, derandomize=True, deadline=None, database=None, phases=[Phase.generate]
    )
    @given(PLATFORMS, PROJECTS)
    def check(platform, fields):
        folder = tmp_path_factory.mktemp("trip")
        body = "\n".join(f"{key}: {json.dumps(value)}" for key, value in fields.items())
        estate = Estate(folder / "first").platform(platform).project("app", body)
        built.append(estate.run("build").status == 0)
        if built[-1]:
            assert_round_trip(estate, folder / "again")

    check()
    assert sum(built) > len(built) / 2
