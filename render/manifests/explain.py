"""Where an object and its marks come from, and what a file reaches."""

from collections.abc import Collection, Iterator

from render.diagnostics import Problems
from render.estate.bundle import Bundle
from render.estate.files import join_inside
from render.estate.members import members
from render.estate.model.secret import Encrypted
from render.estate.placement import Placement
from render.files.paths import is_within
from render.kube.marks import durability_of
from render.kube.objects import GroupKind, object_id
from render.layout import PINS, pin_folder
from render.manifests.assemble import Ruled, assemble
from render.manifests.guard import guard_file, guard_objects
from render.manifests.tree import Tree


def explain_objects(
    tree: Tree, data_kinds: Collection[GroupKind]
) -> Iterator[tuple[list[str], list[str]]]:
    """Give each object's names (its id first) and its explanation."""
    for resolved in tree.placements:
        placement = resolved.placement
        for ruled in assemble(resolved, data_kinds):
            item = ruled.item
            ids = [str(item.id), str(item.id._replace(name=item.key or item.id.name))]
            ids += (str(item.id._replace(namespace="")), f"{item.id.kind}/{item.key}")
            file = item.file if "/" in item.file else f"{placement.folder}/{item.file}"
            names = [*ids, *(f"{placement.cluster}:{each}" for each in ids), file]
            yield names, _about_object(placement, ruled, file)
    if tree.estate.platform.guard:
        yield from _about_guards(tree)


def _about_guards(tree: Tree) -> Iterator[tuple[list[str], list[str]]]:
    origin = tree.estate.platform.spec.source.at("guard", key=True)
    for cluster in tree.needs:
        for body in guard_objects():
            name = str(object_id(body))
            lines = [
                f"{name} on cluster {cluster}",
                f"  from:   {origin}",
                f"  file:   {guard_file(cluster)}",
                "  marks:  none",
            ]
            yield [name, f"{cluster}:{name}", guard_file(cluster)], lines


def _about_object(placement: Placement, ruled: Ruled, file: str) -> list[str]:
    item, rule = ruled
    origin = item.origin()
    others = [at for author in item.authors if (at := author()) != origin]
    lines = [
        f"{item.id} on cluster {placement.cluster}",
        f"  of:     {placement}",
        f"  from:   {origin}",
        *(f"  also:   {at}" for at in others),
        f"  file:   {file}",
    ]
    if durability := durability_of(item.body):
        lines.append(f"  data:   {durability}")
    lines += [f"  mark:   {marker}" for marker in sorted(rule.marks)] or ["  marks:  none"]
    return [*lines, f"  rule:   {rule.name} (ADR {rule.adr:04}): {rule.why}"]


def explain_file(tree: Tree, path: str) -> list[str]:
    """Write one line for each Project and environment that an edit of the file reaches."""
    estate, lines = tree.estate, []
    rendered = [resolved.placement for resolved in tree.placements]
    if path == estate.platform.spec.source.path:
        lines = [f"{placement}: at once" for placement in rendered]
        return [
            *dict.fromkeys(lines),
            "Only tiers are pinned; an edit of one waits for a promotion.",
        ]
    if path.startswith(f"{PINS}/"):
        lines = [f"{p}: its pin" for p in rendered if is_within(path, pin_folder(*p.key))]
        return [*dict.fromkeys(lines)]
    for placement in (p for p in rendered if _is_of_environment(p, path)):
        lines.append(f"{placement}, on cluster {placement.cluster}: at once")
    users = [name for name, bundle in estate.projects.items() if _may_use(bundle, path)]
    if not users:
        return lines
    for environment in estate.platform.environments.values():
        held = members(estate, environment, estate.projects, Problems()).placements
        for placement in (placement for name in users for placement in held.get(name, ())):
            if path in _files_in_use(placement):
                promotion = f"render promote {placement.project.name} --to {environment.name}"
                when = f"after {promotion}" if environment.promote_from else "at once"
                lines.append(f"{placement}, on cluster {placement.cluster}: {when}")
    return lines


def _is_of_environment(placement: Placement, path: str) -> bool:
    environment = placement.environment
    override = environment.overrides.get(placement.project.name)
    return path == environment.source.path or bool(override and path in override.files)


def _may_use(bundle: Bundle, path: str) -> bool:
    return path in bundle.files or path in _spec_paths(bundle)


def _spec_paths(bundle: Bundle) -> set[str]:
    return {spec.source.path for spec in (bundle.project, *bundle.claims.values())}


def _files_in_use(placement: Placement) -> set[str | None]:
    project = placement.project
    written = [*project.manifests, *(entry for entry in project.patches if isinstance(entry, str))]
    for secret in project.secrets.values():
        if isinstance(secret.source, Encrypted):
            written.append(secret.source.path)
    for config in project.configs.values():
        written += (file.path for file in config.files)
    templates = (join_inside("", name) for name in placement.tier.get("templates", ()))
    return {*_spec_paths(placement.bundle), *map(placement.path_of, written), *templates}
