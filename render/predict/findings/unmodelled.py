"""`not-analysed`: the change was read, but the model does not know what follows from it."""

import re
from collections.abc import Iterator
from typing import Any

from render.flux.controllers import is_release
from render.kube.data import data_kind
from render.kube.kinds import is_known
from render.kube.objects import Body, dig
from render.predict.findings.wording import not_analysed, why_disposable
from render.predict.model.result import ClusterResult
from render.predict.verdict import Action, Finding

_STORAGE_WORD = re.compile(
    r"(?i)storage|persist|volume|pvc|claim|disk|database|bucket|backup|snapshot|retention|retain"
    r"|(?:deletion|reclaim|cleanup)policy|destroy|wipe"
)


def never_settles(result: ClusterResult) -> Iterator[Finding]:
    for key in result.restless:
        message = "is analysed only in part: it and others keep undoing each other's work."
        fix = "Check which Kustomizations apply or delete the same objects."
        yield not_analysed(result, key, message, fix, is_risky=True)


def release_repointed(result: ClusterResult) -> Iterator[Finding]:
    for key, old, new in result.edits():
        if is_release(key.id) and dig(old, "spec", "kubeConfig") != dig(new, "spec", "kubeConfig"):
            message = "is pointed at another cluster. Its data does not follow it there."
            yield not_analysed(result, key, message, "Check `spec.kubeConfig`.", is_risky=True)


def unknown_kinds(result: ClusterResult) -> Iterator[Finding]:
    fix = "If this kind owns data, add it to `dataKinds` in .render-settings.yaml."
    for key, changed in result.objects.items():
        if not changed.before or is_known(key.id.group_kind) or is_release(key.id):
            continue
        old = changed.before.body
        if data_kind(old) or result.owns_data(old):
            continue  # the findings on losses speak for it
        if changed.risk:
            message = "is deleted, and what its controller does then is not known."
            yield not_analysed(result, key, message, fix, is_risky=not why_disposable(old))
        elif changed.action is Action.CONFIGURED and _may_affect_storage(
            old, result.head.body(key)
        ):
            message = "changes, and what its controller does then is not known."
            yield not_analysed(result, key, message, fix)


def _may_affect_storage(old: Body, new: Body) -> bool:
    is_edited = {**old, "metadata": None} != {**new, "metadata": None}
    return is_edited and (shows_storage(old) or shows_storage(new))


def shows_storage(body: Body) -> bool:
    """Tell whether the kind, or a field, of an unknown custom resource speaks of stored data."""
    return any(map(_STORAGE_WORD.search, (str(body.get("kind")), *_keys({**body, "metadata": 0}))))


def _keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _keys(item)
