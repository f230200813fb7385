"""Small charts and HelmReleases for tests."""

import io
import tarfile

from render.flux.helm_release import HelmRelease
from render.predict.build.helm.chart import Chart


def chart_files(files=None, name="app", version="1.0.0", more=""):
    return {"Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: {version}\n{more}"} | (
        files or {}
    )


def archive(files, top="app"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for path, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            member = tarfile.TarInfo(f"{top}/{path}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def chart(files=None, **metadata):
    return Chart.from_archive(archive(chart_files(files, **metadata)), "app.tgz")


def helm_release(**spec):
    return HelmRelease.parse({"metadata": {"name": "app", "namespace": "home"}, "spec": spec})
