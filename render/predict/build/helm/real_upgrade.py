"""Rewrite a chart so that `helm template` sees what only a real upgrade does.

There `lookup` finds the release's objects, and the revision is past 1. A claim or a password
that is rendered only while none is found, or that is named after the revision, is then deleted.
"""

import base64
import json
import re
from collections.abc import Mapping

from render.flux.helm_release import RELEASE_NAME, ReleaseTarget
from render.kube.objects import Body, ObjectId, mapping_at
from render.predict.build.helm.chart import Chart
from render.predict.build.helm.rewriting import rewritten
from render.predict.build.kustomize.documents import with_common_metadata

_GROUP = rb"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_OPERAND = rb"""(?:"[^"]*"|%b[\w.]*|[\w.$]+)""" % _GROUP
_LOOKUP = re.compile(rb'\blookup\s+"[\w./-]+"\s+"(\w+)"(?:\s+(%b)\s+(%b))?' % (_OPERAND, _OPERAND))
"""Its kind, and its namespace and name unless the name is piped in."""
_REVISION = re.compile(rb"(?<![\w.)$])(?:\$\w*)?(?:\.\w+){0,5}\.Release\.Revision\b")


def as_in_real_upgrade(
    chart: Chart, live: Mapping[ObjectId, Body], release: ReleaseTarget
) -> Chart | None:
    """Have `lookup` find the objects in `live`. None if that makes no difference to the chart."""

    def answered(call: re.Match[bytes]) -> bytes:
        kind, namespace, name = call.groups()
        found = _by_namespace_and_name(live, kind.decode(), release)
        if not found:
            return call[0]
        table = b'(mustFromJson (b64dec "%b"))' % base64.b64encode(json.dumps(found).encode())
        if name is None:
            return b"index %b" % table
        return b"dig (toString %b) (toString %b) dict %b" % (namespace, name, table)

    changed = rewritten(chart, b"lookup", lambda action: _LOOKUP.sub(answered, action))
    changed = rewritten(changed, b".Revision", lambda action: _REVISION.sub(b"2", action))
    return None if changed is chart else changed


def _by_namespace_and_name(
    live: Mapping[ObjectId, Body], kind: str, release: ReleaseTarget
) -> dict[str, dict[str, Body]]:
    """Give the objects of a kind as the API server would."""
    labels = {"app.kubernetes.io/managed-by": "Helm"}
    notes = {RELEASE_NAME: release.name, "meta.helm.sh/release-namespace": release.namespace}
    found: dict[str, dict[str, Body]] = {}
    for name, body in live.items():
        if name.kind == kind:
            stored = with_common_metadata(_without_string_data(body), labels, notes)
            found.setdefault(name.namespace, {})[name.name] = stored
    return found


def _without_string_data(body: Body) -> Body:
    encoded = {
        key: base64.b64encode(str(text).encode()).decode()
        for key, text in mapping_at(body, "stringData").items()
    }
    if not encoded:
        return body
    rest = {field: value for field, value in body.items() if field != "stringData"}
    return rest | {"data": {**mapping_at(body, "data"), **encoded}}
