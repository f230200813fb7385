"""Comments go with what they are about."""

from tests.support.handover import handed_over, one_app

RELEASE = """\
# The team's wiki.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: wiki, namespace: data}
spec:
  chart:
    spec:
      chart: wiki
      # renovate: datasource=helm
      version: 1.2.3
      sourceRef: {kind: HelmRepository, name: charts}
  values:
    colour: "a # b"
    cache:
      size: 3 # more is killed
"""


def test_each_comment_stands_above_its_field_and_its_file_is_removed(estate):
    listed = "resources:\n- objects.yaml\n- wiki.yaml\n# - later.yaml\n"
    one_app(estate).write({"app/wiki.yaml": RELEASE, "app/kustomization.yaml": listed})
    handed_over(estate)
    spec = estate.files()["projects/app/project.yaml"].decode()
    lines = [line.strip() for line in spec.splitlines()]
    below = {
        line: after
        for line, after in zip(lines[1:], [*lines[2:], ""], strict=True)
        if line[:1] == "#"
    }
    assert below == {
        "# The team's wiki.": "wiki:",
        "# renovate: datasource=helm": 'version: "1.2.3"',
        "# more is killed": "size: 3",
        "# From app/kustomization.yaml:": "# - later.yaml",
        "# - later.yaml": "",
    }
    assert not estate.files("app")


def test_an_object_in_comments_is_not_copied_and_its_file_is_kept(estate):
    off = "---\n# apiVersion: v1\n# kind: Secret\n\n# data: {a: aHVudGVyMg==}\n"
    said = handed_over(one_app(estate).write({"app/wiki.yaml": RELEASE + off}))
    assert "an object that is switched off:\n  app/wiki.yaml" in said
    assert [path for path, data in estate.files().items() if b"aHVudGVyMg" in data] == [
        "app/wiki.yaml"
    ]
