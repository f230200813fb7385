"""Deployments, StatefulSets, DaemonSets, Jobs and CronJobs."""

from collections.abc import Mapping

from render.estate.model.container import DEFAULT_USER
from render.estate.model.workload import WorkloadKind
from render.importer.carried import but
from render.importer.compare import patch_between
from render.importer.draft import ANY_PATCH, Draft
from render.importer.sections.claims import claim_fields
from render.importer.sections.companions import add_companions
from render.importer.sections.containers import Pod, container_fields, sourceless_volumes
from render.kube import kinds, marks
from render.kube.objects import Body, ObjectId, dig, list_at, mapping_at, object_id, pod_spec
from render.manifests.item import present
from render.yaml.reader import YamlPath

_ORDER = (
    *("kind", "namespace", "defaults", "schedule", "paused", "image", "pullSecrets", "user"),
    *("group", "readOnlyRoot", "replicas", "disruptionBudget", "command", "args", "ports"),
    *("service", "env", "envFrom", "claimTemplates", "mounts", "resources", "limits", "health"),
    *("init", "sidecars", "metrics", "allowFrom", "serviceAccount", "selector", "labels"),
    *("annotations", "metadata", "podMetadata", "container", "pod", "spec"),
)
_SHORT_IN_SPEC = ("template", "selector", "replicas", "schedule", "suspend", "volumeClaimTemplates")
_CONTAINERS = {"init": "initContainers", "sidecars": "containers"}


def add_workloads(draft: Draft) -> None:
    for kind in WorkloadKind:
        for body in draft.find(("batch" if kind.ends else "apps", kind.value), None):
            rendered_as = pod_metadata(body, "labels").get(marks.WORKLOAD)
            has_defaults = marks.PROJECT in pod_metadata(body, "labels") and bool(rendered_as)
            name = str(rendered_as) if has_defaults else object_id(body).name
            if not has_defaults and dig(body, "spec", "replicas") == 1:
                del body["spec"]["replicas"]
            containers = list_at(pod_spec(body), "containers")
            is_sound = containers and all(dig(each, "image") for each in containers)
            if is_sound and draft.takes(("workloads", name), body, leeway=ANY_PATCH):
                draft.put("workloads", name, _workload(draft, name, body, has_defaults))


def pod_metadata(body: Body, field: str) -> Body:
    spec = mapping_at(body, "spec", "jobTemplate", "spec") or mapping_at(body, "spec")
    return mapping_at(spec, "template", "metadata", field)


def _workload(draft: Draft, name: str, body: Body, has_defaults: bool) -> Body:
    field, kind, spec = ("workloads", name), WorkloadKind(body["kind"]), body["spec"]
    namespace = object_id(body).namespace
    is_home = namespace == draft.subject.namespace
    templates = _claim_templates(draft, field, body) if is_home else {}
    pod = Pod(draft, pod_spec(body), is_home, kind.ends, has_defaults, templates)
    fields = _fields_of_containers(pod, field, has_defaults)
    selector = mapping_at(spec, "selector", "matchLabels")
    pulled = [pod.key(kinds.SECRET, dig(e, "name")) for e in list_at(pod.spec, "imagePullSecrets")]
    fields |= present(
        kind=kind not in (WorkloadKind.DEPLOYMENT, WorkloadKind.CRON_JOB) and kind.value,
        namespace=not is_home and namespace,
        schedule=spec.get("schedule"),
        paused=spec.get("suspend"),
        pullSecrets=all(pulled) and pulled,
        claimTemplates=templates,
        selector=selector != {marks.WORKLOAD: name} and selector,
        pod=present(volumes=sourceless_volumes(pod.spec, _containers(fields))),
    )
    fields |= _metadata(body, selector, has_defaults)
    if not has_defaults:
        fields["defaults"] = False
    if spec.get("replicas") not in (None, 1) and draft.takes((*field, "replicas")):
        fields["replicas"] = spec["replicas"]
    add_companions(draft, field, body, fields, _containers(fields), pod_metadata(body, "labels"))
    _shorten_ports(fields)
    return _in_order(fields)


def _fields_of_containers(pod: Pod, field: tuple[str, ...], has_defaults: bool) -> Body:
    """Give the first container's fields, with the others under `init` and `sidecars`."""
    main, *others = pod.spec["containers"]
    fields = container_fields(pod, field, main) | _identity(pod, field, pod.spec, None)
    sections = {"init": list_at(pod.spec, "initContainers"), "sidecars": others}
    for section, containers in sections.items():
        for container in containers:
            if not isinstance(container, dict):
                continue
            here = (*field, section, str(container.get("name")))
            own = container_fields(pod, here, container) | _identity(pod, here, container, fields)
            if has_defaults and "limits" in fields:  # it would inherit them
                own.setdefault("limits", {})
            fields.setdefault(section, {})[here[-1]] = _in_order(own)
    return fields


