"""A Project's spec while it is being guessed."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from render.estate.environments import Environment
from render.estate.platform import Platform
from render.importer.carried import carried, unmarked
from render.importer.compare import plain
from render.importer.originals import Original
from render.importer.source_files import SourceFile
from render.kube.objects import Body, GroupKind, ObjectId, object_id
from render.yaml.reader import YamlPath

EXACT, SMALL_PATCH, ANY_PATCH = 0, 3, 10_000
"""How many values a patch may hold before a manifest reads better than a field and a patch."""


class Subject(NamedTuple):
    """One Kustomization, and what was decided for it in view of all the others."""

    original: Original
    name: str
    cluster: str
    namespace: str
    objects: Mapping[ObjectId, Body]
    """The original's, less those that go to another Project."""
    is_rendered: bool
    """Whether a spec made the objects. Then not even a harmless difference is wanted."""
    may_host: bool
    """False if the Projects in its namespace cannot wait for it, since it waits for one."""
    depends_on: Sequence[str]
    misleading_names: Collection[str]
    """Of the Projects whose namespaces have other names."""
    reused_files: Collection[str]
    """Those from which several Kustomizations take objects."""
    files_of_other_apps: Collection[str]
    """Those of them that not only overlays of one base read."""
    files_in_use: Collection[str]
    """Those that stay where they are, since something that is not imported reads them."""
    platform: Platform
    environment: Environment
    data_kinds: Collection[GroupKind]


class Guess(NamedTuple):
    """A field of the spec, which a trial keeps if it renders these objects nearly enough."""

    objects: Sequence[ObjectId]
    leeway: int


class NamedFile(NamedTuple):
    """A file that a field names."""

    content: bytes
    source: str
    """The hand-written file that it comes from."""
    is_copy: bool


class ManifestText(NamedTuple):
    """The document of an object that no field stands for."""

    text: str
    file: SourceFile | None
    """The hand-written file that has this very text; None if the text is new."""


class Draft:
    def __init__(
        self, subject: Subject, refused: Collection[YamlPath], reserved: Collection[ObjectId]
    ) -> None:
        """No guess is made of the `refused` fields, and none for the `reserved` objects."""
        self.subject = subject
        self.fields: Body = {}
        self.files: dict[str, NamedFile] = {}
        self.manifests: dict[ObjectId, ManifestText] = {}
        self.comments: dict[YamlPath, list[str]] = {}
        self.loose_comments: dict[str, list[str]] = {}
        """Those that belong to no field, by the file that they come from."""
        self.guesses: dict[YamlPath, Guess] = {}
        self.left = dict(subject.objects)
        """The objects that no field stands for."""
        self.wanted: dict[ObjectId, Body] = {}
        """The others, as the fields and patches are to render them, before the rules."""
        self.keys: dict[GroupKind, dict[str, str]] = {}
        """The Project's claims, configs and Secrets: each one's key, by its object's name."""
        self._refused = refused
        self._reserved = reserved

    def find(self, kind: GroupKind, namespace: str | None = "") -> Iterator[Body]:
        """List the objects left: in the Project's namespace, in another, or with None in any."""
        namespace = self.subject.namespace if namespace == "" else namespace
        for name in [each for each in self.left if each.group_kind == kind]:
            if namespace in (None, name.namespace) and self._is_free(name):
                yield plain(unmarked(self.left[name]))

    def named(self, kind: GroupKind, namespace: str, name: object) -> Body | None:
        wanted = ObjectId(*kind, namespace, str(name))
        return plain(unmarked(self.left[wanted])) if self._is_free(wanted) else None

    def marked(self, body: Body) -> Body:
        """Give the object as the repository builds it."""
        return self.subject.objects[object_id(body)]

    def takes(
        self, field: YamlPath, *bodies: Body, leeway: int = SMALL_PATCH, has_marks: bool = False
    ) -> bool:
        """Let the field stand for the objects, unless a trial has refused that or it is in use.

        They are `plain`. With `has_marks` the field says how they are marked; else a patch must.
        """
        if field in self._refused or field in self.guesses:
            return False
        self.guesses[field] = Guess([object_id(body) for body in bodies], leeway)
        for body in bodies:
            metadata = carried(self.left.pop(object_id(body)), self.subject.data_kinds)["metadata"]
            head = {"metadata": metadata}
            self.wanted[object_id(body)] = {**body, **plain(unmarked(head) if has_marks else head)}
        return True

    def put(self, section: str, name: str, value: Any) -> None:
        self.fields.setdefault(section, {})[name] = value

    def comment(self, field: YamlPath, text: str) -> None:
        lines = self.comments.setdefault(field, [])
        if text not in lines:
            lines.append(text)

    def file(self, path: str, content: bytes, body: Body) -> str:
        """Add a file with some of an object's content. Returns the path for its field."""
        original = self.subject.original
        copied = (name for name, file in original.files.items() if file.content == content)
        source, at = next(copied, None), original.objects[object_id(body)].at
        self.files[path] = NamedFile(content, source or (at.file if at else ""), bool(source))
        return path

    def secret(self, name: object) -> str:
        """Give the key of a Secret that a field refers to. Declare it if nothing here makes it."""
        self.fields.setdefault("secrets", {}).setdefault(str(name), {"existing": True})
        return str(name)

    def _is_free(self, name: ObjectId) -> bool:
        return name in self.left and name not in self._reserved
