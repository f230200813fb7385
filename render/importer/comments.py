"""Carry the comments of hand-written files into a Project, beside what they are about."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from render.diagnostics import InputError
from render.importer.draft import Draft
from render.importer.lost_values import files_with_lost_values
from render.importer.source_files import SourceFile
from render.kube.objects import ObjectId
from render.yaml.comments import Comment
from render.yaml.editing import Section
from render.yaml.reader import LENIENT, YamlPath, read_documents

_SWITCHED_OFF = re.compile(r"""^\W*(kind|stringData|secretGenerator)["']?:""")
"""An object in comments may hold a Secret's value. It is not carried, so its file is kept."""
_SAY_LITTLE = {"name", "spec", "metadata", "value", "kind", "apiVersion", "namespace", "resources"}


class _Anchor(NamedTuple):
    """What a comment stands at."""

    path: YamlPath
    value: Any


def add_comments(draft: Draft) -> None:
    original = draft.subject.original
    kept = files_with_lost_values(original)
    fields = {name: field for field, guess in draft.guesses.items() for name in guess.objects}
    for name in draft.subject.objects:
        found = original.objects[name]
        file = original.file_of(found)
        if file and found.at and file.path not in kept and not file.is_encrypted:
            _add_of_object(draft, name, fields.get(name), file, file.section_of(found.at))
    for file, section in _other_sections(draft):
        if file.path not in kept:
            _add_near_value(draft, file, section)


def _add_of_object(
    draft: Draft, name: ObjectId, field: YamlPath | None, file: SourceFile, section: Section
) -> None:
    manifest = draft.manifests.get(name)
    if manifest and not manifest.file:
        heading = "".join(f"# {comment.text}\n" for comment in _carried(file, section))
        draft.manifests[name] = manifest._replace(text=heading + manifest.text)
    elif field and "#" in section.text:
        field = existing_part(field, draft.fields)
        for comment, anchor in _with_anchors(section, _carried(file, section)):
            draft.comment(_likeliest(anchor, draft.fields, field) or field or ("name",), comment)


def _add_near_value(draft: Draft, file: SourceFile, section: Section) -> None:
    """Put a comment of a patch or a kustomization file at its value, or else at the spec's end."""
    for comment, anchor in _with_anchors(section, _carried(file, section)):
        field = _likeliest(anchor, draft.fields, ())
        if field:
            draft.comment(field, comment)
        else:
            draft.loose_comments.setdefault(file.path, []).append(comment)


def _other_sections(draft: Draft) -> Iterator[tuple[SourceFile, Section]]:
    """Give the documents that make no object: the Kustomization, patches, mere comments."""
    original = draft.subject.original
    at, own = original.manifest.at, original.own_file
    if at and own and not original.split_from:
        is_alone = len(own.objects) == 1
        yield from ((own, each) for each in (own.sections if is_alone else [own.section_of(at)]))
    configs = {each.content for each in draft.files.values()}
    for path, file in original.files.items():
        stays_as_it_is = path in draft.subject.files_in_use or file.content in configs
        if b"#" in file.content and not stays_as_it_is:
            yield from ((file, each) for each in _without_objects(file, original.resources))


def _without_objects(file: SourceFile, resources: Collection[str]) -> list[Section]:
    if file.path not in resources:
        return file.sections
    used = {file.section_of(at) for at in file.objects if at}
    return [section for section in file.sections if section not in used]


def _carried(file: SourceFile, section: Section) -> list[Comment]:
    """Leave out each run of lines that is an object which was switched off."""
    runs: list[list[Comment]] = []
    for comment in file.comments(section):
        if not runs or comment.line > runs[-1][-1].line + 1:
            runs.append([])
        runs[-1].append(comment)
    if any(re.search(r"kind:\W+Secret\b", comment.text) for run in runs for comment in run):
        return []
    prose = [run for run in runs if not any(_SWITCHED_OFF.match(each.text) for each in run)]
    return [comment for run in prose for comment in run]


def _with_anchors(section: Section, comments: list[Comment]) -> Iterator[tuple[str, _Anchor]]:
    """Pair each comment with the innermost value on its line, or on the next line that has one."""
    by_line: dict[int, _Anchor] = {}
    try:
        for document in read_documents(section.text, "") if comments else []:
            for path, value in _walk(document.value(LENIENT), ()):
                by_line[document.at(path, key=True).line] = _Anchor(path, value)
    except InputError:
        by_line = {}
    for comment in comments:
        line = min((line for line in by_line if line >= comment.line), default=0)
        yield comment.text, by_line.get(line, _Anchor((), None))


def _walk(value: Any, path: YamlPath) -> Iterator[tuple[YamlPath, Any]]:
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, step), item
            yield from _walk(item, (*path, step))


def _likeliest(anchor: _Anchor, fields: Any, within: YamlPath) -> YamlPath | None:
    """Find the field below `within` that has the anchor's value, or the end of its path."""
    if not anchor.path or anchor.path[0] in ("apiVersion", "kind", "metadata"):
        return None
    for step in within:
        fields = fields[step]
    best, best_likeness = None, 0
    for path, value in _walk(fields, within):
        likeness = _likeness(anchor, path, value)
        if likeness > best_likeness:
            best, best_likeness = path, likeness
    return best if within or best_likeness > 1 else None


def _likeness(anchor: _Anchor, path: YamlPath, value: Any) -> int:
    shared = 0
    for own, other in zip(reversed(anchor.path), reversed(path), strict=False):
        if own != other:
            break
        shared += isinstance(own, str) and own not in _SAY_LITTLE
    text = anchor.value if isinstance(anchor.value, str) and len(anchor.value) > 2 else None
    has_value = text and (
        text in (value, path[-1]) or str(value).endswith((f":{text}", f"@{text}"))
    )
    return shared + (2 if has_value else 0)


def existing_part(path: YamlPath, value: Any) -> YamlPath:
    """Give as much of a path as leads to something."""
    for depth, step in enumerate(path):
        is_key = isinstance(value, dict) and step in value
        is_item = isinstance(value, list) and isinstance(step, int) and step < len(value)
        if not (is_key or is_item):
            return path[:depth]
        value = value[step]
    return path
