"""What stands for the Kustomization itself, and for the Project's Namespace."""

from collections.abc import Iterator

from render.estate.documents.specs import API_VERSION
from render.importer.carried import but, needs_create_only, unmarked
from render.importer.draft import ANY_PATCH, Draft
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
        draft.comments["name",] = (
            "It applied only Kustomizations. Delete it if nothing waits for it."
        )
    draft.fields |= present(flux=own, retire=_retirement(draft))


def kustomization_patch(draft: Draft) -> Iterator[Body]:
    original, objects = draft.subject.original, draft.subject.objects
    spec = {k: v for k, v in original.spec.fields.items() if k in PATCHABLE}
    spec = but(spec, "interval", "retryInterval", "timeout")
    checked = {
        (name.kind, name.name)
        for name in objects
        if name.group_kind in AWAITED and (name.group_kind != kinds.JOB or name in draft.wanted)
    }
    spec["healthChecks"] = [
        check
        for check in list_at(spec, "healthChecks")
        if (str(dig(check, "kind")), str(dig(check, "name"))) not in checked
    ]
    # Rendering counts claims and custom resources as ready by itself.
    spec["healthCheckExprs"] = [
        each for each in list_at(spec, "healthCheckExprs") if dig(each, "current") != "true"
    ]
    body = unmarked(original.manifest.body)
    metadata = present(labels=labels(body), annotations=annotations(body))
    if patch := present(metadata=metadata, spec=present(**spec)):
        yield {"target": f"Kustomization/{draft.subject.name}", "merge": patch}


def _retirement(draft: Draft) -> str | None:
    """A retired Project runs nothing, and all that has a durability carries the reason."""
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
