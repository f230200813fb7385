"""Decide where the Projects' files lie, so that what several use is one file."""

import copy
import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from render.files.paths import is_within
from render.importer.draft import Draft
from render.importer.source_files import SourceFile
from render.kube.objects import Body, ObjectId
from render.layout import PROJECTS
from render.yaml.writer import inline

SHARED = f"{PROJECTS}/_shared"
"""Has the files that several Projects use, where they cannot stay in their place."""


class _File(NamedTuple):
    name: str
    """Its path in a Project's folder, if nothing else has that."""
    content: bytes
    origin: str | None
    """The hand-written file that it is an unchanged copy of."""
    users: tuple[Draft, ...]


class FileLayout:
    def __init__(
        self, drafts: Sequence[Draft], estate: str | None, in_use: Collection[str]
    ) -> None:
        """`estate` is its folder in the repository. The files `in_use` stay there in any case."""
        self.files: dict[str, bytes] = {}
        """Those to write, by path in the estate."""
        self.users: dict[str, str] = {}
        """For each file, one of the Projects that name it."""
        self._estate = estate
        self._in_use = in_use
        self._environments: dict[str, set[str]] = {}
        for draft in drafts:
            subject = draft.subject
            self._environments.setdefault(subject.name, set()).add(subject.environment.name)
        self._paths: dict[tuple[Draft, str], str] = {}
        self._manifests: dict[Draft, list[str]] = {}
        for file in _most_used_first(_named_files(drafts)):
            path = self._place(file)
            self._paths |= {(draft, file.name): path for draft in file.users}
        for file in _most_used_first(_manifest_files(drafts)):
            path = self._place(file)
            for draft in file.users:
                self._manifests.setdefault(draft, []).append(path)

    def fields_of(self, draft: Draft) -> Body:
        """Give a draft's fields with the files' final paths."""

        def written(path: str) -> str:
            return posixpath.relpath(f"/{path}", f"/{PROJECTS}/{draft.subject.name}")

        def config_entry(name: str) -> str:
            key, path = posixpath.basename(name), written(self._paths[draft, name])
            return path if posixpath.basename(path) == key else f"{key}={path}"

        fields = copy.deepcopy(draft.fields)
        for config in fields.get("configs", {}).values():
            if "files" in config:
                config["files"] = [config_entry(name) for name in config["files"]]
        for secret in fields.get("secrets", {}).values():
            if "sops" in secret:
                secret["sops"] = written(self._paths[draft, secret["sops"]])
        if draft in self._manifests:
            fields["manifests"] = sorted(map(written, self._manifests[draft]))
        return fields

    def _place(self, file: _File) -> str:
        path = self._path_for(file)
        self.users[path] = file.users[0].subject.name
        return path

    def _path_for(self, file: _File) -> str:
        projects = {draft.subject.name for draft in file.users}
        is_shared = len(projects) > 1 or file.origin in self._in_use
        if is_shared and file.origin and self._can_stay(file.origin):
            return posixpath.relpath(f"/{file.origin}", f"/{self._estate}")
        if len(projects) > 1:
            return self._add(f"{SHARED}/{file.name}", file.content)
        project = projects.pop()
        environments = {draft.subject.environment.name for draft in file.users}
        folder = f"{PROJECTS}/{project}"
        if len(environments) == 1 < len(self._environments[project]):
            folder += f"/{environments.pop()}"
        return self._add(f"{folder}/{file.name}", file.content)

    def _can_stay(self, origin: str) -> bool:
        is_elsewhere = origin.startswith(("/", "./", "../"))  # in another checkout
        return self._estate is not None and is_within(origin, self._estate) and not is_elsewhere

    def _add(self, wanted: str, content: bytes) -> str:
        stem, suffix = posixpath.splitext(wanted)
        path, number = wanted, 1
        while self.files.setdefault(path, content) != content:
            number += 1
            path = f"{stem}-{number}{suffix}"
        return path


def _most_used_first(files: list[_File]) -> list[_File]:
    return sorted(files, key=lambda file: -len(file.users))


def _named_files(drafts: Sequence[Draft]) -> list[_File]:
    """Gather the config files and the SOPS files. Two Projects share one only if they did."""
    first_source: dict[tuple[str, str, bytes], str] = {}
    users: dict[tuple[str, bytes, str], list[Draft]] = {}
    origins: dict[tuple[str, bytes, str], str | None] = {}
    for draft in drafts:
        for name, file in draft.files.items():
            source = first_source.setdefault((draft.subject.name, name, file.content), file.source)
            users.setdefault((name, file.content, source), []).append(draft)
            origins.setdefault((name, file.content, source), source if file.is_copy else None)
    return [_File(key[0], key[1], origins[key], tuple(users[key])) for key in users]


def _manifest_files(drafts: Sequence[Draft]) -> list[_File]:
    """Put documents in one file if they come from one, and the same drafts have them."""
    first_file: dict[tuple[str, str], SourceFile | None] = {}
    users: dict[tuple[SourceFile | str, str], list[Draft]] = {}
    templates = _shared_templates(drafts)
    for draft in drafts:
        for name, (text, file) in draft.manifests.items():
            if (draft, name) in templates:
                users.setdefault(templates[draft, name], []).append(draft)
                continue
            if not (file and file.is_encrypted):
                file = first_file.setdefault((draft.subject.name, text), file)
            source = file or f"{draft.subject.name}/{name.kind.lower()}.yaml"
            users.setdefault((source, text), []).append(draft)
    texts: dict[tuple[SourceFile | str, tuple[Draft, ...]], list[str]] = {}
    for (source, text), having in users.items():
        texts.setdefault((source, tuple(having)), []).append(text)
    return [_manifest_file(source, found, having) for (source, having), found in texts.items()]


def _shared_templates(drafts: Sequence[Draft]) -> dict[tuple[Draft, ObjectId], tuple[str, str]]:
    """Find the objects that apps make of one file, with only their own names filled in.

    Gives for each the name of its template, and its text there.
    """
    found = {}
    projects: dict[tuple[str, str], set[str]] = {}
    for draft in drafts:
        subject = draft.subject
        own_name = re.compile(f"(?<![A-Za-z0-9]){subject.name}(?![A-Za-z0-9])")
        for name, (text, file) in draft.manifests.items():
            at = subject.original.objects[name].at
            is_plain_text = inline(subject.name) == subject.name and not re.search("{[{%#]", text)
            if not file and at and at.file in subject.files_of_other_apps and is_plain_text:
                template = (f"{at.file}.j2", own_name.sub("{{ project.name }}", text))
                found[draft, name] = template
                projects.setdefault(template, set()).add(subject.name)
    return {key: template for key, template in found.items() if len(projects[template]) > 1}


def _manifest_file(source: SourceFile | str, texts: list[str], users: tuple[Draft, ...]) -> _File:
    if isinstance(source, str):
        content = "---\n".join(texts).encode()
        return _File(f"manifests/{posixpath.basename(source)}", content, None, users)
    name = f"manifests/{posixpath.basename(source.path)}"
    if len(texts) == len(source.objects):
        return _File(name, source.content, source.path, users)
    order: Mapping[str, int] = {section.text: section.first_line for section in source.sections}
    content = "".join(sorted(texts, key=order.__getitem__)).removeprefix("---\n").encode()
    return _File(name, content, None, users)
