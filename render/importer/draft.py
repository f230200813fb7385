"""A Project's spec while it is being guessed."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from render.estate.environments import Environment
from render.estate.platform import Platform
from render.importer.carried import carried, is_rendered, unmarked
from render.importer.compare import plain
from render.importer.originals import Original
from render.kube.objects import Body, GroupKind, ObjectId, object_id
from render.yaml.reader import YamlPath

EXACT, SMALL_PATCH, ANY_PATCH = 0, 3, 10_000
"""How many values a patch may hold before a manifest reads better than a field and a patch."""


class Subject(NamedTuple):
    """One Kustomization, and what was decided for it in view of all the others."""

    original: Original
    name: str
    namespace: str
    objects: Mapping[ObjectId, Body]
    """The original's, less those that go to another Project."""
    may_host: bool
    """False if the Projects in its namespace cannot wait for it, since it waits for one."""
    depends_on: Sequence[str]
    misleading_names: Collection[str]
    """Of the Projects whose namespaces have other names."""
    platform: Platform
    environment: Environment
    data_kinds: Collection[GroupKind]
    folder: str = ""
    """For its files, below the Project's; with its final slash."""


class Guess(NamedTuple):
    """A field of the spec, which a trial keeps if it renders these objects nearly enough."""

    objects: Sequence[ObjectId]
    leeway: int


class Draft:
    def __init__(self, subject: Subject, refused: Collection[YamlPath]) -> None:
        self.subject = subject
        self.is_rendered = is_rendered(subject.original.manifest.body)
        """Whether a spec made the objects. Then not even a harmless difference is wanted."""
        self.fields: Body = {}
        self.files: dict[str, bytes] = {}
        self.comments: dict[YamlPath, str] = {}
        self.guesses: dict[YamlPath, Guess] = {}
        self.left = dict(subject.objects)
        """The objects that no field stands for."""
        self.wanted: dict[ObjectId, Body] = {}
        """The others, as the fields and patches are to render them, before the rules."""
        self.keys: dict[GroupKind, dict[str, str]] = {}
        """The Project's claims, configs and Secrets: each one's key, by its object's name."""
        self._refused = refused

    def find(self, kind: GroupKind, namespace: str | None = "") -> Iterator[Body]:
        """The objects left: in the Project's namespace, in another, or with None in any."""
        namespace = self.subject.namespace if namespace == "" else namespace
        for name in [n for n in self.left if n.group_kind == kind]:
            if namespace in (None, name.namespace) and name in self.left:
                yield plain(unmarked(self.left[name]))

    def named(self, kind: GroupKind, namespace: str, name: object) -> Body | None:
        body = self.left.get(ObjectId(*kind, namespace, str(name)))
        return plain(unmarked(body)) if body else None

    def marked(self, body: Body) -> Body:
        """The object as the repository builds it."""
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

    def file(self, path: str, content: bytes) -> str:
        self.files[self.subject.folder + path] = content
        return self.subject.folder + path

    def secret(self, name: object) -> str:
        """The key of a Secret that a field refers to, declared if nothing here makes it."""
        self.fields.setdefault("secrets", {}).setdefault(str(name), {"existing": True})
        return str(name)
