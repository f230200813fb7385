import json

import pytest

from render import limits
from render.predict.build.helm.chart import Chart
from render.predict.build.helm.places import ChartsFolder, find_chart
from render.predict.build.helm.request import request_of
from render.predict.errors import BuildError, OpaqueError
from render.predict.sources.artifact import Artifact, ArtifactFile
from tests.support.charts import archive, chart, chart_files, helm_release

REPOSITORY = {"kind": "HelmRepository", "name": "charts"}


def from_git(files, places=(), **spec):
    source = {"kind": "GitRepository", "name": "flux-system"}
    release = helm_release(chart={"spec": {"chart": "./app", "sourceRef": source} | spec})
    artifact = Artifact({path: ArtifactFile(path, text.encode) for path, text in files.items()})
    return find_chart(request_of(release, lambda _: None), lambda _: artifact, places)


def inside(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


@pytest.fixture
def folder(tmp_path):
    for name, version in [("app", "1.0.0"), ("app", "1.2.0+b1"), ("app-extra", "1.9.0")]:
        files = chart_files({"small.yaml": "size: 1"}, name, version)
        (tmp_path / f"{name}-{version}.tgz").write_bytes(archive(files))
    return ChartsFolder(tmp_path)


def published(places, source_spec=None, **spec):
    request = request_of(helm_release(**spec), lambda _: {"spec": source_spec})
    return find_chart(request, None, places)


@pytest.mark.parametrize(
    ("reference", "version"),
    [
        ({"tag": "1.0.0"}, "1.0.0"),
        ({"tag": "1.2.0_b1"}, "1.2.0+b1"),
        ({"tag": "1.0.0", "semver": "1.x"}, "1.2.0+b1"),
        ({"tag": "1.0.0", "semver": "1.x", "digest": "sha256:0"}, "1.0.0"),
    ],
)
def test_an_oci_repository_names_its_chart_by_url_and_ref(folder, reference, version):
    spec = {"url": "oci://example.com/charts/app", "ref": reference}
    found = published([folder], spec, chartRef={"kind": "OCIRepository", "name": "x"})
    assert str(found) == f"app {version}"


@pytest.mark.parametrize("reference", [{}, {"digest": "sha256:0"}, {"tag": "2.0.0"}])
def test_no_other_version_stands_in_for_the_one_that_is_asked_for(folder, reference):
    spec = {"url": "oci://example.com/charts/app", "ref": reference}
    with pytest.raises(OpaqueError, match="is not available"):
        published([folder], spec, chartRef={"kind": "OCIRepository", "name": "x"})


def test_a_helm_chart_object_is_followed_and_places_are_asked_in_turn(folder):
    spec = {"chart": "app", "sourceRef": REPOSITORY, "valuesFiles": ["small.yaml"]}
    places = [lambda _: None, folder, lambda _: pytest.fail("asked after the chart was found")]
    found = published(places, spec, chartRef={"kind": "HelmChart", "name": "x"})
    assert (found.version, found.read_yaml("values.yaml")) == ("1.2.0+b1", {"size": 1})


def test_a_damaged_archive_in_the_folder_is_no_fault_of_the_change(tmp_path):
    (tmp_path / "app-1.0.0.tgz").write_bytes(archive(chart_files())[:40])
    with pytest.raises(OpaqueError, match=r"app-1\.0\.0\.tgz is not a gzipped tar archive"):
        published(
            [ChartsFolder(tmp_path)], chart={"spec": {"chart": "app", "sourceRef": REPOSITORY}}
        )


def test_values_files_replace_the_defaults_of_a_chart_in_git():
    files = inside("app", chart_files({"values.yaml": "a: 1"})) | {"prod.yaml": "b: 2"}

    def defaults(*paths, **spec):
        return json.loads(from_git(files, valuesFiles=list(paths), **spec).files["values.yaml"])

    assert defaults("./prod.yaml") == {"b": 2}
    assert defaults("app/values.yaml", "prod.yaml") == {"a": 1, "b": 2}
    assert defaults("prod.yaml", "gone.yaml", ignoreMissingValuesFiles=True) == {"b": 2}
    with pytest.raises(BuildError, match=r"gone\.yaml, which valuesFiles lists, does not exist"):
        defaults("gone.yaml")


def test_dependencies_come_from_the_source_and_from_the_places_by_the_lock_file(folder):
    wanted = "dependencies: [{name: lib, repository: 'file://../lib'}, {name: app, %s}]"
    remote = "repository: 'https://example.com', version: %s"
    files = inside("app", chart_files(name="top", more=wanted % (remote % "1.x")))
    files |= inside("lib", chart_files(name="lib"))
    assert "charts/app-1.2.0+b1/Chart.yaml" in from_git(files, [folder]).files
    locked = from_git(files | {"app/Chart.lock": wanted % (remote % "1.0.0")}, [folder])
    assert {"charts/app-1.0.0/Chart.yaml", "charts/lib-1.0.0/Chart.yaml"} <= locked.files.keys()
    with pytest.raises(OpaqueError, match=r"the chart app 1\.x is not available"):
        from_git(files)


def test_a_chart_that_depends_on_itself_fails():
    files = chart_files(more="dependencies: [{name: app, repository: 'file://.'}]")
    with pytest.raises(BuildError, match="depends on itself"):
        from_git(inside("app", files))


def test_helmignore_leaves_files_of_a_folder_out():
    paths = ["templates/a.yaml", "templates/.a.swp", "templates/b.bak", "ci/x", "docs", "a/top"]
    files = chart_files(dict.fromkeys(paths, "") | {".helmignore": "*.bak\nci/\ndocs/\n/top"})
    kept = from_git(inside("app", files)).files.keys() & paths
    assert kept == {"templates/a.yaml", "docs", "a/top"}


@pytest.mark.parametrize("path", ["../x", "/etc/x", "a/../../x", "..\\x"])
def test_an_archive_cannot_name_a_file_outside_its_folder(path):
    with pytest.raises(BuildError, match="outside the chart's folder"):
        chart({path: ""})
    with pytest.raises(BuildError, match="outside the chart's folder"):
        chart({"charts/sub.tgz": archive({path: ""})})


@pytest.mark.parametrize("limit", ["CHART_BYTES", "CHART_FILE_BYTES", "CHART_UNPACKED_BYTES"])
def test_a_chart_has_size_limits(limit, monkeypatch):
    packed = archive(chart_files({"big": "x" * 1000}))
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(BuildError, match="the limit for a chart"):
        Chart.from_archive(packed, "app.tgz")


def test_small_subcharts_cannot_add_up_past_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "CHART_UNPACKED_BYTES", 60_000)
    sub = archive({"zeros": bytes(30_000)})
    assert len(chart({"charts/a.tgz": sub}).files["charts/a/zeros"]) == 30_000
    with pytest.raises(BuildError, match="the limit for a chart"):
        chart({"charts/a.tgz": sub, "charts/b.tgz": sub})
