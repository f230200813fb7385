"""Write docs/fields.md from the schemas: python -m scripts.field_reference"""

from pathlib import Path

from render.estate.schema import resolved, types
from render.kube.bundled import schema

PAGE = Path(__file__).parents[1] / "docs/fields.md"
_WORDS = {"object": "mapping", "array": "list", "string": "text", "integer": "number"}
_HEAD = """\
# Field reference

Generated from the [schemas](../spec/v1) by `python -m scripts.field_reference`. `*` stands for a
name, and `[]` for an item of a list. A top-level key that starts with `x-` is ignored, and can hold
anchors.
"""


def fields(node, root, path=""):
    """Each field's path, its schema, and whether it is required."""
    node = resolved(node, root)
    for name, field in node.get("properties", {}).items():
        here = f"{path}.{name}".lstrip(".")
        yield here, field, name in node.get("required", ())
        yield from fields(field, root, here)
    if rest := node.get("items") or node.get("additionalProperties"):
        here = path + ("[]" if "items" in node else ".*")
        if "description" in resolved(rest, root):
            yield here, resolved(rest, root), False
        yield from fields(rest, root, here)


def _kind_of(node):
    if "enum" in node:
        return ", ".join(f"`{'true' if value is True else value}`" for value in node["enum"])
    names = [n for n in types(node) if n not in ("number", "boolean") or len(types(node)) == 1]
    return node.get("title") or " or ".join(_WORDS.get(name, name) for name in names)


def page():
    lines = [_HEAD]
    for kind in ("Platform", "Project", "Claim"):
        root = schema(kind.lower())
        lines += [f"## {kind}\n", root["description"], "", "| Field | Value | Meaning |"]
        lines.append("|---|---|---|")
        for path, field, required in fields(root, root):
            if kind != "Project" or not path.startswith("environments.*."):
                value = _kind_of(resolved(field, root)) + ("; required" if required else "")
                lines.append(f"| `{path}` | {value} | {field['description']} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_bytes(page().encode())
