"""A Placement's objects, before the rules. One module for each part of a spec."""

from render.diagnostics import Problems
from render.estate.resolve import Resolved
from render.manifests.generate.claims import claims
from render.manifests.generate.configs import configs
from render.manifests.generate.handwritten import manifests, tier_objects
from render.manifests.generate.namespace import namespace
from render.manifests.generate.releases import releases
from render.manifests.generate.routes import routes
from render.manifests.generate.secrets import secret_names, secrets
from render.manifests.generate.workloads import workloads
from render.manifests.item import Item, Names

GENERATORS = (
    namespace,
    tier_objects,
    claims,
    secrets,
    workloads,
    routes,
    releases,
    manifests,
)


def generate(resolved: Resolved, problems: Problems) -> tuple[list[Item], Names]:
    names = Names(secret_names(resolved), {key: key for key in resolved.placement.project.configs})
    items: list[Item] = []
    with problems:  # first, since the others refer to their hashed names
        items += configs(resolved, names._replace(configs={}))
        names = names._replace(configs={str(item.key): item.id.name for item in items})
    for generator in GENERATORS:
        with problems:
            items += generator(resolved, names)
    return items, names
