"""Check a whole Placement."""

import re

import pytest

from tests.support.estates import project

WEB = "workloads: {web: {image: i, %s}}"
CLAIM = "claims: {c: {size: 1Gi, durability: recoverable, %s}}"
TEMPLATE = "{t: {size: 1Gi, durability: recoverable}}"
PROJECT_MISTAKES = [
    ("workload: {}", "unknown-field", "did you mean 'workloads'?"),
    ("workloads: {web: {imgae: i}}", "unknown-field", "did you mean 'image'?"),
    ("workloads: {web: {}}", "missing-field", "has no 'image'"),
    ("workloads: {Web: {image: i}}", "bad-name", "'Web' is not a valid name"),
    ("claims: {c: {size: 1Gi}}", "missing-field", "reconstructible or recoverable"),
    ("claims: {c: {size: 1Gi, durability: Recoverable}}", "bad-value", "mean 'recoverable'?"),
    ("claims: {c: {size: 200m, durability: recoverable}}", "bad-quantity", "mean '200Mi'?"),
    ("claims: {c: {size: 10GB, durability: recoverable}}", "bad-quantity", "mean '10Gi'?"),
    ("claims: {c: {size: 10 gi, durability: recoverable}}", "bad-quantity", "mean '10Gi'?"),
    ("claims: {c: {size: 10, durability: recoverable}}", "bad-quantity", "give it a unit"),
    ("claims: {c: {size:1Gi, durability: recoverable}}", "unknown-field", "space after the colon"),
    ("claims: {007: {size: 1Gi, durability: x}}", "bad-value", "claims.007.durability"),
    ("claims: {c: {size: 1Gi, durability: irreplaceable}}", "backup", "no repository"),
    (f"claims: {{{'c' * 46}: {{size: 1Gi, durability: recoverable}}}}", "bad-name", "it by 1"),
    (CLAIM % "accessModes: [ReadWriteOncePod]", "backup", "ReadWriteOncePod"),
    (CLAIM % "dump: {workload: db, command: [x]}", "unknown-reference", "no workload 'db'"),
    (CLAIM % "createOnly: yes", "bad-value", "write true or false"),
    (CLAIM % "retire: ''", "bad-value", "not blank"),
    (WEB % "mounts: {/d: {claim: c}}", "unknown-reference", "no claim 'c'"),
    (WEB % "mounts: {d: {scratch: 1Gi}}", "bad-value", "start it with '/'"),
    (WEB % "mounts: {/d: {}}", "missing-field", "claim, config, secret, scratch"),
    (WEB % "mounts: {/d: {scratch: 1Gi, subPath: ../x}}", "bad-value", "leaves its volume"),
    (WEB % "env: {A: {secret: s, key: k}}", "unknown-reference", "existing: true"),
    (WEB % "env: {A: }", "bad-value", 'write ""'),
    (WEB % "env: {A: [b]}", "bad-value", "put it in quotes"),
    (WEB % "args: serve", "bad-value", "must be a list"),
    (WEB % "replicas: '2'", "bad-value", "without quotes"),
    (WEB % "ports: {http: 70000}", "bad-value", "from 1 to 65535"),
    (WEB % "ports: {a: 80, b: 80}", "duplicate", "two names"),
    (WEB % "ports: {a-very-long-port-name: 80}", "bad-name", "shorten it to 15"),
    (WEB % "ports: {http: 80}, health: {port: htp}", "unknown-reference", "mean 'http'?"),
    (WEB % "resources: {memory: 512m}", "bad-quantity", "mean '512Mi'?"),
    (WEB % "resources: {memroy: 1Gi}", "unknown-field", "mean 'memory'?"),
    (WEB % "resources: {cpu: 2}, limits: {cpu: 1}", "conflict", "below the request"),
    (WEB % "schedule: daily", "bad-schedule", "five fields"),
    (WEB % f"schedule: '@every {'9' * 20}s'", "bad-schedule", "five fields"),
    (WEB % "schedule: '0 24 * * *'", "bad-schedule", "not a valid hour"),
    (WEB % "schedule: '0 0 * * 7'", "bad-schedule", "Sunday is 0"),
    (WEB % "schedule: '*/0 * * * *'", "bad-schedule", "not a valid minute"),
    (WEB % "schedule: '0 0 30 feb *'", "bad-schedule", "never runs"),
    (WEB % "schedule: '0 0 31 4,6 1,*/1'", "bad-schedule", "never runs"),
    (WEB % "schedule: '@daily', ports: {a: 80}", "conflict", "is a CronJob"),
    (WEB % "schedule: \u201c0 7 * * 1\u201d", "stray-character", "smart quote"),
    (WEB % "env: {A: \u2018on\u2019}", "stray-character", "smart quote"),
    ("owner:\xa0team", "stray-character", "non-breaking space"),
    ("owner: team\xa0", "stray-character", "non-breaking space"),
    ("workloads: {2048: {image: i, ports: {a: 80}}}", "bad-name", "start with a letter"),
    (WEB % "user: root", "bad-value", "a number without quotes, or image"),
    (WEB % "user: true", "bad-value", "a whole number or text"),
    (WEB % "pod: {nodeSelecter: {a: b}}", "unknown-field", "mean 'nodeSelector'?"),
    (WEB % "pod: {hostNetwork: yes}", "bad-value", "must be true or false"),
    (WEB % "pod: {volumes: [{name: v, nfs: {path: /}}]}", "missing-field", "add server"),
    (WEB % "pod: {securityContext: {runAsUser: 0}}", "conflict", "write 'user: 0'"),
    (WEB % "container: {lifecycle: {prestop: {}}}", "unknown-field", "mean 'preStop'?"),
    (WEB % "container: {env: [{value: a}]}", "missing-field", "add name"),
    (WEB % "spec: {backoffLimit: 1}", "unknown-field", "'backoffLimit' in workloads.web.spec"),
    (WEB % "spec: {template: null}", "conflict", "use pod, container"),
    (WEB % "kind: StatefulSet, spec: {volumeClaimTemplates: []}", "conflict", "claimTemplates"),
    (WEB % "kind: Statefulset", "bad-value", "mean 'StatefulSet'?"),
    (WEB % "kind: CronJob", "missing-field", "needs a schedule"),
    (WEB % "kind: Job, schedule: '@daily'", "conflict", "is a Job, which has no schedule"),
    (WEB % "kind: DaemonSet, replicas: 0", "conflict", "has no replicas"),
    (WEB % f"claimTemplates: {TEMPLATE}", "conflict", "has no claimTemplates"),
    (
        WEB % f"kind: StatefulSet, claimTemplates: {TEMPLATE}, replicas: {{max: 3}}",
        "conflict",
        "no mark and no backup",
    ),
    (WEB % "replicas: {min: 3, max: 2}", "conflict", "max is below min"),
    (
        WEB % "replicas: {max: 2}, mounts: {/d: {claim: c}}" + "\n" + CLAIM % "",
        "conflict",
        "2 replicas cannot share",
    ),
    (WEB % "disruptionBudget: {minAvailable: 1, maxUnavailable: 1}", "conflict", "exclude"),
    (WEB % "sidecars: {web: {image: j}}", "duplicate", "two containers named 'web'"),
    (WEB % "ports: {a: 1}, sidecars: {s: {ports: {a: 2}}}", "duplicate", "port named 'a'"),
    (WEB % "env: {A: {config: c, key: k}}, init: {s: {}}", "unknown-reference", "no config"),
    (WEB % "init: {s: {health: {port: 1}}}", "conflict", "has no probes"),
    (WEB % "health: {port: 1, liveness: {port: x}}", "unknown-reference", "no port 'x'"),
    (WEB % "health: {liveness: true}", "missing-field", "port, command"),
    (WEB % "mounts: {/d: {nfs: nas}}", "bad-value", "server:/path"),
    (WEB % "mounts: {/d: {volume: v}}", "unknown-reference", "pod.volumes"),
    (
        WEB % "mounts: {/a: {scratch: 1Mi, volume: v}, /b: {hostPath: /, volume: v}}",
        "conflict",
        "two sources",
    ),
    (WEB % "service: LoadBalancer", "bad-value", "such as {type: LoadBalancer}"),
    (WEB % "serviceAccount: web", "bad-value", "pod.serviceAccountName"),
    (WEB % "service: {type: LoadBalancer}", "conflict", "no port for a Service"),
    (WEB % "ports: {a: 1}, service: {spec: {clusterIp: None}}", "unknown-field", "'clusterIP'?"),
    (WEB % "ports: {a: {port: 1, nodePort: 30001}}", "conflict", "type: NodePort"),
    (WEB % "ports: {a: 80, b: {port: 1, service: 80}}", "duplicate", "on the Service"),
    (WEB % "ports: {metrics: 1}, metrics: {port: metric}", "unknown-reference", "'metrics'?"),
    (WEB % "allowFrom: [10.0.0.7]", "bad-value", "10.0.0.7/32"),
    (WEB % "serviceAccount: {rules: [{resources: [a], verbs: [b]}]}", "missing-field", "apiGroups"),
    ("secrets: {s: {external: {store: s}}}", "missing-field", "key, data, generate"),
    ("secrets: {s: {external: {data: {a: b}}}}", "missing-field", "add store"),
    ("secrets: {s: {external: {generate: {a: }, refreshInterval: 1h}}}", "conflict", "new pass"),
    (
        "releases: {r: {chart: 'oci://r/c', version: 1, spec: {timout: 1m}}}",
        "unknown-field",
        "ut'?",
    ),
    ("routes: {r: {host: 'https://a.b', to: web}}", "bad-value", "without a scheme"),
    ("routes: {r: {host: a.b, to: 'web:http'}}", "unknown-reference", "no workload 'web'"),
    ("secrets: {s: {}}", "missing-field", "copy, filled"),
    ("secrets: {s: {filled: true, existing: true}}", "conflict", "exclude each other"),
    ("secrets: {s: {copy: {}}}", "unknown-reference", "defaultSource"),
    ("secrets: {s: {copy: {from: app/s}}}", "cycle", "copy of itself"),
    ("releases: {r: {chart: c, version: 1}}", "conflict", "oci://"),
    ("configs: {c: {files: [nowhere.txt]}}", "missing-file", "projects/app/nowhere.txt"),
    ("manifests: [../../../etc/hosts]", "outside-estate", "outside"),
    ("manifests: [/etc/hosts]", "outside-estate", "outside"),
    ("manifests: ['C:\\hosts']", "outside-estate", "outside"),
    ("configs: {c: {files: [../../.git/config]}}", "outside-estate", "outside"),
    ("configs: {c: {files: [project.yaml]}}", "conflict", "is a spec"),
    ("dependsOn: [app]", "cycle", "app -> app"),
    ("dependsOn: [ap]", "unknown-reference", "mean 'app'?"),
    ("tier: gold", "unknown-reference", "no tier 'gold'"),
    ("environments: {defualt: {}}", "unknown-reference", "mean 'default'?"),
    ("environments: {default: {name: other}}", "unknown-field", "'name'"),
    ("environments: {default: {claims: {c: {size: 1Gi}}}}", "missing-field", "durability"),
    ("namespace: {create: false, createOnly: true}", "conflict", "no Namespace"),
    ("patches: [{target: Namespace/ap, merge: {}}]", "unknown-reference", "'Namespace/app'?"),
]
RELEASE = "releases: {r: {version: 1, chart: %s}}"
VALUES = RELEASE % "'oci://r/c', values: {%s}"
ROUTE = "routes: {r: {host: a.b, to: w, %s}}\nworkloads: {w: {image: i, ports: {a: 1}}}"


