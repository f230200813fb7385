"""The forms that a schema allows, and those that documents use.

A form is a field, one of a field's types, or one of its listed values. Fields that share a
definition share their forms.
"""

_TYPES = {
    dict: ["object"],
    list: ["array"],
    bool: ["boolean"],
    int: ["integer", "number"],
    float: ["number"],
    type(None): ["null"],
}


def allowed(root):
    forms, seen, waiting = set(), set(), [("", root)]
    while waiting:
        name, node = _resolved(*waiting.pop(), root)
        if name not in seen:
            seen.add(name)
            forms |= {f"{name} is {value}" for value in node.get("enum", ())}
            if isinstance(node.get("type"), list):
                forms |= {f"{name} as {type_}" for type_ in node["type"]}
            for key, field in node.get("properties", {}).items():
                forms.add(f"{name}.{key}")
                waiting.append((f"{name}.{key}", field))
            if _rest(node):
                waiting.append((f"{name}.*", _rest(node)))
    return forms


def used(value, root, name="", node=None):
    name, node = _resolved(name, root if node is None else node, root)
    forms = {f"{name} as {type_}" for type_ in _TYPES.get(type(value), ["string"])}
    if isinstance(value, dict):
        parts = value.items()
    elif isinstance(value, list):
        parts = enumerate(value)
    else:
        return forms | {f"{name} is {value}"}
    for key, item in parts:
        if key in node.get("properties", {}):
            forms.add(f"{name}.{key}")
            forms |= used(item, root, f"{name}.{key}", node["properties"][key])
        elif _rest(node):
            forms |= used(item, root, f"{name}.*", _rest(node))
    return forms


def _resolved(name, node, root):
    if "$ref" not in node:
        return name, node
    defined = node["$ref"].rpartition("/")[2]
    return defined, root["$defs"][defined]


def _rest(node):
    rest = node.get("items") or node.get("additionalProperties")
    return rest if isinstance(rest, dict) else None
