"""What backs up each piece of data that an audit finds."""

import re
from collections.abc import Iterator

from render.kube import kinds
from render.kube.backups import Backups, claim_named_by, is_our_cron_job, stand_in
from render.kube.marks import BACKUP_OF, BACKUP_RELEASE
from render.kube.mounts import mounts_of
from render.kube.objects import Body, ObjectId, annotations, dig, object_id
from render.kube.stateful_sets import claim_templates
from render.predict.findings.audit.survey import Survey
from render.predict.load.tree import Key

_BACKUP_WORDS = re.compile("backup|dump|restic|borg|kopia|rclone")


class BackupSurvey:
    def __init__(self, survey: Survey) -> None:
        self._tree = tree = survey.tree
        self._backups = {
            remote: Backups(tree.body(key) for key in tree.owners if key.remote == remote)
            for remote in {key.remote for key in survey.data}
        }

    def holds_backups(self, key: Key) -> bool:
        return BACKUP_OF in annotations(self._tree.body(key))

    def savers(self, key: Key) -> tuple[ObjectId, ...]:
        """Name the objects that back it up. One with several claims needs that for each."""
        backups = self._backups[key.remote]
        each = [_savers_of(part, backups) for part in _parts(self._tree.body(key), backups)]
        return tuple(dict.fromkeys(saver for found in each for saver in found)) if all(each) else ()


def _parts(body: Body, backups: Backups) -> list[Body]:
    """List what a backup would name: the object itself, or the claims that it makes."""
    name = object_id(body)
    if name.group_kind == kinds.STATEFUL_SET:
        first = f"{name.name}-{dig(body, 'spec', 'ordinals', 'start') or 0}"
        return [stand_in(name.namespace, f"{each}-{first}") for each in claim_templates(body)]
    if name.group_kind == kinds.HELM_RELEASE:
        savers = backups.near(name.namespace)
        own = [each for each in savers if annotations(each).get(BACKUP_RELEASE) == name.name]
        # Claims whose names are not known are still in a backup of their whole namespace.
        claims = sorted({claim_named_by(saver) or "" for saver in own}) or [""]
        return [
            stand_in(dig(body, "spec", "targetNamespace") or name.namespace, each)
            for each in claims
        ]
    return [body]


def _savers_of(data: Body, backups: Backups) -> list[ObjectId]:
    running = [backup.saver for backup in backups.of(data) if backup.runs]
    return running or list(_hand_written(data, backups))


def _hand_written(claim: Body, backups: Backups) -> Iterator[ObjectId]:
    """Find the CronJobs that mount the claim, and whose name or image says that they save it."""
    name = object_id(claim)
    if name.group_kind != kinds.CLAIM:
        return
    for mount in mounts_of(name.name, backups.near(name.namespace)):
        job = object_id(mount.owner)
        is_ours = is_our_cron_job(mount.owner)
        says_so = _BACKUP_WORDS.search(f"{job.name} {mount.container.get('image')}")
        # A claim with such a name is more likely where the backup goes.
        if says_so and not (is_ours or mount.is_stopped or _BACKUP_WORDS.search(name.name)):
            yield job