@pytest.mark.parametrize(("line", "code", "words"), PROJECT_MISTAKES)
def test_a_mistake_in_a_project(estate, line, code, words):
    errors = estate.project("app", line).errors()
    assert re.match(rf"projects/app/project.yaml:4:\d+: .* \[{code}", errors), errors
    assert words in errors
    assert errors.count("fix: ") == 1


def test_one_run_lists_every_error_and_no_echo_of_one(estate):
    estate.project(
        "a",
        """\
        claims:
          data: {size: 1Gi, durability: forever}
          logs: {size: 200m, durability: recoverable}
        workloads:
          web:
            image: i
            mounts:
              /data: {claim: data}
              /logs: {claim: log}""",
    )
    estate.project("b", "owner: x\nowner: y").project("c", "dependsOn: [a, b]")
    places = re.findall(r"(?m)^projects/(\w)/project.yaml:(\d+:\d+): .*\[(.*)\]$", estate.errors())
    assert places == [
        ("a", "5:33", "bad-value"),
        ("a", "6:16", "bad-quantity"),
        ("a", "12:22", "unknown-reference"),
        ("b", "5:1", "duplicate-key"),
    ]


def test_an_override_for_a_later_stage_is_checked_before_its_promotion(estate):
    estate.copy("full").edit("projects/notes/project.yaml", "500Gi", "500GB")
    assert "project.yaml:39:30: '500GB' is not a quantity" in estate.errors()


