"""Check what is written in one container."""

from render.diagnostics import Code, suggest
from render.estate.checks.checker import SpecChecker
from render.estate.checks.passthrough import check_passthrough
from render.estate.model.container import BASIC_RESOURCES, Container
from render.estate.model.env import Variable
from render.estate.model.probe import ACTION_FIELDS, Probe
from render.estate.model.values import is_port_number
from render.kube.objects import Body, dig, mapping_at
from render.kube.quantities import parse_quantity
from render.yaml.reader import YamlPath


def check_container(check: SpecChecker, field: YamlPath, container: Container) -> None:
    written = container.written
    for variable in container.env:
        if variable.text is None and variable.name in written.get("env", ()):
            here = (*field, "env", variable.name)
            check.one_of(here, written["env"][variable.name], ("secret", "config", "field"))
            _check_variable(check, here, variable)
    for number, source in enumerate(written.get("envFrom", ())):
        here = (*field, "envFrom", number)
        check.one_of(here, source, ("config", "secret"))
        check.config_or_secret(here, source.get("config"), source.get("secret"))
    _check_resources(check, field, container)
    for probe in container.probes:
        _check_probe(check, (*field, "health"), probe, container)
    if container.rest:
        check_passthrough(check, (*field, "container"), container.rest, "core.v1.Container")
        check_root(check, (*field, "container"), container.rest, container)


def check_root(check: SpecChecker, field: YamlPath, rest: Body, container: Container) -> None:
    """Refuse `runAsUser: 0` beside the `runAsNonRoot` of another user: it would never start."""
    security = dig(rest, "securityContext")
    if container.user and dig(security, "runAsUser") == 0 and dig(security, "runAsNonRoot") is None:
        cause = "this runs it as root, which contradicts its user"
        fix = "write 'user: 0' in its place"
        check.report((*field, "securityContext", "runAsUser"), Code.CONFLICT, cause, fix)


def _check_variable(check: SpecChecker, field: YamlPath, variable: Variable) -> None:
    check.config_or_secret(field, variable.config, variable.secret)
    if variable.key is None:
        if variable.config or variable.secret:
            check.report(field, Code.MISSING_FIELD, "the variable names no key", "add key")
        return
    config = check.project.configs.get(variable.config or "")
    if config and variable.key not in config.keys and not variable.is_optional:
        cause = f"config '{variable.config}' has no key '{variable.key}'"
        fix = suggest(variable.key, config.keys)
        check.report((*field, "key"), Code.UNKNOWN_REFERENCE, cause, fix)


def _check_resources(check: SpecChecker, field: YamlPath, container: Container) -> None:
    for section in ("resources", "limits"):
        for name, amount in container.written.get(section, {}).items():
            if name in BASIC_RESOURCES or "/" in name or name.startswith("hugepages-"):
                check.quantity((*field, section, name), amount, name)
            else:
                cause, fix = f"'{name}' is not a resource", suggest(name, BASIC_RESOURCES)
                check.report((*field, section, name), Code.UNKNOWN_FIELD, cause, fix, key=True)
    for name, limit in container.limits.items():
        request, most = parse_quantity(container.requests.get(name)), parse_quantity(limit)
        if request and most is not None and request > most:
            cause = f"the {name} limit is below the request, {container.requests[name]}"
            check.report((*field, "limits", name), Code.CONFLICT, cause, "raise the limit")


def _check_probe(check: SpecChecker, field: YamlPath, probe: Probe, container: Container) -> None:
    own = mapping_at(container.written, "health", probe.kind)
    if any(name in own for name in ACTION_FIELDS):
        field = (*field, probe.kind)
    actions = {"port": probe.port, "command": probe.command}
    check.one_of(field, [name for name in actions if actions[name] is not None], actions)
    if probe.port is not None and not is_port_number(probe.port):
        check.refers((*field, "port"), probe.port, "port", container.ports)
