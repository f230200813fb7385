import re

import pytest

from render.kube.objects import ObjectId
from render.predict.build.helm.request import ChartRequest
from render.predict.build.helm.version_suffix import version_suffix
from tests.support.charts import chart


def suffix(kind, files=None, values=b"{}", spec=None, version="1.0.0", **fields):
    request = ChartRequest(ObjectId("", kind, "", "charts"), spec or {}, "app", version, **fields)
    return version_suffix(request, chart(files), values)


@pytest.mark.parametrize(
    ("kind", "fields", "form"),
    [
        ("HelmRepository", {"follows_revision": True}, ""),
        ("GitRepository", {}, ""),
        ("OCIRepository", {}, "[0-9a-f]{12}"),
        ("GitRepository", {"follows_revision": True}, "[0-9a-f]{12}"),
        ("HelmRepository", {"values_files": ("a",)}, "[0-9]+"),
        ("Bucket", {"follows_revision": True, "values_files": ("a",)}, r"[0-9a-f]{12}\.[0-9]+"),
    ],
)
def test_a_suffix_has_the_form_that_flux_gives_it(kind, fields, form):
    assert re.fullmatch(form, suffix(kind, **fields))


def test_a_digest_changes_with_the_artifact_and_not_with_the_values():
    usual = suffix("OCIRepository")
    assert suffix("OCIRepository", values=b"[]") == usual
    assert suffix("OCIRepository", files={"a": "b"}) != usual
    assert suffix("OCIRepository", spec={"ref": {"digest": "sha256:ab"}}) != usual


def test_a_commit_changes_with_the_chart_and_with_the_values():
    edits = [{}, {"values": b"[]"}, {"files": {"a": "b"}}]
    assert len({suffix("GitRepository", follows_revision=True, **edit) for edit in edits}) == 3


def test_a_generation_changes_with_the_charts_spec():
    one, other = (suffix("HelmRepository", version=v, values_files=("a",)) for v in ("1.x", "*"))
    assert one != other
