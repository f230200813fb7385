"""What each stage holds of each Project, and what it offers to the next."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from render.diagnostics import InputError, Problems
from render.estate.bundle import Bundle
from render.estate.environments import Environment
from render.estate.files import EstateFiles
from render.estate.overrides import overridden
from render.estate.pins.copies import copy_of
from render.estate.pins.record import Content, Pin, pin_folders, read_pin
from render.estate.pins.set_fields import SetField, check_names
from render.estate.platform import Platform
from render.estate.read import open_pin
from render.kube.objects import dig


class Stages:
    """Pins are read, and verified, only when they are asked for."""

    def __init__(
        self, files: EstateFiles, platform: Platform, projects: Mapping[str, Bundle]
    ) -> None:
        self.environments = platform.environments
        self.projects = projects
        self.folders = pin_folders(files)
        self._files = files
        self._pins: dict[tuple[str, str], Pin] = {}
        self._specs: dict[str, Content] = {}

    def names(self) -> list[str]:
        """List the Projects that have a spec, or a pin in some stage."""
        pinned = (name for stage, name in self.folders if self.is_pinned(stage))
        return sorted({*self.projects, *pinned})

    def is_pinned(self, stage: str) -> bool:
        environment = self.environments.get(stage)
        return bool(environment and environment.promote_from)

    def pin(self, stage: str, name: str) -> Pin | None:
        key = stage, name
        if key in self.folders and key not in self._pins:
            self._pins[key] = read_pin(self._files, self.folders[key], self.environments)
        return self._pins.get(key)

    def sound_pin(self, stage: str, name: str) -> Pin | None:
        """Count an edited pin as none, so that promoting over it mends it."""
        with suppress(InputError):
            return self.pin(stage, name)
        return None

    def specs(self, name: str) -> Content | None:
        if name in self.projects and name not in self._specs:
            self._specs[name] = Content(copy_of(self.projects[name]))
        return self._specs.get(name)

    def held(self, stage: str, name: str) -> Content | None:
        if not self.is_pinned(stage):
            return self.specs(name)
        pin = self.pin(stage, name)
        return pin.content if pin else None

    def offered(self, target: Environment, name: str) -> Content | None:
        """Give what a promotion would bring: the files of the stage before, and its versions.

        A version that was set there is the one that it has tried. Other fields, such as a pause,
        were meant for that stage alone.
        """
        source = self.environments[target.promote_from or target.name]
        pin = self.pin(source.name, name) if source.promote_from else None
        if not pin:
            return self.held(source.name, name)
        versions = [field for field in pin.content.set_fields if field.is_version]
        if versions:
            there, here = pinned_fields(pin, source), pinned_fields(pin, target)
            versions = [field for field in versions if _is_common(field, there, here)]
        return Content(pin.content.files, tuple(versions))


def bundle_of(pin: Pin) -> Bundle:
    return open_pin(pin, Problems())


def pinned_fields(pin: Pin, environment: Environment) -> Mapping[str, Any]:
    """Give the Project's fields as the pin's copies have them there, with none set by hand."""
    former = pin.former_environment if environment.name == pin.environment else None
    copies = pin._replace(content=Content(pin.content.files), former_environment=former)
    return overridden(bundle_of(copies), environment)


def differing_files(one: Content, other: Content) -> list[str]:
    paths = {*one.files, *other.files}
    return sorted(path for path in paths if one.files.get(path) != other.files.get(path))


def _is_common(field: SetField, there: Mapping[str, Any], here: Mapping[str, Any]) -> bool:
    """Tell whether two stages have the same in a field, so that no override parts them."""
    with suppress(InputError):
        check_names(here, field.path)
        return bool(dig(there, *field.path) == dig(here, *field.path))
    return False
