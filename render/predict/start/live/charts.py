"""The release that Helm has stored, worked out without reading Helm's Secrets.

The base's build of a chart need not be what was installed: the release may be suspended, may have
failed, or may not have read its values yet. Its status and its objects tell.
"""

from dataclasses import replace

from render.flux.controllers import controller_of
from render.flux.helm_release import RESOURCE_POLICY
from render.flux.markers import without_marks
from render.flux.status import installed_release, is_stalled, why_not_ready
from render.kube.merging import merge
from render.kube.objects import Body, ObjectId, annotations, dig, is_unseen, scalars
from render.predict.build.helm.builder import BuiltRelease, ReleaseInputs
from render.predict.build.helm.chart import METADATA
from render.predict.build.helm.templating import Templating
from render.predict.build.kustomize.documents import as_json
from render.predict.load.tree import Applier
from render.predict.start.live.cluster import LiveCluster
from render.predict.start.live.field_managers import as_the_finalizer_sees_it, has_policy_from
from render.predict.start.live.values_digest import values_digest


def has_failed(release: Body) -> bool:
    """Tell whether its last action failed, so that the next starts from an earlier manifest."""
    return installed_release(release).get("status") not in (None, "deployed")


def is_installed(applier: Applier, live: LiveCluster) -> bool:
    """Tell whether nothing shows that Helm last deployed another build than this one."""
    build, body = applier.build, live.find(applier.key.id)
    if applier.key.remote or body is None or not isinstance(build, BuiltRelease):
        return True
    if not _has_chart_version(build, body) or has_failed(body):
        return False
    has_seen_spec = _has_attempted_its_spec(body) and not why_not_ready(body)
    if not has_seen_spec and live.inventories.get(applier.key.id, {}).keys() - build.objects.keys():
        return False
    may_lag = not has_seen_spec or bool(build.templating.release.values_from)
    return not may_lag or _has_values(applier, body) is not False


def as_stored(old: Applier, new: Applier | None, live: LiveCluster) -> Applier:
    """Make the base's build of a chart, whose objects are the live ones, what Helm has stored."""
    build, body = old.build, live.find(old.key.id)
    if old.key.remote or body is None or not isinstance(build, BuiltRelease):
        return old
    templating = _with_chart_name(_installed_templating(old, new, body, live), body)
    rendering = replace(build.rendering, manifest=_stored_manifest(old, body, live))
    return replace(old, build=replace(build, templating=templating, rendering=rendering))


def _installed_templating(
    old: Applier, new: Applier | None, body: Body, live: LiveCluster
) -> Templating:
    """Give one that equals the head's only if no upgrade follows."""
    assert isinstance(old.build, BuiltRelease)
    templating = old.build.templating
    if is_installed(old, live):
        return templating
    if new and isinstance(new.build, BuiltRelease):
        if is_installed(new, live) and _has_values(new, body):
            return new.build.templating  # the change takes back what has not landed
        if is_stalled(body) and new.spec.fields == old.spec.fields:
            return templating  # it is tried again only for a new spec, chart or values
    return replace(templating, config=templating.config._replace(fields=b""))


def _with_chart_name(templating: Templating, release: Body) -> Templating:
    """A chart in Git may have got another name since, for which helm-controller reinstalls."""
    name, chart = installed_release(release).get("chartName"), templating.chart
    if not name or name == chart.name:
        return templating
    renamed = chart.with_files({METADATA: as_json({**chart.metadata, "name": name})})
    return replace(templating, chart=renamed)


def _stored_manifest(applier: Applier, release: Body, live: LiveCluster) -> dict[ObjectId, Body]:
    """List what an uninstall reads: the inventory, with the `keep` that Helm itself has written."""
    assert isinstance(applier.build, BuiltRelease)
    rendering, listed = applier.build.rendering, live.inventories.get(applier.key.id)
    aside = (rendering.crds.keys() | rendering.hooks.keys()) - rendering.manifest.keys()
    manifest = {}
    for name, found in applier.objects.items():
        if name in aside or (listed is not None and name not in listed and has_failed(release)):
            continue
        body, actual = rendering.manifest.get(name, found.body), live.find(name)
        manifest[name] = _with_stored_policy(body, actual, applier, release) if actual else body
    return manifest


def _with_stored_policy(built: Body, actual: Body, applier: Applier, release: Body) -> Body:
    controller = controller_of(applier.key.id)
    policy = annotations(as_the_finalizer_sees_it(actual, controller)).get(RESOURCE_POLICY)
    if policy is None:
        return without_marks(built)
    # A failed manifest may not have reached the object, which then shows an earlier one.
    if has_failed(release) or not has_policy_from(controller, actual):
        return built
    notes = {"annotations": {RESOURCE_POLICY: policy}}
    return dict(merge(dict(built), {"metadata": notes}, by_name=False))


def _has_chart_version(build: BuiltRelease, release: Body) -> bool:
    installed = str(installed_release(release).get("chartVersion"))
    return installed.partition("+")[0] == build.templating.chart.version.partition("+")[0]


def _has_attempted_its_spec(release: Body) -> bool:
    """A suspended release stays Ready, and observes each generation without acting on it."""
    attempted = dig(release, "status", "lastAttemptedGeneration")
    return attempted in (None, dig(release, "metadata", "generation"))


def _has_values(applier: Applier, release: Body) -> bool | None:
    """Tell whether it was installed with the values of that build; None if Git lacks some."""
    values = applier.inputs.values if isinstance(applier.inputs, ReleaseInputs) else None
    digest = installed_release(release).get("configDigest")
    if not (values and digest) or values.unseen or any(map(is_unseen, scalars(values.merged))):
        return None
    return bool(digest == values_digest(values.merged))
