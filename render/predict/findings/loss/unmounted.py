"""`claim-replaced`: a claim stays, but its app no longer finds the files on it."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from render.kube.containers import ClaimPath, Container, containers_of
from render.kube.kinds import CLAIM, CONFIG_MAP, SECRET
from render.kube.objects import Body, ObjectId
from render.kube.references import references
from render.predict.findings.wording import finding, intent, its_data
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult
from render.predict.verdict import Finding, FindingCode, Severity

_MOVE_THE_FILES = (
    "Files stay where they are on a PVC. If the app is to look elsewhere, stop it and move them "
    "there first."
)


def claim_unmounted(result: ClusterResult) -> Iterator[Finding]:
    for key, old, new in result.edits():
        if key.id.group == "batch":
            continue  # a Job keeps no state of its own
        for before, after in _paired(containers_of(old), containers_of(new)):
            for place, what in _Edit(result, key, before, after).lost_sight():
                claim = _claim(key, place)
                if claim in result.head.owners or result.making_set(claim):
                    yield from _finding(result, key, claim, what)


def _paired(old: list[Container], new: list[Container]) -> Iterator[tuple[Container, Container]]:
    """Pair containers by name. A Pod's only container may get another."""
    if len(old) == len(new) == 1:
        yield old[0], new[0]
        return
    by_name = {container.name: container for container in new}
    yield from ((one, by_name[one.name]) for one in old if one.name in by_name)


def _claim(workload: Key, place: ClaimPath) -> Key:
    return Key(ObjectId(*CLAIM, workload.id.namespace, place.claim), workload.remote)


def _finding(result: ClusterResult, workload: Key, claim: Key, what: str) -> Iterator[Finding]:
    if claim in result.risks:
        return
    data = its_data(result.base.body(claim))
    subject, message = claim, f"keeps {data}, but {workload} {what}."
    if result.making_set(claim):
        subject, message = workload, f"{what}. {claim} keeps {data}."
    yield finding(
        result,
        subject,
        FindingCode.CLAIM_REPLACED,
        Severity.WARNING,
        f"{message} The app may start empty.",
        "Keep the mount, and the app's data folder, as they were.",
        _MOVE_THE_FILES,
        intended=intent(result, claim),
    )


class _Edit:
    """One container, before and after."""

    def __init__(self, result: ClusterResult, workload: Key, old: Container, new: Container):
        self._result, self._workload, self._old, self._new = result, workload, old, new

    def lost_sight(self) -> Iterator[tuple[ClaimPath, str]]:
        """List the places on claims that the app used and no longer sees, and say what changed."""
        known = list(self._data_folders())
        for setting, was, now in known:
            if was != now and not self._is_swapped(was, now):
                yield was, self._folder_changed(setting, now)
        for path, was in self._old.written_mounts():
            is_judged = any(folder.is_within(was) for _, folder, _ in known)
            if not is_judged and (what := self._mount_changed(path, was)):
                yield was, what

    def _data_folders(self) -> Iterator[tuple[str, ClaimPath, ClaimPath | None]]:
        """List the settings that name the app's data folder, with where they led and now lead."""
        after = self._new.data_folders()
        for setting, path in self._old.data_folders().items():
            was = self._old.resolve(path)
            if was and setting in after:
                yield setting, was, self._new.resolve(after[setting])

    def _folder_changed(self, setting: str, now: ClaimPath | None) -> str:
        path = self._new.data_folders()[setting]
        where = "another folder of the PVC" if now else "not on the PVC"
        return f"now keeps its data in {path} ({setting}), which is {where}"

    def _mount_changed(self, path: PurePosixPath, was: ClaimPath) -> str | None:
        now = self._new.resolve(path)
        if now == was or self._is_swapped(was, now):
            return None
        if moved_to := self._new.path_of(was):
            return (
                None if self._may_follow(moved_to) else f"now mounts it at {moved_to}, not {path}"
            )
        if now and now.claim == was.claim:
            return f"now mounts another folder of the PVC at {path}"
        if now:
            return f"now mounts {now.claim} at {path}, a PVC that this repository does not define"
        return None if self._is_handed_over(was) else f"no longer mounts the PVC at {path}"

    def _is_swapped(self, was: ClaimPath, now: ClaimPath | None) -> bool:
        """Tell whether another known claim takes its place, which `replaced.py` judges."""
        if now is None or now.claim == was.claim:
            return False
        claim = _claim(self._workload, now)
        return claim in self._result.head.owners or claim in self._result.base.owners

    def _may_follow(self, path: PurePosixPath) -> bool:
        """Tell whether the app may know of the new path: by a new image, or by a setting."""
        if self._old.image != self._new.image:
            return True
        settings = [self._new.settings, *map(str, self._edited_configuration())]
        return any(str(path) in text for text in settings)

    def _edited_configuration(self) -> Iterator[Body]:
        result, workload = self._result, self._workload
        for reference in references(result.head.body(workload)):
            key = Key(reference.target, workload.remote)
            if key.id.group_kind in (CONFIG_MAP, SECRET) and key in result.objects:
                yield result.head.body(key)

    def _is_handed_over(self, was: ClaimPath) -> bool:
        """Tell whether another container or workload starts to use the claim in this change."""
        result = self._result
        for key, changed in result.objects.items():
            if key.id.namespace != self._workload.id.namespace or not changed.after:
                continue
            before = changed.before.body if changed.before else {}
            if _users(changed.after.body, was.claim) - _users(before, was.claim):
                return True
        return False


def _users(workload: Body, claim: str) -> set[str]:
    containers = containers_of(workload)
    return {one.name for one in containers if claim in (x.claim for _, x in one.written_mounts())}
