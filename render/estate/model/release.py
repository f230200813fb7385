"""A release: a Helm chart with its values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from render.diagnostics import Code
from render.estate.model.checker import Field, Fields, SpecChecker
from render.estate.model.claim import Claim, parse_claim
from render.kube.marks import Durability
from render.yaml.reader import OLD_BOOLEANS

_LONGEST_RELEASE = 53


class Release(NamedTuple):
    name: str
    namespace: str | None
    """None for the Project's."""
    chart: str
    repository: str | None
    version: str
    """Like `chart`, empty with `chart_ref`."""
    source_ref: Fields | None
    chart_ref: Fields | None
    values: Fields
    values_from: Sequence[Fields]
    durability: Durability
    retire: str | None
    metadata: Fields
    rest: Fields
    """Its `spec`, in Flux's own form."""
    claims: Mapping[str, Claim]
    """Those that its chart makes."""


def parse_release(name: str, fields: Fields) -> Release:
    durability = Durability(fields.get("durability", Durability.KEPT))
    inherited = {"durability": durability, "retire": fields.get("retire")}
    claims = {
        claim: parse_claim(claim, {**own, **inherited})._replace(release=name)
        for claim, own in sorted(fields.get("claims", {}).items())
    }
    return Release(
        name=name,
        namespace=fields.get("namespace"),
        chart=fields.get("chart", ""),
        repository=fields.get("repository"),
        version=fields.get("version", ""),
        source_ref=fields.get("sourceRef"),
        chart_ref=fields.get("chartRef"),
        values=fields.get("values", {}),
        values_from=fields.get("valuesFrom", ()),
        durability=durability,
        retire=fields.get("retire"),
        metadata=fields.get("metadata", {}),
        rest=fields.get("spec", {}),
        claims=claims,
    )


def remediations(spec: Fields) -> dict[str, str]:
    """What a HelmRelease does after a failed `install` and `upgrade`, for those that remediate."""
    if "install" not in spec and "upgrade" not in spec:
        return {}
    from render.flux.helm_release import HelmRelease, Remediation

    release = HelmRelease.parse({"spec": spec})
    found = {"install": release.install.remediation, "upgrade": release.upgrade.remediation}
    return {action: what for action, what in found.items() if what is not Remediation.NONE}


def uninstalling_actions(spec: Fields) -> Iterator[tuple[str, str, str]]:
    """Each action whose failure uninstalls the release, with the cause and the fix to report."""
    for action, remediation in remediations(spec).items():
        if remediation == "uninstall":
            cause = f"a failed {action} would uninstall the release, and delete the data it keeps"
            fix = f"remove {action}.remediation, since the release is tried again without it"
            yield action, cause, fix + "; or declare it 'durability: reconstructible'"


def check_release(check: SpecChecker, field: Field, release: Release) -> None:
    check.fits(field, "release", release.name, _LONGEST_RELEASE)
    _check_chart(check, (*field, "chart"), release)
    _check_claims(check, field, release)
    for number, source in enumerate(release.values_from):
        here = (*field, "valuesFrom", number)
        check.one_of(here, source, ("config", "secret", "name"))
        check.sources(here, source)
        if release.namespace and "name" not in source:
            cause = "a release in another namespace cannot use the Project's configs and secrets"
            check.report(here, Code.CONFLICT, cause, "give kind and name")
        if ("name" in source) != ("kind" in source):
            check.report(here, Code.MISSING_FIELD, "kind and name go together", "give both")
    for here, word in _old_booleans(release.values, (*field, "values")):
        if check.placement.layers.is_bare(*here):
            meant = str(OLD_BOOLEANS[word]).lower()
            cause = f"the value {word} of '{here[-1]}' is rendered as text, not as {meant}"
            cause += ", and a chart reads any text as true" if meant == "false" else ""
            check.warn(here, Code.BAD_VALUE, cause, f'write {meant}, or "{word}" if it is text')
    for action, cause, fix in uninstalling_actions(release.rest):
        if release.durability.is_kept:
            here = (*field, "spec", action, "remediation")
            check.report(here, Code.MARKER_AGAINST_RULE, cause, fix, key=True)


def _check_claims(check: SpecChecker, field: Field, release: Release) -> None:
    for name in release.claims:
        if check.project.claims[name].release != release.name:
            cause = f"the Project already has a claim '{name}'"
            fix = "list it once: here if the chart makes it, and else under the Project's claims"
            check.report((*field, "claims", name), Code.DUPLICATE, cause, fix, key=True)
    if release.claims and release.durability is Durability.KEPT:
        cause = f"release '{release.name}' is only kept, so its claims would get no backup"
        fix = "add 'durability: recoverable' or 'irreplaceable', or remove claims"
        check.report((*field, "claims"), Code.BACKUP, cause, fix, key=True)
    elif release.claims and release.namespace not in (None, check.placement.namespace):
        cause = f"release '{release.name}' is in another namespace than its backups would be"
        fix = "give the release a Project in that namespace"
        check.report((*field, "claims"), Code.CONFLICT, cause, fix, key=True)
    elif release.claims and release.rest.get("targetNamespace") not in (
        None,
        check.placement.namespace,
    ):
        cause = "the chart makes its claims in another namespace than their backups would be in"
        fix = "remove targetNamespace, and give the Project that namespace"
        check.report((*field, "spec", "targetNamespace"), Code.CONFLICT, cause, fix)
    elif release.durability.has_backups and not (release.claims or check.placement.damaged):
        cause = f"release '{release.name}' is {release.durability}, but nothing backs it up"
        fix = "list the PVCs that its chart makes under claims, or write 'durability: kept'"
        # A pin cannot be edited, and no promotion could replace it if it were refused.
        is_pinned = bool(check.placement.layers.project.pin)
        say = check.warn if is_pinned else check.report
        say((*field, "durability"), Code.BACKUP, cause, fix)


def _check_chart(check: SpecChecker, field: Field, release: Release) -> None:
    places = (release.chart.startswith("oci://"), release.repository, release.source_ref)
    if release.chart_ref:
        if release.chart or release.version or any(places):
            cause = "chartRef names a source that already says which chart and version it is"
            fix = "remove chart, version, repository and sourceRef"
            check.report((*field[:-1], "chartRef"), Code.CONFLICT, cause, fix)
    elif not (release.chart and release.version):
        if not check.placement.damaged:
            lacking = "version" if release.chart else "chart"
            cause = f"the release '{release.name}' has no {lacking}"
            check.report(field[:-1], Code.MISSING_FIELD, cause, f"add {lacking}", key=True)
    elif sum(map(bool, places)) != 1:
        cause = "a chart is an oci:// address, or a name with a repository or a sourceRef"
        fix = "give chart alone as oci://host/path, or its name together with repository"
        check.report(field, Code.CONFLICT, cause, fix)
    elif tagged := re.fullmatch(r"(oci://[^/]+/[^:@]+)([:@].*)", release.chart):
        cause = f"the address ends in '{tagged[2]}', and Flux refuses a tag or a digest there"
        fix = f"write chart: {tagged[1]}, and give the tag as version"
        check.warn(field, Code.BAD_VALUE, cause, fix)


def _old_booleans(value: object, field: Field) -> Iterator[tuple[Field, str]]:
    if isinstance(value, str) and value in OLD_BOOLEANS:
        yield field, value
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _old_booleans(item, (*field, step))
