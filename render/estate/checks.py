"""What a schema cannot see in one Placement: references, lengths and fields at odds."""

import re
from collections.abc import Collection, Iterable

from render.estate.bundle import split_config_file
from render.estate.placement import Placement
from render.estate.project import SECRET_SOURCES, Claim, Fields, Workload
from render.estate.values import check_quantity, check_schedule
from render.kube.diagnostics import Code, Problems, suggest
from render.kube.marks import Standing
from render.kube.quantities import parse_quantity

Field = tuple[str | int, ...]

_LONGEST_LABEL, _LONGEST_CRON_JOB, _LONGEST_RELEASE = 63, 52, 53


class _Checker:
    def __init__(self, placement: Placement, problems: Problems) -> None:
        self.placement = placement
        self.project = placement.project
        self.problems = problems

    def report(self, field: Field, code: Code, cause: str, fix: str, key: bool = False) -> None:
        self.problems.add(self.placement.at(*field, key=key), code, cause, fix)

    def refers(self, field: Field, name: str, noun: str, known: Collection[str]) -> bool:
        if name not in known and name not in self.placement.damaged:
            cause = f"Project '{self.project.name}' has no {noun} '{name}'"
            fix = f"declare it under {noun}s"
            if noun == "secret":
                fix += ", with 'existing: true' if something else creates it"
            self.report(field, Code.UNKNOWN_REFERENCE, cause, suggest(name, known, fix))
        return name in known

    def sources(self, field: Field, fields: Fields) -> None:
        project = self.project
        for noun in ("claim", "config", "secret"):
            if noun in fields:
                self.refers((*field, noun), fields[noun], noun, getattr(project, noun + "s"))

    def one_of(self, field: Field, fields: Fields, choices: Iterable[str]) -> None:
        given = [choice for choice in choices if choice in fields]
        if len(given) > 1:
            cause = f"{' and '.join(given)} exclude each other"
            fix = "keep one; in an override, set the other to null"
            self.report(field, Code.CONFLICT, cause, fix)
        elif not given and not self.placement.damaged:
            fix = f"add one of: {', '.join(choices)}"
            self.report(field, Code.MISSING_FIELD, "nothing says where this comes from", fix)

    def fits(self, field: Field, what: str, name: str, limit: int, key: bool = True) -> None:
        if len(name) > limit:
            cause = f"the {what} '{name}' would have {len(name)} characters; {limit} is the most"
            self.report(field, Code.BAD_NAME, cause, f"shorten it by {len(name) - limit}", key)

    def quantity(self, field: Field, text: str, resource: str) -> None:
        if fault := check_quantity(text, resource):
            self.report(field, *fault)


def check_placement(placement: Placement, problems: Problems) -> None:
    check, project = _Checker(placement, problems), placement.project
    _check_names(check)
    for claim in project.claims.values():
        _check_claim(check, ("claims", claim.name), claim)
    for workload in project.workloads.values():
        field = ("workloads", workload.name)
        _check_container(check, field, workload)
        _check_running(check, field, workload)
    for name, secret in project.secrets.items():
        check.one_of(("secrets", name), secret, SECRET_SOURCES)
    for name, config in project.configs.items():
        _check_config(check, ("configs", name), config)
    for name, route in project.routes.items():
        _check_route(check, ("routes", name), route)
    for name, release in project.releases.items():
        check.fits(("releases", name), "release", name, _LONGEST_RELEASE)
        _check_release(check, ("releases", name), release)


def _check_names(check: _Checker) -> None:
    placement, namespace = check.placement, check.project.namespace
    field = ("namespace", "name") if "name" in namespace else ("name",)
    check.fits(field, "namespace", placement.namespace, _LONGEST_LABEL, key=False)
    # Flux puts the Kustomization's name in a label of every object.
    is_derived = placement.kustomization == "-".join(placement.key)
    field = ("name",) if is_derived else ("flux", "name")
    check.fits(field, "Kustomization", placement.kustomization, _LONGEST_LABEL, key=False)
    if not placement.owns_namespace:
        for key in ("labels", "annotations", "createOnly"):
            if namespace.get(key):
                cause = f"with 'create: false' there is no Namespace to take {key}"
                fix = "move it to the Project that creates the namespace"
                check.report(("namespace", key), Code.CONFLICT, cause, fix)


