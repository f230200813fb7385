"""Turn a schema's verdict into diagnostics, and cut the faults out so that checking can go on."""

import copy
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from render.estate.schema import Schema, child, fill_blanks, resolved, types, validator
from render.kube.bundled import schema
from render.kube.diagnostics import Code, Position, Problems, suggest
from render.kube.yaml_faults import LOOK_ALIKES, stray_character

Locate = Callable[..., Position]

_NOUNS = {
    "object": "a mapping",
    "array": "a list",
    "string": "text",
    "integer": "a whole number",
    "boolean": "true or false",
}
_PLAINTEXT = frozenset({"value", "values", "data", "stringData", "literals", "password"})


class _Fault(NamedTuple):
    path: tuple[str | int, ...]
    code: Code
    cause: str
    fix: str
    at_key: bool = False


def salvage(
    kind: str, data: dict[str, Any], at: Locate, problems: Problems
) -> tuple[dict[str, Any] | None, frozenset[str]]:
    """Report each fault. Gives what is valid without them, and the names in what was cut."""
    root = schema(kind.lower())
    data = copy.deepcopy(fill_blanks(data, root, root))
    faults = list(_faults(kind, data, root))
    for fault in faults:
        place = at(*fault.path, key=fault.at_key)
        word = fault.path[-1] if fault.at_key and fault.path else _value_at(data, fault.path)
        if isinstance(word, str) and (odd := LOOK_ALIKES.search(word)):
            problems.found.append(stray_character(odd[0], place))
        else:
            problems.add(place, fault.code, fault.cause, fault.fix)
    cut: set[str] = set()
    while faults:
        if not all(fault.path for fault in faults):
            return None, frozenset()
        for fault in faults:
            cut |= _cut(data, fault.path)
        faults = list(_faults(kind, data, root))
    return data, frozenset(cut)


def _value_at(data: Any, path: tuple[str | int, ...]) -> Any:
    for step in path:
        data = data[step]
    return data


def _cut(data: Any, path: tuple[str | int, ...]) -> set[str]:
    """Remove the value, or the whole list that holds it, so that no later item's index moves."""
    keys = next((path[:n] for n, step in enumerate(path) if isinstance(step, int)), path)
    for key in keys[:-1]:
        data = data.get(key, {})
    removed = data.pop(keys[-1], None)
    return {str(keys[-1]), *(removed if isinstance(removed, dict) else ())}


def _faults(kind: str, data: dict[str, Any], root: Schema) -> Iterator[_Fault]:
    for error in validator(kind).iter_errors(data):
        path: tuple[str | int, ...] = ()
        node, value = root, data
        for step in error.instance_path:
            step = _step_in(value, step)
            path, node, value = (*path, step), child(node, step, root), value[step]
        keyword = error.kind.name
        if keyword == "additionalProperties":
            yield from (_unknown(path, key, node) for key in error.kind.unexpected)
        elif keyword == "required":
            yield from _missing(path, error.kind.property, value, node, root)
        elif keyword == "propertyNames":
            name = error.kind.error.instance
            rule = resolved(node["propertyNames"], root)
            yield _misspelt((*path, name), name, rule)._replace(at_key=True)
        else:
            yield _bad_value(path, keyword, value, node)


def _step_in(value: Any, step: str | int) -> Any:
    """The validator reports a key made of digits as a number."""
    if isinstance(value, list) or isinstance(step, str):
        return step
    return next(key for key in value if key.lstrip("+0") == str(step).lstrip("0"))


def _dotted(path: tuple[str | int, ...]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".") or "the document"


def _is_secret_entry(path: tuple[str | int, ...]) -> bool:
    return len(path) == 2 and path[0] == "secrets" and path[1] != "defaultSource"


def _plaintext(path: tuple[str | int, ...]) -> _Fault:
    cause = f"{_dotted(path[:2])} seems to hold a value, and a spec never holds a Secret's value"
    fix = "use one of copy, filled, external, sops and existing; change a value that was committed"
    return _Fault(path, Code.PLAINTEXT_SECRET, cause, fix, at_key=True)


