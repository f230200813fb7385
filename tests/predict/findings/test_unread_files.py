"""A changed file that Flux could read is analysed, or it is named."""

import json
import os
import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from render.diagnostics import InputError
from tests.support.commands import program
from tests.support.loading import SYNC, bootstrap, git_source, repository, verdict
from tests.support.trees import MARK, claim, config, flux, namespace, release, thing, workload

APP = {"app/claim.yaml": claim(), "app/config.yaml": config()}
THEIRS = {"kind": "GitRepository", "name": "theirs"}


def named(result):
    return {f.at.file for f in result.verdict.findings if f.code == "not-analysed" and f.at}


def test_a_change_that_was_read_is_complete():
    base = repository(APP)
    result = verdict(base, base | {"app/config.yaml": config(value="2")}).verdict
    [coverage] = result.coverage
    assert result.complete
    assert (coverage.kustomizations.read, coverage.kustomizations.not_read) == (2, 0)


@pytest.mark.parametrize(
    "file",
    [
        {"README.md": "kind: x\napiVersion: v1\nmetadata: {}"},
        {".github/workflows/ci.yaml": claim()},
        {"renovate.json": {"extends": []}},
        {"talos/machine.yaml": "apiVersion: v1alpha1\nkind: HostnameConfig"},
        {".sourceignore": "/docs/", "docs/example.yaml": claim()},
    ],
    ids=str,
)
def test_a_file_that_means_nothing_to_flux_is_not_named(file):
    result = verdict(repository(APP), repository(APP | file)).verdict
    assert (result.complete, result.findings) == (True, ())


@pytest.mark.parametrize(
    ("before", "after", "is_warning"),
    [
        (claim("x"), None, True),
        (namespace("x"), None, True),
        (claim("x"), claim("x", size="1Gi"), True),
        (release("x", values={"persistence": {"size": "1Gi"}}), release("x"), True),
        (claim("x", MARK), None, False),
        (config("x"), None, False),
        (None, claim("x"), False),
    ],
)
def test_a_manifest_that_nothing_leads_to_is_named(before, after, is_warning):
    unread = APP | {"clusters/main/b.yaml": flux("b", "lost/b", sourceRef=THEIRS), "lost/b/a": ""}
    result = verdict(*(repository(unread | {"lost/x.yaml": body}) for body in (before, after)))
    assert (result.verdict.complete, named(result)) == (False, {"lost/x.yaml"})
    assert result.alarms == ({"not-analysed x"} if is_warning else set())


@pytest.mark.parametrize("unread", [[], [flux("b", "deploy/crds", sourceRef=THEIRS)]])
def test_removing_it_is_quiet_where_all_that_could_lead_to_it_was_read(unread):
    files = repository(APP | {"clusters/main/b.yaml": unread, "lost/x.yaml": claim("x")})
    result = verdict(files, files | {"lost/x.yaml": None})
    assert (result.alarms, named(result)) == (set(), {"lost/x.yaml"})


@pytest.mark.parametrize(("mounts", "is_complete"), [(None, True), ("pg", False)])
def test_a_dead_folder_is_not_named_if_it_could_lose_no_data(mounts, is_complete):
    dead = {
        "lost/kustomization.yaml": "resources: [x.yaml]",
        "lost/x.yaml": workload(mounts=mounts),
    }
    assert verdict(repository(APP | dead), repository(APP)).verdict.complete is is_complete


def test_a_manifest_that_only_moves_is_no_warning():
    base = repository(APP | {"lost/x.yaml": claim("x")})
    assert verdict(base, base | {"lost/x.yaml": None, "lost/y.yaml": claim("x")}).alarms == set()


def test_what_an_unbuilt_kustomization_stops_listing_is_a_warning():
    def listing(*files):
        fields = {"resources": files, "configMapGenerator": [{"name": "a", "envs": ["made.env"]}]}
        return repository(APP | {"app/kustomization.yaml": fields})

    result = verdict(listing("claim.yaml", "config.yaml"), listing("config.yaml"))
    assert (result.verdict.complete, result.alarms) == (False, {"not-analysed pg"})
    assert "made.env" in result.finding("not-analysed", "pg").message


def test_a_generators_file_is_named_with_its_unread_folder():
    base = repository(APP | {"lost/kustomization.yaml": "{}", "lost/site.env": "A=1"})
    assert named(verdict(base, base | {"lost/site.env": "A=2"})) == {"lost/site.env"}


