"""`secret-regenerated` and `sealed-elsewhere`: Secrets that a controller makes for an object."""

from collections import defaultdict
from collections.abc import Iterator

from render.kube.data import generates_secret, never_refreshes
from render.kube.kinds import SEALED_SECRET
from render.kube.objects import Body, annotations, mapping_at, object_id
from render.kube.references import products
from render.predict.findings.wording import finding, listed, why_disposable
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult, ObjectResult
from render.predict.verdict import Action, Finding, FindingCode, Severity

_AUTOGENERATE = "secret-generator.v1.mittwald.de/autogenerate"
_SCOPE = "sealedsecrets.bitnami.com/"


def secret_regenerated(result: ClusterResult) -> Iterator[Finding]:
    arriving: dict[tuple[str, str], set[Key]] = defaultdict(set)
    for key, changed in result.objects.items():
        if changed.action is Action.CREATED and _generates(result.head.body(key)):
            arriving["name", key.id.name].add(key)
            arriving["namespace", key.id.namespace].add(key)
    for key, changed in result.objects.items():
        if not (changed.before and _generates(changed.before.body)):
            continue
        heirs = arriving["name", key.id.name] | arriving["namespace", key.id.namespace]
        if why := _why_regenerated(result, changed, changed.before.body, heirs):
            yield finding(
                result,
                key,
                FindingCode.SECRET_REGENERATED,
                Severity.WARNING,
                f"{why}, so its password or key is generated again. Whatever stored the old one, "
                "such as a database, refuses the new one.",
                "First copy the live value into your secret store, and read it from there.",
                intended=why_disposable(changed.before.body),
            )


def _why_regenerated(
    result: ClusterResult, changed: ObjectResult, old: Body, heirs: set[Key]
) -> str | None:
    if changed.action is Action.DELETED:
        return f"is replaced by {listed(sorted(heirs))}" if heirs else None
    new = result.head.body(changed.key)
    if not _generates(new):
        return None
    if changed.risk:
        return f"{'is' if changed.risk.certain else 'may be'} deleted and created again"
    refreshes = generates_secret(new) and not never_refreshes(new)
    is_redrawn = refreshes or products(old) != products(new)
    return "changes" if changed.action is Action.CONFIGURED and is_redrawn else None


def _generates(body: Body) -> bool:
    return generates_secret(body) or _AUTOGENERATE in annotations(body)


def sealed_elsewhere(result: ClusterResult) -> Iterator[Finding]:
    changed = [key for key in result.objects if key.id.group_kind == SEALED_SECRET]
    sealed: dict[str, dict[str, Key]] = {}
    for key in result.base.owners if changed else ():
        body = result.base.body(key)
        for ciphertext in _ciphertexts(body) if key.id.group_kind == SEALED_SECRET else ():
            sealed.setdefault(ciphertext, {})[_scope(body)] = key
    for key in changed:
        body = result.head.body(key)
        origins = [sealed[text] for text in _ciphertexts(body) if text in sealed]
        if origin := next((x for x in origins if _scope(body) not in x), None):
            scope, source = min(origin.items())
            yield finding(
                result,
                key,
                FindingCode.SEALED_ELSEWHERE,
                Severity.ERROR,
                f"has the ciphertext of {source}, which was sealed for {scope}. The controller "
                f"cannot open it for {_scope(body)}, so it writes no Secret.",
                "Seal the values again with `kubeseal`, under the new name and namespace.",
            )


def _ciphertexts(body: Body) -> list[str]:
    return [str(text) for text in mapping_at(body, "spec", "encryptedData").values() if text]


def _scope(body: Body) -> str:
    """Mirrors EncryptionLabel, which is part of what is encrypted."""
    name, notes = object_id(body), annotations(body)
    if notes.get(_SCOPE + "cluster-wide") == "true":
        return "the whole cluster"
    if notes.get(_SCOPE + "namespace-wide") == "true":
        return f"namespace {name.namespace}"
    return f"{name.namespace}/{name.name}"