def _check_claim(check: _Checker, field: Field, claim: Claim) -> None:
    check.quantity((*field, "size"), claim.size, "storage")
    if claim.binds_to_pod and len(claim.access_modes) > 1:
        cause = "ReadWriteOncePod excludes other access modes"
        check.report((*field, "accessModes"), Code.CONFLICT, cause, "keep one")
    if claim.dump:
        workload = claim.dump["workload"]
        check.refers((*field, "dump", "workload"), workload, "workload", check.project.workloads)
        if not claim.wants_backup:
            cause = f"claim '{claim.name}' is not backed up, so its dump would never run"
            check.report((*field, "dump"), Code.CONFLICT, cause, "remove dump, or back it up")
    if not (terms := check.placement.backup_terms(claim)):
        return
    check.fits(field, "backup CronJob", f"{claim.name}-backup", _LONGEST_CRON_JOB)
    if claim.binds_to_pod and not claim.dump:
        cause = "a backup Pod cannot mount a ReadWriteOncePod claim beside its workload"
        fix = "use ReadWriteOnce, a dump, or 'backup: false'"
        check.report((*field, "accessModes"), Code.BACKUP, cause, fix)
    if claim.durability is Standing.IRREPLACEABLE and not terms.repository:
        cause = f"claim '{claim.name}' is irreplaceable, but has no repository off the cluster"
        fix = "set durability.irreplaceable.repository in platform.yaml, or 'backup: false' here"
        check.report((*field, "durability"), Code.BACKUP, cause, fix)
    elif terms.repository and not check.placement.platform.backup_secret:
        cause = f"the repository for claim '{claim.name}' needs a password"
        fix = "set backup.secret in platform.yaml to a Secret that holds RESTIC_PASSWORD"
        check.report((*field, "durability"), Code.BACKUP, cause, fix)


def _check_container(check: _Checker, field: Field, workload: Workload) -> None:
    for name, value in workload.env.items():
        if not isinstance(value, str):
            _check_variable(check, (*field, "env", name), value)
    for number, source in enumerate(workload.env_from):
        check.one_of((*field, "envFrom", number), source, ("config", "secret"))
        check.sources((*field, "envFrom", number), source)
    for path, mount in workload.mounts.items():
        here = (*field, "mounts", path)
        check.one_of(here, mount, ("claim", "config", "secret", "scratch"))
        check.sources(here, mount)
        if "scratch" in mount:
            check.quantity((*here, "scratch"), mount["scratch"], "storage")
        if "subPath" in mount and re.search(r"^/|(^|/)\.\.(/|$)", mount["subPath"]):
            fix = "give a relative path without '..'"
            check.report((*here, "subPath"), Code.BAD_VALUE, "subPath leaves its volume", fix)
    for number, name in enumerate(workload.pull_secrets):
        check.refers((*field, "pullSecrets", number), name, "secret", check.project.secrets)
    _check_resources(check, field, workload)
    if health := workload.health:
        check.one_of((*field, "health"), health, ("port", "command"))
        port = health.get("port")
        if port is not None and not _is_port_number(port):
            check.refers((*field, "health", "port"), port, "port", workload.ports)


def _check_variable(check: _Checker, field: Field, value: Fields) -> None:
    check.one_of(field, value, ("secret", "config", "field"))
    check.sources(field, value)
    if "key" not in value and ("secret" in value or "config" in value):
        check.report(field, Code.MISSING_FIELD, "the variable names no key", "add key")
    elif (config := check.project.configs.get(value.get("config", ""))) is not None:
        keys = _config_keys(config)
        if value["key"] not in keys and not value.get("optional"):
            cause = f"config '{value['config']}' has no key '{value['key']}'"
            fix = suggest(value["key"], keys)
            check.report((*field, "key"), Code.UNKNOWN_REFERENCE, cause, fix)


def _check_resources(check: _Checker, field: Field, workload: Workload) -> None:
    for section, amounts in (("resources", workload.requests), ("limits", workload.limits)):
        for name, amount in amounts.items():
            known = ("cpu", "memory", "ephemeral-storage")
            if name in known or "/" in name or name.startswith("hugepages-"):
                check.quantity((*field, section, name), amount, name)
            else:
                cause, fix = f"'{name}' is not a resource", suggest(name, known)
                check.report((*field, section, name), Code.UNKNOWN_FIELD, cause, fix, key=True)
    for name, limit in workload.limits.items():
        request, most = parse_quantity(workload.requests.get(name)), parse_quantity(limit)
        if request and most is not None and request > most:
            cause = f"the {name} limit is below the request, {workload.requests[name]}"
            check.report((*field, "limits", name), Code.CONFLICT, cause, "raise the limit")


