"""Rewrite a chart so that `helm template` sees what only a real upgrade does.

There `lookup` finds the release's objects, and the revision is past 1. A claim that is rendered
only while none is found, or that is named after the revision, is then deleted.
"""

import base64
import json
import re
from collections.abc import Mapping

from render.flux.helm_release import RELEASE_NAME, ReleaseTarget
from render.kube.objects import Body, ObjectId
from render.predict.build.helm.chart import Chart
from render.predict.build.kustomize.documents import with_common_metadata

_LOOKUP = re.compile(rb'\blookup\s+"[\w./-]+"\s+"(\w+)"')
"""Up to the namespace and the name, which are left for `index` to take."""
_REVISION = re.compile(rb"(?<![\w.)$])(?:\$\w*)?(?:\.\w+){0,5}\.Release\.Revision\b")


def as_in_real_upgrade(
    chart: Chart, live: Mapping[ObjectId, Body], release: ReleaseTarget
) -> Chart | None:
    """`lookup` finds the objects in `live`. None if that makes no difference to the chart."""
    labels = {"app.kubernetes.io/managed-by": "Helm"}
    notes = {RELEASE_NAME: release.name, "meta.helm.sh/release-namespace": release.namespace}

    def answered(call: re.Match[bytes]) -> bytes:
        found: dict[str, dict[str, Body]] = {}
        for name, body in live.items():
            if name.kind.encode() == call[1]:
                owned = with_common_metadata(body, labels, notes)
                found.setdefault(name.namespace, {})[name.name] = owned
        table = base64.b64encode(json.dumps(found).encode())
        return b'index (mustFromJson (b64dec "%b"))' % table if found else call[0]

    files = {
        path: _REVISION.sub(b"2", _LOOKUP.sub(answered, content))
        for path, content in chart.files.items()
        if "templates/" in path and (b"lookup" in content or b".Revision" in content)
    }
    return None if files.items() <= chart.files.items() else chart.with_files(files)
