"""A changed object that ends up in a build is read with it, or it is named."""

import pytest

from tests.support.commands import program
from tests.support.loading import git_source, judge, side
from tests.support.trees import ENTRY, config, edited, flux, release, secret, thing

SOURCES = "source.toolkit.fluxcd.io/v1"
THEIRS = {"kind": "GitRepository", "name": "theirs"}
PULLS = [
    "replicator.v1.mittwald.de/replicate-from",
    "reflector.v1.k8s.emberstack.com/reflects",
    "fluxcd.controlplane.io/copyFrom",
]
PUSHES = [
    "replicator.v1.mittwald.de/replicate-to",
    "replicator.v1.mittwald.de/replicate-to-matching",
    "reflector.v1.k8s.emberstack.com/reflection-auto-enabled",
]


def fleet(*changing, reader, between=()):
    """Each part has a Kustomization of its own."""
    parts = {"changing": changing, "between": between, "reader": [reader]}
    return {ENTRY: [*map(flux, parts)], **parts}


def change(before, after, **rest):
    return judge(*(fleet(*filter(None, [one]), **rest) for one in (before, after)))


def reading(kind):
    return release(valuesFrom=[{"kind": kind, "name": "values", "optional": True}])


def external(key, kind="ExternalSecret", namespace="data"):
    spec = {"target": {"name": "values"}, "dataFrom": [{"extract": {"key": key}}]}
    spec = spec if namespace else {"externalSecretSpec": spec}
    return thing("external-secrets.io/v1", kind, "maker", None, namespace, spec=spec)


def original(value, notes=None):
    return config("values", notes, value, "shared")


@pytest.mark.parametrize(
    ("before", "after", "is_warning"),
    [
        (external("a"), external("b"), False),
        (None, external("a"), False),
        (external("a"), None, True),
        (*(external(key, "ClusterExternalSecret", None) for key in "ab"), False),
    ],
    ids=["edited", "added", "removed", "for every namespace"],
)
def test_whatever_makes_a_releases_values_is_named(before, after, is_warning):
    result = change(before, after, reader=reading("Secret"))
    assert (result.warnings if is_warning else result.notes) == {"not-analysed maker"}


def test_a_secret_that_a_controller_takes_over_is_named_and_blocks_nothing():
    result = change(secret("values"), external("a"), reader=reading("Secret"))
    assert "not-analysed maker" in result.notes
    assert not result.alarms


def test_so_is_one_that_an_unknown_operator_may_take_over():
    maker = thing("example.com/v1", "VaultSecret", "values", spec={})
    before = secret("values", stringData={"values.yaml": "a: b"})
    assert change(before, maker, reader=reading("Secret")).warnings == {"not-analysed values"}


@pytest.mark.parametrize("annotation", PULLS + PUSHES)
def test_the_source_of_copied_values_is_named(annotation):
    pushes = {annotation: "true"} if annotation in PUSHES else None
    copy = thing("v1", "ConfigMap", "values", {annotation: "shared/values"})
    rest = {"reader": reading("ConfigMap"), "between": [] if pushes else [copy]}

    result = change(original("a", pushes), original("b", pushes), **rest)

    assert result.warnings == {"not-analysed values"}
    assert "HelmRelease/data/wiki" in result.finding("not-analysed", "values").message
    labelled = edited(original("a", pushes), "metadata.labels.team", "web")
    assert change(original("a", pushes), labelled, **rest).verdict.complete


def test_a_namesake_that_nothing_copies_is_not_named():
    assert change(original("a"), original("b"), reader=reading("ConfigMap")).verdict.complete


@pytest.mark.parametrize("spec", [{"sourceRef": THEIRS}, {"path": "${WHERE}"}], ids=str)
@pytest.mark.parametrize("value", ["b", None])
def test_the_variables_of_a_kustomization_that_is_not_built_are_named(spec, value):
    variables = {"substituteFrom": [{"kind": "ConfigMap", "name": "values", "optional": True}]}
    reader = flux("shop", namespace="shared", postBuild=variables, **spec)
    result = change(original("a"), value and original(value), reader=reader)
    assert (result.notes if value else result.warnings) == {"not-analysed values"}


