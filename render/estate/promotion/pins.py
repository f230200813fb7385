"""Pins: the copy of a Project that a promoted environment renders, and its record."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from render.diagnostics import Code, InputError, Position, Problems, refusal
from render.digest import sha256
from render.estate.bundle import Bundle
from render.estate.documents.source import Source
from render.estate.documents.specs import API_VERSION, read_specs
from render.estate.files import EstateFiles, canonical, is_litter, join_inside
from render.layout import PINS, pin_folder
from render.yaml.reader import read_documents
from render.yaml.writer import dump

RECORD = "pin.yaml"


class Pin(NamedTuple):
    environment: str
    project: str
    files: Mapping[str, bytes]
    """By their paths in the estate."""
    history: Mapping[str, str]
    """`promotedFrom`, or `revision` and `reason`; and `approvedBy`."""

    @property
    def folder(self) -> str:
        return pin_folder(self.environment, self.project)

    @property
    def files_folder(self) -> str:
        return f"{self.folder}/files/"

    def modified(self, how: str, file: str = RECORD) -> InputError:
        return refusal(
            Position(f"{self.folder}/{file}"),
            Code.PIN_MODIFIED,
            f"the pin of '{self.project}' in '{self.environment}' does not match its hash: {how}",
            f"undo the edit (git restore {self.folder}), change the spec, and run: "
            f"render promote {self.project} --to {self.environment}",
        )

    def on_disk(self) -> dict[str, bytes]:
        record = {
            "apiVersion": API_VERSION,
            "kind": "Pin",
            "project": self.project,
            "environment": self.environment,
            "hash": content_hash(self.files),
            **self.history,
            "files": {path: sha256(self.files[path]) for path in sorted(self.files)},
        }
        header = "# Written by render promote. A pin that is edited is refused.\n"
        copies = {self.files_folder + path: data for path, data in self.files.items()}
        return {f"{self.folder}/{RECORD}": (header + dump(record)).encode(), **copies}


def content_hash(files: Mapping[str, bytes]) -> str:
    return sha256("".join(f"{sha256(files[path])}  {path}\n" for path in sorted(files)).encode())


def pin_folders(files: EstateFiles) -> dict[tuple[str, str], list[str]]:
    """The files of each pin, by environment and Project."""
    folders: dict[tuple[str, str], list[str]] = {}
    for path in files.under(PINS):
        _, *steps = path.split("/", 3)
        if len(steps) == 3 and not is_litter(path):
            folders.setdefault((steps[0], steps[1]), []).append(path)
    return folders


def read_pin(files: EstateFiles, environment: str, project: str, present: Collection[str]) -> Pin:
    """Raises InputError unless the copies are exactly those that the record lists."""
    pin, problems = Pin(environment, project, {}, {}), Problems()
    if (data := files.read(f"{pin.folder}/{RECORD}")) is None:
        raise pin.modified("its record is missing")
    specs = read_specs(data, f"{pin.folder}/{RECORD}", ["Pin"], problems)
    problems.raise_any()
    record = specs[0].data
    if (record["environment"], record["project"]) != (environment, project):
        raise pin.modified(f"it was made for '{record['project']}' in '{record['environment']}'")
    copies = {}
    for path, expected in record["files"].items():
        if join_inside("", path) != path or (data := files.read(pin.files_folder + path)) is None:
            raise pin.modified(f"{path} is missing")
        copies[path] = canonical(data)
        if sha256(copies[path]) != expected:
            raise pin.modified("this file was edited", f"files/{path}")
    if content_hash(copies) != record["hash"]:
        raise pin.modified("its record was edited")
    for path in present:
        inner = path.removeprefix(pin.folder + "/")
        if inner != RECORD and path.removeprefix(pin.files_folder) not in copies:
            raise pin.modified("this file was added", inner)
    history = ("promotedFrom", "revision", "reason", "approvedBy")
    return Pin(environment, project, copies, {key: record[key] for key in history if key in record})


def copy_of(bundle: Bundle) -> dict[str, bytes]:
    """The files that pin a Project: only its own documents and tiers, so no other edit shows."""
    by_file: dict[str, list[Source]] = {}
    for spec in (bundle.project, *bundle.claims.values()):
        by_file.setdefault(spec.source.path, []).append(spec.source)
    tiers = {name: bundle.tiers[name] for name in sorted(bundle.tiers)}
    return {
        **bundle.files,
        **{path: canonical(_own_documents(docs).encode()) for path, docs in by_file.items()},
        "platform.yaml": dump(
            {"apiVersion": API_VERSION, "kind": "Platform", "tiers": tiers}
        ).encode(),
    }


def _own_documents(sources: list[Source]) -> str:
    text = sources[0].text
    documents = read_documents(text, sources[0].path)
    if len(documents) == len(sources):
        return text
    own_lines = {documents[source.number].at().line for source in sources}
    kept, line = [], 1
    for part in re.split(r"(?m)^(?=---(?:\s|$))", text):
        length = part.count("\n") + (not part.endswith("\n") and bool(part))
        if any(line <= own < line + length for own in own_lines):
            kept.append(part.removesuffix("\n") + "\n")
        line += length
    return "".join(kept).removeprefix("---\n")
