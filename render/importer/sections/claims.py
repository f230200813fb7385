"""Claims, and a StatefulSet's claim templates."""

from render.importer.carried import needs_create_only, users_metadata
from render.importer.draft import ANY_PATCH, EXACT, Draft
from render.importer.sections.kustomization import own_retirement
from render.kube import kinds, marks
from render.kube.marks import Durability
from render.kube.objects import Body, ObjectId, annotations, dig, mapping_at, object_id
from render.manifests.item import present
from render.yaml.reader import YamlPath

_QUESTION = "What is its durability: reconstructible, recoverable or irreplaceable?"
_CLASSES = (Durability.RECONSTRUCTIBLE, Durability.RECOVERABLE, Durability.IRREPLACEABLE)


def add_claims(draft: Draft) -> None:
    for body in draft.find(kinds.CLAIM):
        name, marked = object_id(body).name, draft.marked(body)
        if draft.takes(("claims", name), body, leeway=ANY_PATCH, has_marks=True):
            fields = claim_fields(draft, ("claims", name), marked, [name])
            fields |= present(
                createOnly=needs_create_only(marked), retire=own_retirement(draft, body)
            )
            draft.put("claims", name, fields)
            draft.keys.setdefault(kinds.CLAIM, {})[name] = name


def claim_fields(draft: Draft, field: YamlPath, body: Body, names: list[str]) -> Body:
    """Give the fields of a claim, or of a template of the claims `names`."""
    spec, declared = mapping_at(body, "spec"), marks.durability_of(body)
    durability = declared if declared in _CLASSES else Durability.RECOVERABLE
    fields: Body = {"size": str(dig(spec, "resources", "requests", "storage"))}
    fields["durability"] = durability.value
    if spec.get("storageClassName") not in (None, draft.subject.platform.storage_class):
        fields["className"] = spec["storageClassName"]
    if spec.get("accessModes") != ["ReadWriteOnce"]:
        fields["accessModes"] = spec.get("accessModes")
    fields |= present(volumeName=spec.get("volumeName"), dataSourceRef=spec.get("dataSourceRef"))
    fields |= users_metadata(body)
    if not draft.subject.is_rendered:
        draft.comment(field, _QUESTION)
        if reason := _why_no_backup(draft, field, body, names):
            draft.comment(field, f"It has no backup here, since {reason}.")
        elif "volumeName" in fields:
            draft.comment(field, "Its volume was made by hand: set backup.className.")
        return fields | ({"backup": False} if reason else {})
    if durability.is_kept and not draft.subject.environment.ephemeral:
        terms = _rendered_backup(draft, field, body, durability)
        fields |= {} if terms == {} else {"backup": terms or False}
    return fields


def _why_no_backup(draft: Draft, field: YamlPath, body: Body, names: list[str]) -> str | None:
    namespace, backups = draft.subject.namespace, draft.subject.original.surroundings.backups
    metadata = {**mapping_at(body, "metadata"), "namespace": namespace}
    savers = [
        next(iter(backups.by_operators({**body, "metadata": metadata | {"name": n}})), None)
        for n in names
    ]
    if savers[0] and all(savers):
        return f"{savers[0].kind} {savers[0].name} makes one"
    if dig(body, "spec", "accessModes") == ["ReadWriteOncePod"]:
        return "no second Pod can mount it"
    for name in (name + marks.BACKUP_SUFFIX for name in names):
        if len(name) > kinds.NAME_LIMITS[kinds.CRON_JOB]:
            return "its name is too long for a CronJob"
        for kind in (kinds.CLAIM, kinds.CRON_JOB):
            if ObjectId(*kind, namespace, name) in draft.subject.objects:
                return f"the {kind[1]} {name} exists"
    return None if draft.takes((*field, "backup")) else "render cannot make one"


def _rendered_backup(
    draft: Draft, field: YamlPath, body: Body, durability: Durability
) -> Body | None:
    """Find the terms that render the backup which the claim has. None if none do."""
    notes, (*_, namespace, name) = annotations(body), object_id(body)
    store = draft.named(kinds.CLAIM, namespace, name + marks.BACKUP_SUFFIX)
    job = draft.named(kinds.CRON_JOB, namespace, name + marks.BACKUP_SUFFIX)
    if not (store and marks.BACKUP_KEEP in notes) or marks.BACKUP_REPOSITORY in notes:
        return None
    # The Project's backups share one script, so the first of them takes it.
    script = draft.named(kinds.CONFIG_MAP, namespace, f"{draft.subject.name}-backup-script")
    parts = [part for part in (store, job, job and script) if part]
    if not draft.takes((*field, "backup"), *parts, leeway=EXACT, has_marks=True):
        return None
    usual = draft.subject.platform.backup.terms[durability]
    keep = str(notes[marks.BACKUP_KEEP])
    terms = {
        "schedule": (notes.get(marks.BACKUP_SCHEDULE), usual.schedule),
        "keep": (int(keep) if keep.isdecimal() else 0, usual.keep),
        "size": [dig(each, "spec", "resources", "requests", "storage") for each in (store, body)],
        "className": [dig(each, "spec", "storageClassName") for each in (store, body)],
    }
    return {term: value for term, (value, default) in terms.items() if value not in (None, default)}