def _shorten_ports(fields: Body) -> None:
    """Write a port that has only a number as that number."""
    for container in _containers(fields):
        for port, given in container.get("ports", {}).items():
            if given.keys() == {"port"}:
                container["ports"][port] = given["port"]


def _containers(fields: Body) -> list[Body]:
    return [fields, *(each for section in _CONTAINERS for each in fields.get(section, {}).values())]


def _in_order(fields: Body) -> Body:
    return {key: fields[key] for key in _ORDER if key in fields}


def _identity(pod: Pod, field: YamlPath, holder: Body, workload: Body | None) -> Body:
    """Take `user` and `group` from the Pod's security context, or a further container's."""
    user, group = (dig(holder, "securityContext", key) for key in ("runAsUser", "runAsGroup"))
    if pod.has_defaults:
        group = None if group == user else group
        if workload is None:
            user = "image" if user is None else None if user == DEFAULT_USER else user
    ids = {"user": user, "group": group}
    return {key: id for key, id in ids.items() if id is not None and pod.draft.takes((*field, key))}


def _metadata(body: Body, selector: Body, has_defaults: bool) -> Body:
    fields: Body = {"metadata": {}, "podMetadata": {}}
    for part in ("labels", "annotations"):
        own, pods = mapping_at(body, "metadata", part), pod_metadata(body, part)
        shared = {key: value for key, value in own.items() if pods.get(key) == value}
        given = [*shared]
        if part == "labels":
            given += (*selector, *((marks.PROJECT, marks.WORKLOAD) if has_defaults else ()))
        fields[part] = shared
        fields["metadata"] |= present(**{part: but(own, *shared)})
        fields["podMetadata"] |= present(**{part: but(pods, *given)})
    return present(**fields)


def _claim_templates(draft: Draft, field: YamlPath, body: Body) -> Body:
    count, templates = dig(body, "spec", "replicas"), {}
    default_class = draft.subject.platform.storage_class
    count = count if isinstance(count, int) and count > 0 else 1
    for template in list_at(body, "spec", "volumeClaimTemplates"):
        name = str(dig(template, "metadata", "name"))
        names = [f"{name}-{field[1]}-{number}" for number in range(min(count, 100))]
        here = (*field, "claimTemplates", name)
        # Its live claims would be given the Platform's class, which the API server refuses.
        has_class = dig(template, "spec", "storageClassName") is not None
        if isinstance(template, dict) and (has_class or not default_class) and draft.takes(here):
            templates[name] = claim_fields(draft, here, template, names)
    return templates


def add_the_rest(draft: Draft, made: Mapping[ObjectId, Body]) -> None:
    """Put what the short fields do not render into `container`, `pod` and `spec`."""
    for name, fields in draft.fields.get("workloads", {}).items():
        [id] = draft.guesses["workloads", name].objects
        # A Job with a hash in its name has another one for now.
        jobs = (b for b in made.values() if pod_metadata(b, "labels").get(marks.WORKLOAD) == name)
        if not (old := made.get(id) or next(jobs, None)):
            continue
        new = draft.wanted[id]
        old_pod, new_pod = pod_spec(old), pod_spec(new)
        pairs = [(fields, old_pod["containers"][0], new_pod["containers"][0])]
        for section, listed in _CONTAINERS.items():
            for key, own in fields.get(section, {}).items():
                twins = [_container(pod, listed, key) for pod in (old_pod, new_pod)]
                pairs.append((own, twins[0], twins[1]))
        for own, old_container, new_container in pairs:
            own |= present(container=patch_between(old_container, new_container))
        rest = patch_between(*(but(pod, *_CONTAINERS.values()) for pod in (old_pod, new_pod)))
        volumes = [*fields.pop("pod", {}).get("volumes", ()), *list_at(rest, "volumes")]
        fields |= present(pod=rest | present(volumes=_ordered(volumes, old_pod, new_pod)))
        fields |= present(spec=patch_between(_around_pod(old), _around_pod(new)))


def _ordered(volumes: list[Body], old: Body, new: Body) -> list[Body]:
    """Add the names of the other volumes, if that is needed to keep their order."""
    was, wanted = ([dig(each, "name") for each in list_at(pod, "volumes")] for pod in (old, new))
    if was == wanted[: len(was)]:
        return volumes
    return [next((v for v in volumes if dig(v, "name") == name), {"name": name}) for name in wanted]


def _container(pod: Body, listed: str, name: str) -> Body:
    return next((each for each in list_at(pod, listed) if dig(each, "name") == name), {})


def _around_pod(body: Body) -> Body:
    spec = but(body["spec"], *_SHORT_IN_SPEC)
    if job := mapping_at(spec, "jobTemplate"):
        spec["jobTemplate"] = {**job, "spec": but(mapping_at(job, "spec"), "template")}
    return spec
