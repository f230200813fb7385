"""HelmReleases, each with its chart's source where that is its own."""

import re

from render.estate.model.release import uninstalling_actions
from render.importer.carried import but, needs_create_only, users_metadata
from render.importer.draft import ANY_PATCH, Draft
from render.importer.sections.kustomization import own_retirement
from render.kube import kinds, marks
from render.kube.marks import Durability
from render.kube.objects import Body, dig, list_at, mapping_at, object_id
from render.manifests.finishing import retrying
from render.manifests.generate.releases import RANGE, SOURCE_INTERVAL
from render.manifests.item import present
from render.yaml.reader import YamlPath

_SHORT = ("chart", "chartRef", "values", "valuesFrom")
_RETRIED = {"name": "RetryOnFailure"}


def add_releases(draft: Draft) -> None:
    for body in draft.find(kinds.HELM_RELEASE, None):
        *_, namespace, name = object_id(body)
        field, declared = ("releases", name), marks.durability_of(draft.marked(body))
        spec = dict(mapping_at(body, "spec"))
        if declared is not Durability.RECONSTRUCTIBLE:
            for action, *_ in uninstalling_actions(spec):
                spec[action] = but(mapping_at(spec, action), "remediation", "strategy")
        chart = mapping_at(spec, "chart", "spec")
        if chart and _is_pinned(draft, chart.get("version")):
            spec["chart"] = {**spec["chart"], "spec": but(chart, "interval")}
        wanted = retrying(body | {"spec": spec})
        has_marks = not needs_create_only(draft.marked(body))
        if not draft.takes(field, wanted, leeway=ANY_PATCH, has_marks=has_marks):
            continue
        is_home = namespace == draft.subject.namespace
        fields = present(namespace=not is_home and namespace) | _chart(draft, field, wanted)
        fields |= users_metadata(body) | present(
            durability=declared not in (None, Durability.KEPT, Durability.EPHEMERAL)
            and str(declared),
            retire=own_retirement(draft, body),
            spec=_rest(draft, spec),
            valuesFrom=[
                _values_from(draft, e) if is_home else e for e in list_at(spec, "valuesFrom")
            ],
            values=spec.get("values"),
        )
        draft.put(*field, fields)


def explain_releases_left(draft: Draft) -> None:
    flux = draft.subject.original.surroundings.flux
    for body in draft.find(kinds.HELM_RELEASE, None):
        if flux.new_fault(retrying(body), body):
            draft.comment(("manifests",), "Before Flux 2.7, a HelmRelease has to be a manifest.")


def _is_pinned(draft: Draft, version: object) -> bool:
    """Whether the version is exact, so that it does not matter how often Flux looks for one."""
    is_exact = isinstance(version, str) and not re.search(RANGE, version)
    return is_exact and not draft.subject.is_rendered


def _chart(draft: Draft, field: YamlPath, release: Body) -> Body:
    chart = mapping_at(release, "spec", "chart", "spec")
    reference = mapping_at(chart, "sourceRef") or mapping_at(release, "spec", "chartRef")
    kind, (*_, namespace, name) = str(reference.get("kind")), object_id(release)
    is_own = reference == {"kind": kind, "name": name}
    source = draft.named((kinds.SOURCE_GROUP, kind), namespace, name) if is_own else None
    url, ref = str(dig(source, "spec", "url")), mapping_at(source, "spec", "ref")
    if chart:
        version, given = str(chart.get("version", "*")), {"chart": chart.get("chart")}
        own = given | {"repository": url, "version": version}
        shared = given | {"version": version, "sourceRef": reference}
        fits = kind == "HelmRepository" and url.startswith("https://")
    else:
        version = str(ref.get("semver") or ref.get("tag", ""))
        own, shared = {"chart": url, "version": version}, {"chartRef": reference}
        fits = kind == "OCIRepository" and bool(version)
    if not (source and fits):
        return shared
    if _is_pinned(draft, version):
        source["spec"]["interval"] = SOURCE_INTERVAL
    return own if draft.takes((*field, "repository"), source) else shared


def _rest(draft: Draft, spec: Body) -> Body:
    rest = but(spec, *_SHORT)
    if rest.get("interval") == draft.subject.platform.flux.interval:
        del rest["interval"]
    for action in ("install", "upgrade"):
        if dig(rest, action, "strategy") == _RETRIED and not dig(rest, action, "remediation"):
            rest[action] = but(rest[action], "strategy")
    return {key: value for key, value in rest.items() if value != {}}


def _values_from(draft: Draft, entry: object) -> object:
    kind, name = dig(entry, "kind"), str(dig(entry, "name"))
    if (
        isinstance(entry, dict)
        and kind == "ConfigMap"
        and name in draft.keys.get(kinds.CONFIG_MAP, ())
    ):
        return {"config": draft.keys[kinds.CONFIG_MAP][name], **but(entry, "kind", "name")}
    if isinstance(entry, dict) and kind == "Secret" and name in draft.fields.get("secrets", ()):
        return {"secret": name, **but(entry, "kind", "name")}
    return entry
