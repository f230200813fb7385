"""What a placeholder looks like, and where one may stand for a value of another form."""

import re

from render.schema.sources import JsonSchema, child, resolved, schema, types
from render.yaml.reader import YamlPath

# Only our own names, so that Helm's, Prometheus' and other tools' braces pass through.
PLACEHOLDER = re.compile(
    r"\{\{\s*("
    r"vars[.\[][^{}]*?|project\.(?:name|owner|tier)|projects\.[-a-z0-9]+\.namespace"
    r"|namespace|environment|cluster"
    r")\s*\}\}"
)


def awaits_replacement(path: YamlPath, value: object) -> bool:
    """Say whether a value of a Project can be held to its schema only once it is replaced."""
    if len(path) < 3 or path[0] not in ("workloads", "routes", "secrets"):
        return False
    if not isinstance(value, str) or not PLACEHOLDER.search(value):
        return False
    root = schema("project")
    node: JsonSchema = root
    for step in path:
        if isinstance(step, int):
            node = resolved(node.get("items", {}), root)
        else:
            node = child(node, step, root)
    return bool(set(types(node)) - {"object"})
