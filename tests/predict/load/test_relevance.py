"""Leaving unrelated Kustomizations unbuilt changes no verdict."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from render.predict.build.outcome import Built, known_objects
from render.predict.load.transitions import load_transitions
from render.predict.model.controllers import BUILDERS
from render.predict.options import Options
from tests.support.commands import program
from tests.support.loading import SYNC, bootstrap, by_name, clusters, side, verdict
from tests.support.trees import (
    FORCE,
    MARK,
    ONCE,
    claim,
    config,
    database,
    definition,
    edited,
    flux,
    namespace,
    release,
    secret,
    storage_class,
    thing,
    workload,
)

NAMES = [f"k{number}" for number in range(6)]
SPACES = [f"ns{number}" for number in range(8)]


def placed(body, space):
    return body | {"metadata": body["metadata"] | {"namespace": space}}


def some_object(rng, space):
    notes = rng.choice([None, None, None, MARK, ONCE, FORCE])
    size = rng.choice(["1Gi", "2Gi"])
    namespaced = [
        claim(rng.choice(["pg", "new"]), notes, size),
        config(notes=notes, value=rng.choice(["1", "${V}"])),
        workload(mounts=rng.choice(["pg", "new"]), app=rng.choice(["a", "b"])),
        secret(notes=notes, data={"tls.crt": ""}),
        thing("cert-manager.io/v1", "Certificate", "tls", spec={"secretName": "key"}),
        database(notes),
        release(values={"persistence": {"size": size}}),
    ]
    others = [
        namespace(rng.choice([space, space, "flux-system"]), notes),
        thing("rbac.authorization.k8s.io/v1", "ClusterRole", "role", notes, None),
        storage_class(allowVolumeExpansion=rng.random() < 0.5),
        definition(),
        thing("v1", "ConfigMap", "vars", None, "flux-system", data={"V": rng.choice(SPACES)}),
        placed(claim(), "${V}"),
        flux(rng.choice(NAMES)),
    ]
    return placed(rng.choice(namespaced), space) if rng.random() < 0.7 else rng.choice(others)


def some_spec(rng, name, transforms):
    extras = [
        {"prune": False},
        {"force": True},
        {"suspend": True},
        {"after": [rng.choice(NAMES)]},
        {"path": rng.choice(NAMES)},
        {"postBuild": {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}},
        {"postBuild": {"substitute": {"V": rng.choice(SPACES)}}},
        *[{"targetNamespace": rng.choice(SPACES)}, {"namePrefix": "n"}] * transforms * 3,
    ]
    return flux(name, **rng.choice([{}, rng.choice(extras)]))


def some_text(rng, body):
    text = json.dumps(body)
    return rng.choice([text] * 30 + [text.replace('"ns', '"\\x6es'), text + "}"])


def some_cluster(rng, transforms):
    """One that is at rest, as a live one is: no two owners fight over an object."""
    while True:
        base = {SYNC: bootstrap()}
        for name, space in zip(NAMES, SPACES, strict=False):
            base[f"clusters/main/{name}.yaml"] = some_spec(rng, name, transforms)
            for body in [some_object(rng, rng.choice([space] * 9 + SPACES[:2])) for _ in range(3)]:
                base[f"{name}/{body['kind']}.yaml"] = some_text(rng, body)
        copies = {}
        for applier in clusters(side(base))["main"].values():
            for name, found in known_objects(applier.build).items():
                copies.setdefault(name, set()).add(json.dumps(found.body.get("spec")))
        if all(len(specs) == 1 for specs in copies.values()):
            return base


def some_change(seed, transforms=False):
    rng = random.Random(seed)
    base = some_cluster(rng, transforms)
    head = dict(base)
    for _ in range(rng.randint(1, 2)):
        name, edit = rng.choice(NAMES), rng.random()
        if edit < 0.4:
            head[rng.choice(list(base)[1:])] = None
        elif edit < 0.55:
            head[f"clusters/main/{name}.yaml"] = some_spec(rng, name, transforms)
        else:
            body = some_object(rng, rng.choice(SPACES))
            head[f"{name}/{body['kind']}.yaml"] = some_text(rng, body)
    return base, head


def outcome(base, head, defers):
    """All but the notes on old faults, which the shortcut may not come across."""
    judged = verdict(base, head, defers=defers).verdict
    old_faults = ("build-fails", "two-owners", "never-ready", "secret-overwritten")
    return judged.changes, [
        found
        for found in judged.findings
        if found.severity != "note" or found.code not in old_faults
    ]


@settings(max_examples=150)
@given(st.integers(0, 2**32))
def test_the_shortcut_changes_no_verdict(seed):
    base, head = some_change(seed)
    assert outcome(base, head, True) == outcome(base, head, False)


@pytest.mark.parametrize("seed", range(12))
def test_nor_with_kustomize(seed):
    program("kustomize")
    base, head = some_change(seed, transforms=True)
    assert outcome(base, head, True) == outcome(base, head, False)


def test_a_release_in_another_namespace_is_seen_when_its_chart_changes():
    program("kustomize")

    def fleet(chart):
        source = thing("source.toolkit.fluxcd.io/v1", "OCIRepository", "c", spec={"url": chart})
        user = release(
            chart=None, chartRef={"kind": "OCIRepository", "name": "c", "namespace": "data"}
        )
        return {
            SYNC: bootstrap(),
            "clusters/main/all.yaml": [flux("charts"), flux("app", targetNamespace="app")],
            "charts/x.yaml": source,
            "app/x.yaml": user,
        }

    _, findings = outcome(fleet("oci://charts/old"), fleet("oci://charts/new"), True)
    assert "release-uninstalled" in [found.code for found in findings]


def test_only_what_shares_a_name_with_the_change_is_built():
    base = {SYNC: bootstrap()}
    for number in range(50):
        base[f"clusters/main/{number}.yaml"] = flux(f"p{number}")
        base[f"p{number}/x.yaml"] = placed(claim(), f"p{number}")
    base["p7/x.yaml"] = placed(workload(mounts="pg"), "p1")

    [transition] = load_transitions(
        side(base), side(base | {"p1/x.yaml": placed(config(), "p1")}), BUILDERS, Options()
    )

    for tree in (transition.base, transition.head):
        built = {
            name for name, applier in by_name(tree).items() if isinstance(applier.build, Built)
        }
        assert built == {"flux-system", "p1", "p7"}


def test_sharing_a_charts_source_is_no_tie_to_the_change():
    program("kustomize")

    def fleet(version):
        source = {"kind": "HelmRepository", "name": "charts", "namespace": "flux-system"}
        api, spec = "source.toolkit.fluxcd.io/v1", {"url": "https://charts.example.com"}
        files = {
            SYNC: bootstrap(),
            "clusters/main/sources.yaml": flux("sources"),
            "sources/x.yaml": thing(
                api, "HelmRepository", "charts", None, "flux-system", spec=spec
            ),
        }
        for name, wanted in (("a", version), ("b", "1.0.0")):
            chart = {"spec": {"chart": "wiki", "version": wanted, "sourceRef": source}}
            files[f"{name}/x.yaml"] = edited(release(f"wiki-{name}"), "spec.chart", chart)
            files[f"clusters/main/{name}.yaml"] = flux(name, targetNamespace=f"team-{name}")
        return side(files)

    [transition] = load_transitions(fleet("1.0.0"), fleet("1.0.1"), BUILDERS, Options())

    built = {k for k, v in by_name(transition.head).items() if isinstance(v.build, Built)}
    assert built == {"flux-system", "sources", "a"}


@pytest.mark.parametrize("defers", [True, False])
def test_an_unrelated_encrypted_file_may_hide_a_new_dependency(defers):
    hidden = thing("ENC[a]", "ENC[b]", "ENC[c]", sops={"mac": "ENC[d]"})
    base = {SYNC: bootstrap(), "a/x.yaml": hidden, "b/x.yaml": placed(config(), "other")}
    head = base | {"clusters/main/x.yaml": [flux("a"), flux("b", after=["inside"])]}
    judged = verdict(base | {"clusters/main/x.yaml": [flux("a"), flux("b")]}, head, defers=defers)
    assert (judged.errors, judged.warnings) == (set(), {"not-analysed b"})