def test_blind_spots_that_the_change_does_not_touch_are_only_counted():
    theirs = [git_source("theirs", "https://example.com/x"), flux("b", "deploy", sourceRef=THEIRS)]
    base = repository(APP | {"clusters/main/theirs.yaml": theirs})
    result = verdict(base, base | {"app/config.yaml": config(value="2")}).verdict
    assert (result.complete, result.findings, result.coverage[0].standing_notes) == (True, (), 1)

    theirs = [git_source("theirs", "https://example.com/x", ref={"tag": "v2"}), theirs[1]]
    result = verdict(base, base | {"clusters/main/theirs.yaml": theirs})
    assert (result.verdict.complete, result.notes) == (False, {"not-analysed b"})


BROKEN_TOOLS = [
    "kill -9 $$",
    "exit 0",
    'echo "No version is set for command kustomize" >&2; exit 126',
    'echo "error: no such tool" >&2; exit 1',
    'echo "fatal error: out of memory" >&2; exit 2',
]


def with_kustomize(script, folder, monkeypatch):
    (folder / "kustomize").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "kustomize").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize("script", BROKEN_TOOLS)
def test_a_tool_that_fails_gives_no_verdict(script, tmp_path, monkeypatch):
    with_kustomize(script, tmp_path, monkeypatch)
    base = repository(APP, targetNamespace="data")
    with pytest.raises(InputError, match="program-failed"):
        verdict(base, base | {"app/claim.yaml": None})


def test_a_tool_that_hangs_gives_no_verdict(tmp_path, monkeypatch):
    with_kustomize("exec sleep 5", tmp_path, monkeypatch)
    monkeypatch.setattr("render.predict.build.kustomize.run.TIMEOUT_SECONDS", 0.1)
    base = repository(APP, targetNamespace="data")
    with pytest.raises(InputError, match="did not finish"):
        verdict(base, base | {"app/claim.yaml": None})


def some_tree(rng):
    """A chain of Kustomizations that ends at a claim, with faults anywhere on the way."""
    odd_specs = [
        {"sourceRef": THEIRS},
        {"sourceRef": {"kind": "OCIRepository", "name": "x"}},
        {"path": "${WHERE}"},
        {"path": "nowhere"},
        {"targetNamespace": "data"},
        {"components": ["../gone"]},
        {"postBuild": {"substituteFrom": [{"kind": "Secret", "name": "unseen"}]}},
    ]
    odd_files = [
        ("stray.yaml", "a: b"),
        ("broken.yaml", "\t{["),
        ("wide.yaml", b"\xff\xfe\x00"),
        ("kustomization.yaml", "resources: [x.yaml, gone.yaml]"),
        ("kustomization.yaml", "resources: [x.yaml, 'https://git.example.com/base']"),
        ("kustomization.yaml", "resources: [x.yaml]\nnamePrefix: a"),
        ("kustomization.yaml", "resources: [x.yaml]\nhelmCharts: [{name: a}]"),
        ("kustomization.yaml", "resources: []"),
        ("kustomization.yaml", "<<<<<<< HEAD"),
        (
            "set.yaml",
            thing("fluxcd.controlplane.io/v1", "ResourceSet", "s", spec={"inputsFrom": [{}]}),
        ),
    ]
    folders = ["clusters/main", *(f"level{n}" for n in range(rng.randint(1, 3)))]
    sync = rng.choice([SYNC] * 4 + ["clusters/main/sync.yaml", "boot/sync.yaml"])
    files = {sync: bootstrap(rng.choice(["clusters/main"] * 6 + ["${CLUSTER}", "elsewhere"]))}
    files |= rng.choice([{}, {"clusters/b/flux-system/gotk-sync.yaml": bootstrap("clusters/b")}])
    for parent, child in pairwise(folders):
        files[f"{parent}/x.yaml"] = flux(child, **rng.choice([{}] * 9 + odd_specs))
    for folder in folders:
        if rng.random() < 0.3:
            name, content = rng.choice(odd_files)
            files[f"{folder}/{name}"] = content
    tail = rng.choice(["", "", "\n---\n\t{["])
    last = f"{folders[-1]}/x.yaml"
    kept = json.dumps(config())
    return files | {last: f"{json.dumps(claim())}\n---\n{kept}{tail}"}, files | {last: kept + tail}


@settings(max_examples=150)
@given(st.integers(0, 2**32))
def test_a_deleted_claim_never_gives_a_complete_pass(tmp_path_factory, seed):
    program("kustomize")
    rng = random.Random(seed)
    base, head = some_tree(rng)
    with pytest.MonkeyPatch.context() as monkeypatch:
        if rng.random() < 0.5:
            with_kustomize(rng.choice(BROKEN_TOOLS), tmp_path_factory.mktemp("bin"), monkeypatch)
        try:
            result = verdict(base, head).verdict
        except InputError:
            return
    assert result.blocked or not result.complete
