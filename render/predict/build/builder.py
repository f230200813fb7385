"""The half of a controller that turns an applier into objects. The model has the other half."""

from collections.abc import Callable, Hashable, Iterable, Set
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

from render.flux.applier import ApplierSpec
from render.kube.objects import Body, GroupKind, ObjectId
from render.predict.build.jobs import Jobs
from render.predict.build.outcome import Build, Manifest
from render.predict.options import Options
from render.predict.secrecy import Secrecy
from render.predict.sources.artifact import Artifact


class Absent(Enum):
    """An object that is known not to exist, as opposed to one that Git does not show."""

    OBJECT = auto()


Answer = Manifest | Absent | None
"""None for an object that Git does not show."""


class BuildContext(NamedTuple):
    """One side of one cluster, as an applier sees it."""

    artifact: Callable[[ObjectId], Artifact]
    """A source's files. Raises OpaqueError, or BuildError if the source cannot be made."""
    find: Callable[[ObjectId], Answer]
    """Another object of the cluster, for `inputs` to ask for.

    If the change touches it, the applier is also built with each state that it passes through.
    """
    names: Callable[[GroupKind], Iterable[ObjectId]]
    """Every object of a kind that `find` knows of, on either side."""
    is_live: bool
    """Whether this side stands for the cluster as it is."""
    undefined: set[str]
    """Variables that the live side lacks. Its Flux evidently takes them as empty."""
    secrecy: Secrecy
    """A build adds to it."""
    previous: "Previous | None"
    """The same applier in the base, when this is the head."""
    api_versions: Callable[[], Set[str]]
    """Each custom `GROUP/VERSION/KIND` that the cluster's trees and charts define or use."""


class Inputs(Hashable, Protocol):
    """All that a build depends on: equal inputs give equal builds."""

    @property
    def origins(self) -> Iterable[str]:
        """The repository's files among them."""


class Previous(Protocol):
    @property
    def inputs(self) -> Inputs | None: ...

    @property
    def build(self) -> Build: ...


class Builder(Protocol):
    """One serves a whole run, so it may remember builds by their inputs.

    `inputs` and `build` may raise BuildError or OpaqueError.
    """

    def parse(self, body: Body, /) -> ApplierSpec: ...

    def inputs(self, spec: Any, context: BuildContext, /) -> Inputs:
        """Gather what the spec from `parse` needs. It runs in every round, so it is quick."""

    def start(self, inputs: Any, /) -> None:
        """Start its jobs. Many builds are started before the first is awaited."""

    def build(self, inputs: Any, context: BuildContext, /) -> Build: ...


MakeBuilder = Callable[[Jobs, Options], Builder]