def test_an_error_in_a_claim_document_points_there(estate):
    estate.copy("starter").edit("projects/notes/project.yaml", "size: 50Gi", "size: 50m")
    assert "projects/notes/project.yaml:38:7: '50m'" in estate.errors()


def test_a_name_too_long_once_suffixed(estate):
    estate.platform("environments: {dev: {namespaceSuffix: -development}}")
    errors = estate.project("a", f"namespace: {{name: {'n' * 60}}}").errors()
    assert "would have 72 characters; 63 is the most" in errors


@pytest.mark.parametrize(
    "secret",
    [
        "hunter2",
        "{value: hunter2}",
        "{stringData: {a: hunter2}}",
        "{filled: hunter2}",
        "{existing: hunter2}",
        "{copy: hunter2}",
        "{copy: {from: 'hunter2!'}}",
        "{filled: true, token: hunter2}",
    ],
)
def test_a_secret_value_in_a_spec_is_refused_and_never_printed(estate, secret):
    assert "hunter2" not in estate.project("app", f"secrets: {{s: {secret}}}").errors()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (VALUES % "a: {enabled: no}", 'write false, or "no"'),
        (VALUES % "a: [x, {b: On}]", 'write true, or "On"'),
        ("environments: {default: {" + VALUES % "a: off" + "}}", "reads any text as true"),
        (RELEASE % "'oci://r:5000/c:1.2'", "write chart: oci://r:5000/c,"),
        (RELEASE % "'oci://r/c@sha256:ab'", "write chart: oci://r/c,"),
        (ROUTE % "path: /a//b", "Kubernetes refuses '//'"),
        (ROUTE % "path: /a/.., gateway: g", "Gateway API refuses '/..'"),
        (ROUTE % "path: /a%2Fb, gateway: g", "refuses '%2F'"),
        (ROUTE % "path: '/a?b', gateway: g", "%3F"),
        (ROUTE % "path: /caf\u00e9, gateway: g", "%C3%A9"),
        ("flux: {namespace: app}", "createOnly"),
        ("workloads: {w: {kind: Job, image: i, spec: {ttlSecondsAfterFinished: 0}}}", "again"),
    ],
)
def test_a_warning(estate, line, words):
    said = estate.project("app", line).ok("build").err
    assert re.match(r"warning: projects/app/project.yaml:4:\d+: ", said), said
    assert words in said
    assert said.count("fix: ") == 1


@pytest.mark.parametrize(
    "line",
    [
        VALUES % "a: 'no', b: !!str off, c: false, no: 1",
        RELEASE % "'oci://r:5000/c'",
        ROUTE % "path: /.well-known/a%20b, gateway: g",
        ROUTE % "path: '/a?b'",
        "flux: {namespace: app}\nnamespace: {createOnly: true}",
    ],
)
def test_a_look_alike_is_no_warning(estate, line):
    assert "warning" not in estate.project("app", line).ok("build").err


@pytest.mark.parametrize("place", ["", "other/"])
def test_data_kinds_that_only_a_diff_would_read(estate, place):
    kinds = "dataKinds: [{group: example.com, kind: Ledger}]"
    files = {"infra/projects/a.yaml": project("a"), f"{place}.render-settings.yaml": kinds}
    estate.write(files).commit()
    said = estate.ok("build", "infra").err
    assert said.startswith(f"warning: ../{place}.render-settings.yaml: ")
    assert "no prune mark on Ledger.example.com" in said
    estate.write({"infra/.render-settings.yml": kinds})
    assert "warning" not in estate.ok("build", "infra").err
