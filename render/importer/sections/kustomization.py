"""What stands for the Kustomization itself, and for the Project's Namespace."""

import re
from collections.abc import Iterator

from render.estate.documents.specs import API_VERSION
from render.importer.carried import but, needs_create_only, unmarked
from render.importer.draft import ANY_PATCH, Draft
from render.importer.originals import Original
from render.kube import kinds, marks
from render.kube.objects import Body, annotations, dig, labels, list_at, pod_spec
from render.manifests.item import present
from render.manifests.kustomization import PATCHABLE, TIMEOUT
from render.manifests.readiness import AWAITED


def add_kustomization(draft: Draft) -> None:
    subject = draft.subject
    name, spec, flux = subject.original.id, subject.original.spec.fields, subject.platform.flux
    written = {
        "name": (name.name, f"{subject.environment.name}-{subject.name}"),
        "namespace": (name.namespace, flux.namespace),
        "interval": (spec.get("interval"), flux.interval),
        "retryInterval": (spec.get("retryInterval"), flux.retry_interval),
        "timeout": (spec.get("timeout"), TIMEOUT),
    }
    own = {field: value for field, (value, usual) in written.items() if value not in (None, usual)}
    decryption = spec.get("decryption")
    # The Platform's key is in the Platform's namespace, so elsewhere Flux would fail to find it.
    if decryption != flux.decryption and (decryption or "namespace" in own):
        own["decryption"] = but(decryption, "provider") if isinstance(decryption, dict) else False
    if subject.original.keeps_variables:
        own["substituteFrom"] = dig(spec, "postBuild", "substituteFrom")
    draft.fields |= {"apiVersion": API_VERSION, "kind": "Project", "name": subject.name}
    if not subject.objects:
        draft.comment(("name",), "It has no objects of its own. Delete it if nothing waits for it.")
    draft.fields |= present(flux=own, retire=_retirement(draft))


def keep_braces(draft: Draft) -> None:
    """Keep text such as `{{ namespace }}`, which another tool fills in, from being replaced."""
    if re.search(r"\{\{\s*[A-Za-z]", repr(draft.fields)):
        draft.fields["expandVars"] = False


def kustomization_patch(draft: Draft) -> Iterator[Body]:
    """Give the patch for what the Kustomization has beyond the Project's `flux`, if anything."""
    original = draft.subject.original
    spec = {key: value for key, value in original.spec.fields.items() if key in PATCHABLE}
    spec = but(spec, "interval", "retryInterval", "timeout")
    spec["healthChecks"] = _checks_of_other_objects(original)
    # Rendering counts claims and custom resources as ready by itself.
    expressions = list_at(spec, "healthCheckExprs")
    spec["healthCheckExprs"] = [each for each in expressions if dig(each, "current") != "true"]
    body = unmarked(original.manifest.body)
    metadata = present(labels=labels(body), annotations=annotations(body))
    patch = present(metadata=metadata, spec=present(**spec))
    if patch:
        yield {"target": f"Kustomization/{draft.subject.name}", "merge": patch}


def _checks_of_other_objects(original: Original) -> list[object]:
    """List the health checks that the Project lacks. Under `wait`, Flux ignores them all."""
    if original.spec.wait:
        return []
    own = {(name.kind, name.name) for name in original.objects if name.group_kind in AWAITED}
    checks = list_at(original.spec.fields, "healthChecks")
    return [each for each in checks if (str(dig(each, "kind")), str(dig(each, "name"))) not in own]


def _retirement(draft: Draft) -> str | None:
    """Give the reason if the Project is retired: it runs nothing, and all its data says why."""
    bodies = draft.subject.objects.values()
    reasons = [annotations(b).get(marks.RETIRED) for b in bodies if marks.durability_of(b)]
    return reasons[0] if reasons and all(reasons) and not any(map(pod_spec, bodies)) else None


def own_retirement(draft: Draft, body: Body) -> str | None:
    reason = annotations(draft.marked(body)).get(marks.RETIRED)
    return None if reason == draft.fields.get("retire") else reason


def add_namespace(draft: Draft) -> None:
    subject = draft.subject
    name = subject.namespace.removesuffix(subject.environment.suffix)
    fields: Body = present(name=name != subject.name and name)
    body = draft.named(kinds.NAMESPACE, "", subject.namespace) if subject.may_host else None
    if body and draft.takes(("namespace",), body, leeway=ANY_PATCH, has_marks=True):
        fields |= present(
            labels=labels(body),
            annotations=but(annotations(body), marks.OWNER),
            createOnly=needs_create_only(draft.marked(body)),
        )
        draft.fields |= present(owner=annotations(body).get(marks.OWNER))
    else:
        fields["create"] = False
    draft.fields |= present(namespace=fields)