def _unknown(path: tuple[str | int, ...], key: str, node: Schema) -> _Fault:
    if _is_secret_entry(path) and key in _PLAINTEXT:
        return _plaintext((*path, key))
    cause = f"unknown field '{key}' in {_dotted(path)}"
    fix = "put a space after the colon" if ":" in key else suggest(key, node["properties"])
    return _Fault((*path, key), Code.UNKNOWN_FIELD, cause, fix, at_key=True)


def _missing(
    path: tuple[str | int, ...], field: str, value: Any, node: Schema, root: Schema
) -> Iterator[_Fault]:
    unknown = value.keys() - node["properties"].keys()
    meant = (f"'{k.partition(':')[0]}' {suggest(k, node['properties'])}" for k in unknown)
    if any(f"'{field}'" in guess for guess in meant):
        return  # the misspelling is reported
    choices = child(node, field, root).get("enum")
    hint = " or ".join(choices) if choices else "..."
    meaning = "" if choices else " # " + node["properties"][field]["description"]
    cause = f"{_dotted(path)} has no '{field}'"
    yield _Fault(path, Code.MISSING_FIELD, cause, f"add {field}: {hint}{meaning}", at_key=True)


def _misspelt(path: tuple[str | int, ...], text: str, node: Schema) -> _Fault:
    noun = node.get("title", "value")
    code = Code.BAD_NAME if noun.endswith("name") else Code.BAD_VALUE
    if len(text) > node.get("maxLength", len(text)):
        cause = f"this {noun} has {len(text)} characters"
        return _Fault(path, code, cause, f"shorten it to {node['maxLength']}")
    # An address or a reference to a Secret may carry a password by mistake.
    hidden = "@" in text or ("secrets" in path[:1] and len(path) > 2)
    cause = f"{_dotted(path) if hidden else repr(text)} is not a valid {noun}"
    return _Fault(path, code, cause, node["patternErrorMessage"])


def _bad_value(path: tuple[str | int, ...], keyword: str, value: Any, node: Schema) -> _Fault:
    name = _dotted(path)
    if keyword in ("pattern", "maxLength"):
        return _misspelt(path, value, node)
    if keyword == "type" and _is_secret_entry(path) and isinstance(value, str):
        return _plaintext(path)
    if keyword == "type" or (keyword == "enum" and not isinstance(value, str | bool)):
        return _wrong_type(path, value, node)
    if keyword == "enum" and node["type"] == "boolean":
        cause, fix = f"{name} can only be true", "write true, or remove it"
    elif keyword == "enum":
        cause, fix = f"{name} cannot be '{value}'", suggest(str(value), node["enum"])
    elif keyword in ("minimum", "maximum"):
        cause = f"{name} is out of range"
        fix = f"use a number from {node['minimum']} to {node['maximum']}"
    elif keyword == "uniqueItems":
        return _Fault(path, Code.DUPLICATE, f"{name} lists an item twice", "remove the repeat")
    else:
        cause, fix = f"{name} is empty", "fill it in, or remove it"
    return _Fault(path, Code.BAD_VALUE, cause, fix)


def _wrong_type(path: tuple[str | int, ...], value: Any, node: Schema) -> _Fault:
    wanted = types(node)
    if "string" in wanted:
        wanted = [name for name in wanted if name in ("string", "object")]
    cause = f"{_dotted(path)} must be " + " or ".join(_NOUNS[n] for n in wanted if n in _NOUNS)
    if value is None:
        fix = 'give it a value; write "" for empty text, and "null" or "~" in quotes'
    elif "string" in wanted:
        fix = "put it in quotes, if it is text that holds ': ' or starts with a bracket"
    elif "array" in wanted:
        fix = "write it as [a, b], or as lines that start with '- '"
    elif wanted == ["object"]:
        example = next(iter(node.get("properties", ())), "name")
        fix = f"write it as keys and values, such as {{{example}: ...}}"
    else:
        fix = f"write {'true or false' if 'boolean' in wanted else 'digits'}, without quotes"
    return _Fault(path, Code.BAD_VALUE, cause, fix)
