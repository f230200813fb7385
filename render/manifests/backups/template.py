"""The objects of a durability class's template, which hand a claim to a backup operator."""

from collections.abc import Sequence

from render.estate.model.backup import BackupTerms
from render.estate.model.claim import Claim
from render.estate.placement import Placement
from render.kube.mounts import mounts_of
from render.kube.objects import Body
from render.manifests.backups.access import access_to
from render.manifests.backups.store import recorded_terms, saver_annotations, selecting_labels
from render.manifests.item import Item, Names, with_metadata
from render.manifests.templates.items import load_files


def from_template(
    placement: Placement, claim: Claim, terms: BackupTerms, names: Names, bodies: Sequence[Body]
) -> list[Item]:
    """Render the template for one claim. Raises InputError."""
    context = {
        **placement.context,
        "claim": _claim_context(placement, claim),
        "backup": _backup_context(placement, claim, terms, names, bodies),
    }
    # The template is the Platform's, and so is read from the estate even for a pinned Project.
    reader = placement._replace(
        context=context,
        bundle=placement.bundle._replace(files=placement.platform.backup.templates),
        layers=placement.layers._replace(project=placement.platform.spec.source),
    )
    terms_now = recorded_terms(placement, claim)
    notes = {"annotations": {**saver_annotations(claim), **terms_now}}
    return [
        item._replace(
            body=with_metadata(item.body, notes), retire=claim.retire, field=("claims", claim.name)
        )
        for item in load_files(reader, {terms.template or "": "backups.yaml"}, names)
    ]


def _claim_context(placement: Placement, claim: Claim) -> Body:
    class_name = placement.platform.storage_class if claim.class_name is None else claim.class_name
    return {
        "name": claim.name,
        "size": claim.size,
        "className": class_name or "",
        "accessModes": list(claim.access_modes),
        "dataSourceRef": dict(claim.binding.get("dataSourceRef", {})),
        "labels": selecting_labels(placement, claim),
    }


def _backup_context(
    placement: Placement, claim: Claim, terms: BackupTerms, names: Names, bodies: Sequence[Body]
) -> Body:
    access = access_to(claim, mounts_of(claim.name, bodies))
    repository = placement.offsite_repository(claim) or ""
    return {
        "schedule": terms.schedule,
        "keep": terms.keep,
        "repository": repository,
        "restoreFrom": placement.recovery_repository(claim) or repository,
        "secret": names.secrets.get(placement.platform.backup.secret or "", ""),
        "user": access.user,
        "group": access.security["runAsGroup"],
    }
