"""The admission policy that refuses to delete what we marked, whoever asks."""

from render.flux.markers import PRUNE_DISABLED
from render.kube.marks import DURABILITY
from render.kube.objects import Body
from render.layout import RENDERED_CLUSTERS

_NAME = "gitops-render-guard"
_API = "admissionregistration.k8s.io/v1"
_NOTES = "oldObject.metadata.annotations"


def guard_file(cluster: str) -> str:
    """Name the file. It has no dash, so no `<environment>-<project>.yaml` can clash with it."""
    return f"{RENDERED_CLUSTERS}/{cluster}/guard.yaml"


def guard_objects() -> list[Body]:
    # Both kinds: with claims alone, a deleted namespace loses all else and hangs in Terminating.
    rule = {
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "operations": ["DELETE"],
        "resources": ["namespaces", "persistentvolumeclaims"],
    }
    is_marked = (
        f"has({_NOTES})\n"
        f"&& '{DURABILITY}' in {_NOTES}\n"
        f"&& '{PRUNE_DISABLED.key}' in {_NOTES}\n"
        f"&& {_NOTES}['{PRUNE_DISABLED.key}'] == '{PRUNE_DISABLED.value}'"
    )
    validation = {
        "expression": "!variables.isMarked",
        "reason": "Forbidden",
        "message": "render keeps this object. Retire it in Git, "
        f"or remove its annotation {PRUNE_DISABLED.key} first.",
    }
    policy = {
        "failurePolicy": "Fail",
        "matchConstraints": {"resourceRules": [rule]},
        "variables": [{"name": "isMarked", "expression": is_marked}],
        "validations": [validation],
    }
    binding = {"policyName": _NAME, "validationActions": ["Deny"]}
    return [
        {"apiVersion": _API, "kind": kind, "metadata": {"name": _NAME}, "spec": spec}
        for kind, spec in (
            ("ValidatingAdmissionPolicy", policy),
            ("ValidatingAdmissionPolicyBinding", binding),
        )
    ]
