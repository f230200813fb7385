"""Write docs/fields.md from the schemas: python -m scripts.field_reference"""

from pathlib import Path

from render.schema.sources import resolved, schema, types

PAGE = Path(__file__).parents[1] / "docs/fields.md"
_WORDS = {"object": "mapping", "array": "list", "string": "text", "integer": "number"}
_OVERRIDES = {"Project": "environments.*.", "Environment": "overrides.*."}
_HEAD = """\
# Field reference

Generated from the [schemas' source](../spec/v1/source/specs.json) by
`python -m scripts.field_reference`. `*` stands for a name, and `[]` for an item of a list. A
top-level key that starts with `x-` is ignored, and can hold anchors.
"""


def fields(node, root, seen, path=""):
    """Each field's path, schema, need and meaning. A shared definition is listed once."""
    node = resolved(node, root)
    steps = [
        (f"{path}.{name}".lstrip("."), field, name in node.get("required", ()))
        for name, field in node.get("properties", {}).items()
    ]
    if rest := node.get("items") or node.get("additionalProperties"):
        steps.append((path + ("[]" if "items" in node else ".*"), rest, False))
    for here, field, required in steps:
        target = resolved(field, root)
        has_fields = "properties" in target or "properties" in (
            target.get("items") or target.get("additionalProperties") or {}
        )
        first = seen.setdefault(id(target), here) if has_fields else here
        if description := field.get("description") or target.get("description"):
            yield here, target, required, description + (f" As `{first}`." * (first != here))
        if first == here and target.get("title") != "HelmRelease spec":  # Flux documents those
            yield from fields(target, root, seen, here)


def _kind_of(node):
    if "enum" in node:
        return ", ".join(f"`{'true' if value is True else value}`" for value in node["enum"])
    names = [n for n in types(node) if n not in ("number", "boolean") or types(node)[0] != "string"]
    return node.get("title") or " or ".join(_WORDS.get(name, name) for name in names)


def page():
    lines = [_HEAD]
    for kind in ("Platform", "Environment", "Project", "Claim"):
        root = schema(kind.lower())
        lines += [f"## {kind}\n", root["description"], "", "| Field | Value | Meaning |"]
        lines.append("|---|---|---|")
        for path, field, required, meaning in fields(root, root, {}):
            if not path.startswith(_OVERRIDES.get(kind, "?")):
                value = _kind_of(field) + ("; required" if required else "")
                lines.append(f"| `{path}` | {value} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_bytes(page().encode())
