"""Check a release."""

import re
from collections.abc import Iterator

from render.diagnostics import Code
from render.estate.checks.checker import SpecChecker
from render.estate.model.release import Release, uninstalling_actions
from render.kube.marks import Durability
from render.kube.objects import Body, dig, mapping_at
from render.yaml.reader import OLD_BOOLEANS, YamlPath

_LONGEST_RELEASE = 53


def check_release(check: SpecChecker, field: YamlPath, release: Release) -> None:
    check.fits(field, "release", release.name, _LONGEST_RELEASE)
    _check_chart(check, field, release)
    _check_claims(check, field, release)
    for number, source in enumerate(release.values_from):
        _check_values_source(check, (*field, "valuesFrom", number), source, release)
    _warn_of_old_booleans(check, (*field, "values"), release.values)
    if release.durability.is_kept:
        _refuse_uninstall(check, field, release)


def _refuse_uninstall(check: SpecChecker, field: YamlPath, release: Release) -> None:
    """Check the patches in the spec too, so that a later stage's is refused before it is pinned."""
    for action, cause, fix in uninstalling_actions(release.rest):
        here = (*field, "spec", action, "remediation")
        check.report(here, Code.MARKER_AGAINST_RULE, cause, fix, key=True)
    if check.placement.is_pinned:
        return
    for number, patch in enumerate(check.project.patches):
        if dig(patch, "target") == f"HelmRelease/{release.name}":
            for _, cause, fix in uninstalling_actions(mapping_at(patch, "merge", "spec")):
                check.report(("patches", number, "target"), Code.MARKER_AGAINST_RULE, cause, fix)


def _check_chart(check: SpecChecker, field: YamlPath, release: Release) -> None:
    places = (release.chart.startswith("oci://"), release.repository, release.source_ref)
    if release.chart_ref:
        if release.chart or release.version or any(places):
            cause = "chartRef names a source that already says which chart and version it is"
            fix = "remove chart, version, repository and sourceRef"
            check.report((*field, "chartRef"), Code.CONFLICT, cause, fix)
    elif not (release.chart and release.version):
        if not check.placement.damaged:
            lacking = "version" if release.chart else "chart"
            cause = f"the release '{release.name}' has no {lacking}"
            check.report(field, Code.MISSING_FIELD, cause, f"add {lacking}", key=True)
    elif sum(map(bool, places)) != 1:
        cause = "a chart is an oci:// address, or a name with a repository or a sourceRef"
        fix = "give chart alone as oci://host/path, or its name together with repository"
        check.report((*field, "chart"), Code.CONFLICT, cause, fix)
    elif tagged := re.fullmatch(r"(oci://[^/]+/[^:@]+)([:@].*)", release.chart):
        cause = f"the address ends in '{tagged[2]}', and Flux refuses a tag or a digest there"
        fix = f"write chart: {tagged[1]}, and give the tag as version"
        check.warn((*field, "chart"), Code.BAD_VALUE, cause, fix)


def _check_claims(check: SpecChecker, field: YamlPath, release: Release) -> None:
    if not release.claims:
        if release.durability.has_backups and not check.placement.damaged:
            cause = f"release '{release.name}' is {release.durability}, but nothing backs it up"
            fix = "list the PVCs that its chart makes under claims, or write 'durability: kept'"
            say = check.warn if check.placement.is_pinned else check.report
            say((*field, "durability"), Code.BACKUP, cause, fix)
        return
    for name in release.claims:
        if check.project.claims[name].release != release.name:
            cause = f"the Project already has a claim '{name}'"
            fix = "list it once: here if the chart makes it, and else under the Project's claims"
            check.report((*field, "claims", name), Code.DUPLICATE, cause, fix, key=True)
    at_home = (None, check.placement.namespace)
    if release.durability is Durability.KEPT:
        cause = f"release '{release.name}' is only kept, so its claims would get no backup"
        fix = "add 'durability: recoverable' or 'irreplaceable', or remove claims"
        check.report((*field, "claims"), Code.BACKUP, cause, fix, key=True)
    elif release.namespace not in at_home:
        cause = f"release '{release.name}' is in another namespace than its backups would be"
        fix = "give the release a Project in that namespace"
        check.report((*field, "claims"), Code.CONFLICT, cause, fix, key=True)
    elif release.rest.get("targetNamespace") not in at_home:
        cause = "the chart makes its claims in another namespace than their backups would be in"
        fix = "remove targetNamespace, and give the Project that namespace"
        check.report((*field, "spec", "targetNamespace"), Code.CONFLICT, cause, fix)


def _check_values_source(
    check: SpecChecker, field: YamlPath, source: Body, release: Release
) -> None:
    check.one_of(field, source, ("config", "secret", "name"))
    check.config_or_secret(field, source.get("config"), source.get("secret"))
    if release.namespace and "name" not in source:
        cause = "a release in another namespace cannot use the Project's configs and secrets"
        check.report(field, Code.CONFLICT, cause, "give kind and name")
    if ("name" in source) != ("kind" in source):
        check.report(field, Code.MISSING_FIELD, "kind and name go together", "give both")


def _warn_of_old_booleans(check: SpecChecker, field: YamlPath, values: Body) -> None:
    for here, word in _old_booleans(values, field):
        if check.placement.layers.is_bare(*here):
            meant = str(OLD_BOOLEANS[word]).lower()
            cause = f"the value {word} of '{here[-1]}' is rendered as text, not as {meant}"
            if meant == "false":
                cause += ", and a chart reads any text as true"
            check.warn(here, Code.BAD_VALUE, cause, f'write {meant}, or "{word}" if it is text')


def _old_booleans(value: object, field: YamlPath) -> Iterator[tuple[YamlPath, str]]:
    if isinstance(value, str) and value in OLD_BOOLEANS:
        yield field, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _old_booleans(item, (*field, key))
    elif isinstance(value, list):
        for number, item in enumerate(value):
            yield from _old_booleans(item, (*field, number))