def _check_running(check: _Checker, field: Field, workload: Workload) -> None:
    if workload.schedule:
        check.fits(field, "CronJob", workload.name, _LONGEST_CRON_JOB)
        if fault := check_schedule(workload.schedule):
            check.report((*field, "schedule"), *fault)
        given = {"ports": workload.ports, "health": workload.health, "replicas": workload.replicas}
        for name in (name for name, value in given.items() if value or value == 0):
            cause = f"a workload with a schedule is a CronJob, which has no {name}"
            check.report((*field, name), Code.CONFLICT, cause, f"remove {name} or schedule")
    if workload.ports and not workload.name[0].isalpha():
        cause = f"'{workload.name}' has ports, and a Service's name must start with a letter"
        check.report(field, Code.BAD_NAME, cause, "rename the workload", key=True)
    if len({*workload.ports.values()}) < len(workload.ports):
        check.report((*field, "ports"), Code.DUPLICATE, "one port has two names", "keep one")
    for name in workload.claims if (workload.replicas or 1) > 1 else ():
        if (claim := check.project.claims.get(name)) and claim.binds_to_node:
            cause = f"{workload.replicas} replicas cannot share the ReadWriteOnce claim '{name}'"
            fix = "run one, or give the claim 'accessModes: [ReadWriteMany]'"
            check.report((*field, "replicas"), Code.CONFLICT, cause, fix)
    if workload.user == 0 and check.placement.tier.get("podSecurity") == "restricted":
        cause = "the tier enforces the restricted Pod Security level, which refuses root"
        fix = "choose another user, or a tier with 'podSecurity: baseline'"
        check.report((*field, "user"), Code.CONFLICT, cause, fix)


def _config_keys(config: Fields) -> list[str]:
    return [*config.get("values", ()), *(split_config_file(f)[0] for f in config.get("files", ()))]


def _check_config(check: _Checker, field: Field, config: Fields) -> None:
    seen = {*config.get("values", ())}
    for number, entry in enumerate(config.get("files", ())):
        key, here = split_config_file(entry)[0], (*field, "files", number)
        fix = "give the file a key of its own, as key=path"
        if key in seen:
            check.report(here, Code.DUPLICATE, f"the config has the key '{key}' twice", fix)
        elif not re.fullmatch(r"\.?[-\w][-.\w]{0,251}", key, re.ASCII):
            cause = f"'{key}' is no ConfigMap key, which has only letters, digits, - _ and ."
            check.report(here, Code.BAD_NAME, cause, fix)
        seen.add(key)


def _check_route(check: _Checker, field: Field, route: Fields) -> None:
    project = check.project
    if "tls" in route:
        check.refers((*field, "tls"), route["tls"], "secret", project.secrets)
    name, _, port = route["to"].partition(":")
    here = (*field, "to")
    if name not in project.workloads and (project.releases or project.manifests):
        needs_number = check.placement.platform.gateway and "className" not in route
        if not port or ((needs_number or port.isdigit()) and not _is_port_number(port)):
            cause = f"'{name}' is no workload, so the route needs its Service's port number"
            fix = suggest(name, project.workloads, f"write it like {name}:80")
            check.report(here, Code.UNKNOWN_REFERENCE, cause, fix)
    elif check.refers(here, name, "workload", project.workloads):
        ports = project.workloads[name].ports
        numbers = [str(known.number) for known in ports.values()]
        found = port in ports or port in numbers or (not port and len(ports) == 1)
        if not found and port not in check.placement.damaged:
            cause = f"workload '{name}' has no port '{port}'" if port else "which port is meant?"
            choices = [f"{name}:{known}" for known in ports]
            fix = suggest(route["to"], choices) if ports else "give the workload ports"
            check.report(here, Code.UNKNOWN_REFERENCE, cause, fix)


def _check_release(check: _Checker, field: Field, release: Fields) -> None:
    if release["chart"].startswith("oci://") == ("repository" in release):
        cause = "a chart is an oci:// address, or a name with a repository"
        fix = "give chart alone as oci://host/path, or its name together with repository"
        check.report((*field, "chart"), Code.CONFLICT, cause, fix)
    for number, source in enumerate(release.get("valuesFrom", ())):
        here = (*field, "valuesFrom", number)
        check.one_of(here, source, ("config", "secret", "name"))
        check.sources(here, source)
        if ("name" in source) != ("kind" in source):
            check.report(here, Code.MISSING_FIELD, "kind and name go together", "give both")


def _is_port_number(text: str) -> bool:
    return bool(re.fullmatch(r"[1-9][0-9]{0,4}", text)) and int(text) < 65536
