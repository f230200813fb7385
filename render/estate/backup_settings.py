"""How the Platform wants claims backed up."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from render.diagnostics import Code, Problems, suggest
from render.estate.bundle import FileReference, locate, read_reference
from render.estate.documents.source import Spec
from render.estate.model.backup import BackupTerms, term_faults
from render.estate.model.values import Fault, check_quantity
from render.kube.marks import Durability
from render.kube.objects import Body
from render.kube.quantities import parse_quantity

_IMAGE = "docker.io/restic/restic:0.18.1"
_DEFAULTS = {
    Durability.RECOVERABLE: {"schedule": "0 3 * * *", "keep": 14},
    Durability.IRREPLACEABLE: {"schedule": "0 2 * * *", "keep": 90},
}
_MISSING_FROM_IMAGE = {
    "sftp": (
        "ssh needs a key, known_hosts and a passwd entry for the Pod's user",
        "set backup.image to an image that has them for each claim's user, or use s3: or rest:",
    ),
    "rclone": (
        "rclone is not in restic's image",
        "set backup.image to an image with both, and put RCLONE_CONFIG_* in backup.secret",
    ),
}


class BackupSettings(NamedTuple):
    terms: Mapping[Durability, BackupTerms]
    image: str
    secret: str | None
    time_zone: str | None
    requests: Mapping[str, str]
    limits: Mapping[str, str]
    reads_data: bool
    templates: Mapping[str, bytes]
    """The classes' templates, by path. No pin holds them."""


def template_references(platform: Spec) -> Iterator[FileReference]:
    for durability, written in platform.data.get("durability", {}).items():
        if "template" in written:
            field = ("durability", durability, "template")
            yield FileReference(platform.source, field, written["template"])


def parse_backup_settings(
    spec: Spec, read: Callable[[str], bytes | None], problems: Problems
) -> BackupSettings:
    written = spec.data.get("backup", {})
    for field, fault in _faults(written):
        problems.add(spec.source.at("backup", *field), *fault)
    templates = {}
    for reference in template_references(spec):
        found = read_reference(reference, read, problems)
        if not found:  # no claim of the class could be rendered
            problems.raise_any()
        templates.update(found)
    return BackupSettings(
        terms={durability: _terms(durability, spec, problems) for durability in _DEFAULTS},
        image=written.get("image", _IMAGE),
        secret=written.get("secret"),
        time_zone=written.get("timeZone"),
        requests=written.get("resources", {}),
        limits=written.get("limits", {}),
        reads_data=written.get("readData", True),
        templates=templates,
    )


def _faults(written: Body) -> Iterator[tuple[tuple[str, ...], Fault]]:
    for field, term_fault in term_faults(written.get("schedule"), written.get("size")):
        yield (field,), term_fault
    for section in ("resources", "limits"):
        for name, amount in written.get(section, {}).items():
            if fault := check_quantity(amount, name):
                yield (section, name), fault
    for name, limit in written.get("limits", {}).items():
        request, most = written.get("resources", {}).get(name), parse_quantity(limit)
        if most is not None and (parse_quantity(request) or 0) > most:
            cause = f"the {name} limit is below the request, {request}"
            yield ("limits", name), (Code.CONFLICT, cause, "raise the limit")
    if zone := written.get("timeZone"):
        from zoneinfo import available_timezones

        if (zones := available_timezones()) and zone not in zones:
            fix = suggest(zone, zones, "write it like Europe/Berlin or UTC")
            yield ("timeZone",), (Code.BAD_SCHEDULE, f"'{zone}' is not a time zone", fix)


def _terms(durability: Durability, spec: Spec, problems: Problems) -> BackupTerms:
    written = spec.data.get("durability", {}).get(durability, {})
    for field, fault in term_faults(written.get("schedule"), written.get("size")):
        problems.add(spec.source.at("durability", durability, field), *fault)
    repository = written.get("repository")
    if repository and "{{" not in repository:
        check_repository(repository, durability, spec, problems)
    merged = {**_DEFAULTS[durability], **spec.data.get("backup", {}), **written}
    return BackupTerms(
        schedule=merged["schedule"],
        keep=int(merged["keep"]),
        size=merged.get("size", "100%"),
        class_name=merged.get("className"),
        repository=repository,
        is_flat=written.get("layout") == "flat",
        template=locate(spec.source, written["template"]) if "template" in written else None,
    )


def check_repository(
    repository: str, durability: Durability, platform: Spec, problems: Problems
) -> None:
    """Refuse an address that holds a password, and warn of one that restic cannot reach."""
    written = platform.data["durability"][durability]
    image = platform.data.get("backup", {}).get("image", _IMAGE)
    at = platform.source.at("durability", durability, "repository")
    host = repository.partition("//")[2].partition("/")[0]
    if ":" in host.rpartition("@")[0]:
        fix = "put it in backup.secret, as RESTIC_REST_USERNAME and RESTIC_REST_PASSWORD"
        problems.add(at, Code.PLAINTEXT_SECRET, "the repository's address holds a password", fix)
    elif "template" not in written and (
        need := _unmet_need(repository, written.get("layout"), image)
    ):
        cause, fix = need
        problems.warn(at, Code.BACKUP, f"backups to this repository will fail: {cause}", fix)


def _unmet_need(repository: str, layout: str | None, image: str) -> tuple[str, str] | None:
    """Say what keeps the repository from working, and give the fix."""
    scheme, _, address = repository.partition(":")
    if scheme != "rest":
        is_plain = re.search(r"(^|/)restic/restic([:@]|$)", image)
        return _MISSING_FROM_IMAGE.get(scheme) if is_plain else None
    if layout is None:
        fix = "add 'layout: flat'; or 'layout: nested' if this server takes any depth"
        return "rest-server allows two folder levels, and each claim adds three", fix
    if layout == "flat" and address.partition("//")[2].strip("/").count("/") > 1:
        cause = "rest-server allows two folder levels, and each claim adds one"
        return cause, "leave at most one folder in the address"
    return None