def theirs(**spec):
    return git_source("theirs", "https://git.example.com/theirs", **spec)


def generator(folder="a"):
    spec = {
        "sources": [{"alias": "all", **THEIRS}],
        "artifacts": [{"name": "part", "copy": [{"from": f"@all/{folder}", "to": "@artifact/"}]}],
    }
    api = "source.extensions.fluxcd.io/v1beta1"
    return thing(api, "ArtifactGenerator", "parts", None, "flux-system", spec=spec)


PART = {"kind": "ExternalArtifact", "name": "part", "namespace": "flux-system"}
READERS = [flux("shop", ".", sourceRef=PART), release(chart=None, chartRef=PART)]


@pytest.mark.parametrize("reader", READERS, ids=lambda body: body["kind"])
def test_what_a_generated_artifact_is_made_of_is_named(reader):
    def notes(before, after, other):
        return change(before, after, reader=reader, between=[other]).notes

    assert notes(generator("a"), generator("b"), theirs()) == {"not-analysed parts"}
    assert notes(theirs(), theirs(ref={"tag": "v2"}), generator()) == {"not-analysed theirs"}
    assert not notes(theirs(), theirs(interval="1h"), generator())


def test_an_included_repository_is_named():
    whole = git_source("whole", "https://git.example.com/whole", include=[{"repository": THEIRS}])
    reader = flux("shop", sourceRef={"kind": "GitRepository", "name": "whole"})
    result = change(theirs(), theirs(ref={"tag": "v2"}), reader=reader, between=[whole])
    assert result.notes == {"not-analysed theirs"}


@pytest.mark.parametrize(
    ("kind", "field", "is_complete"),
    [
        ("GitRepository", "ignore", False),
        ("Bucket", "bucketName", False),
        ("OCIRepository", "ref.semverFilter", False),
        ("GitRepository", "interval", True),
        ("OCIRepository", "secretRef.name", True),
    ],
)
def test_a_chart_changes_with_all_that_decides_what_its_source_serves(kind, field, is_complete):
    program("helm")
    named = {"kind": kind, "name": "charts"}
    reader = edited(release(), "spec.chart.spec.sourceRef", named)
    reader = release(chart=None, chartRef=named) if kind == "OCIRepository" else reader
    source = thing(SOURCES, kind, "charts", spec={"url": "https://example.com/charts"})
    result = change(source, edited(source, f"spec.{field}", "1h"), reader=reader)
    assert result.verdict.complete is is_complete


def autoscaler(most):
    spec = {"scaleTargetRef": {"kind": "StatefulSet", "name": "db"}, "maxReplicas": most}
    return thing("autoscaling/v2", "HorizontalPodAutoscaler", "db", spec=spec)


@pytest.mark.parametrize(
    ("before", "notes"),
    [(None, {"not-analysed db"}), (autoscaler(4), {"not-analysed db"}), (autoscaler(2), set())],
    ids=["new", "lowered", "raised"],
)
def test_an_autoscaler_that_may_shrink_an_unread_stateful_set_is_named(before, notes):
    assert change(before, autoscaler(3), reader=release()).notes == notes


@pytest.mark.parametrize(
    "reader",
    [
        edited(release(), "spec.chart.spec.sourceRef", {**THEIRS, "namespace": "flux-system"}),
        *READERS,
    ],
    ids=["its chart", "a generated folder", "a generated chart"],
)
def test_a_local_copy_says_nothing_of_a_sources_new_revision(reader):
    if reader["kind"] == "HelmRelease":
        program("helm")
    chart = {"Chart.yaml": "{name: wiki, version: 1.0.0}", ".helmignore": ""}
    copy = side({f"{folder}/{name}": chart[name] for folder in ("wiki", "a") for name in chart})
    trees = (
        fleet(source, reader=reader, between=[generator("a/**")])
        for source in (theirs(), theirs(ref={"tag": "v2"}))
    )
    assert "not-analysed theirs" in judge(*trees, sources={"theirs": copy}).warnings
