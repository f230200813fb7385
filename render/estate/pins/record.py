"""Pins: the copy of a Project that a promoted environment renders, and its record."""

import json
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from render.diagnostics import Code, InputError, Position, Problems, refusal
from render.digest import sha256
from render.estate.documents.source import Override, Source
from render.estate.documents.specs import API_VERSION, read_specs
from render.estate.files import EstateFiles, canonical, is_litter, join_inside
from render.estate.pins.copies import hide_markers, show_markers
from render.estate.pins.set_fields import SetField, leaves
from render.layout import PINS, pin_folder
from render.yaml.faults import find_conflict
from render.yaml.writer import dump

RECORD = "pin.yaml"
_HEADER = "# Written by render promote. A pin that is edited is refused.\n"


class Content(NamedTuple):
    """What a stage holds of a Project."""

    files: Mapping[str, bytes]
    """By their paths in the estate."""
    set_fields: tuple[SetField, ...] = ()

    @property
    def hash(self) -> str:
        lines = [f"{sha256(self.files[path])}  {path}\n" for path in sorted(self.files)]
        for field in self.set_fields:
            lines.append(json.dumps(field.override, sort_keys=True) + "\n")
        return sha256("".join(lines).encode())


class History(NamedTuple):
    """How a pin came about."""

    promoted_from: str | None = None
    revision: str | None = None
    reason: str | None = None
    approved_by: str | None = None
    holds_back: str | None = None
    """After a rollback or a hotfix: the hash of what the stage before offered at the time."""

    def as_fields(self) -> dict[str, str]:
        return {key: value for key, value in zip(_HISTORY_KEYS, self, strict=True) if value}


_HISTORY_KEYS = ("promotedFrom", "revision", "reason", "approvedBy", "holdsBack")


class Pin(NamedTuple):
    environment: str
    project: str
    content: Content
    history: History = History()
    former_environment: str | None = None
    """After a rename: the name under which the copies have this environment's override."""

    @property
    def folder(self) -> str:
        return pin_folder(self.environment, self.project)

    @property
    def files_folder(self) -> str:
        return f"{self.folder}/files/"

    @property
    def is_set_by_hand(self) -> bool:
        """Whether it is a rollback, a hotfix or a pause."""
        return bool(self.history.revision or self.history.holds_back)

    @property
    def reasons(self) -> list[str]:
        """Why it differs from what a promotion would have given."""
        found = [field.reason for field in self.content.set_fields]
        if self.history.revision and self.history.reason:
            found.insert(0, self.history.reason)
        return list(dict.fromkeys(found))

    def overrides(self) -> list[Override]:
        """Give each field that was set, with its place in the record."""
        if not self.content.set_fields:
            return []
        record = Source(f"{self.folder}/{RECORD}", self._record(), 0)
        return [
            Override(field.override, record, ("set", number, "fields"))
            for number, field in enumerate(self.content.set_fields)
        ]

    def on_disk(self) -> dict[str, bytes]:
        files = {f"{self.folder}/{RECORD}": self._record().encode()}
        for path, data in self.content.files.items():
            files[self.files_folder + path] = data
        return {path: hide_markers(data) for path, data in files.items()}

    def _record(self) -> str:
        files, set_fields = self.content
        record: dict[str, Any] = {
            "apiVersion": API_VERSION,
            "kind": "Pin",
            "project": self.project,
            "environment": self.environment,
            "hash": self.content.hash,
            **self.history.as_fields(),
        }
        if set_fields:
            record["set"] = [
                {"fields": each.override, "reason": each.reason} for each in set_fields
            ]
        if self.former_environment:
            record["formerEnvironment"] = self.former_environment
        record["files"] = {path: sha256(files[path]) for path in sorted(files)}
        return _HEADER + dump(record)


class PinFolder(NamedTuple):
    """A pin on disk, before it is read."""

    environment: str
    project: str
    paths: list[str]

    @property
    def path(self) -> str:
        return pin_folder(self.environment, self.project)


def pin_folders(files: EstateFiles) -> dict[tuple[str, str], PinFolder]:
    """List the pins, by environment and Project."""
    folders: dict[tuple[str, str], PinFolder] = {}
    for path in files.under(PINS):
        steps = path.split("/", 3)
        if len(steps) == 4 and not is_litter(path):
            key = steps[1], steps[2]
            folders.setdefault(key, PinFolder(*key, [])).paths.append(path)
    return folders


def read_pin(files: EstateFiles, folder: PinFolder, environments: Collection[str]) -> Pin:
    """Read a pin. Raises InputError unless it is exactly what its record lists.

    One that was made for none of the `environments` has moved with a renamed environment.
    """
    try:
        return _read(files, folder, environments)
    except InputError:
        _refuse_conflict(files, folder)
        raise


def modified(environment: str, project: str, how: str, file: str = RECORD) -> InputError:
    folder = pin_folder(environment, project)
    return refusal(
        Position(f"{folder}/{file}"),
        Code.PIN_MODIFIED,
        f"the pin of '{project}' in '{environment}' does not match its hash: {how}",
        f"undo the edit (git restore --source=HEAD {folder}), change the spec, and run: "
        f"render promote {project} --to {environment}",
    )


def _read(files: EstateFiles, folder: PinFolder, environments: Collection[str]) -> Pin:
    environment, project, _ = folder
    record = _read_record(files, folder)
    made_for = record["environment"]
    is_moved = made_for != environment
    if record["project"] != project or (is_moved and made_for in environments):
        how = f"it was made for '{record['project']}' in '{made_for}'"
        raise modified(environment, project, how)
    set_fields = tuple(
        SetField(path, value, entry["reason"])
        for entry in record.get("set", ())
        for path, value in leaves(entry["fields"])
    )
    content = Content(_read_copies(files, folder, record["files"]), set_fields)
    if content.hash != record["hash"]:
        raise modified(environment, project, "its record was edited")
    for path in folder.paths:
        inner = path.removeprefix(f"{folder.path}/")
        if inner != RECORD and path.removeprefix(f"{folder.path}/files/") not in content.files:
            raise modified(environment, project, "this file was added", inner)
    history = History(*map(record.get, _HISTORY_KEYS))
    former = record.get("formerEnvironment", made_for if is_moved else None)
    return Pin(environment, project, content, history, former)


def _read_record(files: EstateFiles, folder: PinFolder) -> Mapping[str, Any]:
    path = f"{folder.path}/{RECORD}"
    data = files.read(path)
    if data is None:
        raise modified(folder.environment, folder.project, "its record is missing")
    problems = Problems()
    specs = read_specs(show_markers(data), path, ["Pin"], problems)
    problems.raise_any()
    return specs[0].data


def _read_copies(
    files: EstateFiles, folder: PinFolder, hashes: Mapping[str, str]
) -> dict[str, bytes]:
    environment, project, _ = folder
    copies = {}
    for path, expected in hashes.items():
        is_inside = join_inside("", path) == path
        data = files.read(f"{folder.path}/files/{path}") if is_inside else None
        if data is None:
            raise modified(environment, project, f"{path} is missing")
        copies[path] = show_markers(canonical(data))
        if sha256(copies[path]) != expected:
            raise modified(environment, project, "this file was edited", f"files/{path}")
    return copies


def _refuse_conflict(files: EstateFiles, folder: PinFolder) -> None:
    """Name the commands that end a merge conflict. Editing the markers away breaks the hash."""
    for path in reversed(folder.paths):  # the record first
        text = (files.read(path) or b"").decode(errors="replace")
        conflict = find_conflict(text, path) if "<<<<<<<" in text else None
        if conflict:
            environment, project, _ = folder
            raise refusal(
                conflict.at,
                Code.MERGE_CONFLICT,
                f"two branches changed the pin of '{project}' in '{environment}'",
                "keep this branch's pin. In the estate's folder, run:\n"
                f"    git restore --source=HEAD --staged --worktree {folder.path}\n"
                "    Then run 'render build', and repeat the other branch's "
                f"'render promote {project} --to {environment}' if it is still wanted.",
            ) from None
