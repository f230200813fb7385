"""Word jsonschema's errors. Its own messages quote the document, which may hold a secret.

A schema words its rules: `title` names what a pattern describes, `patternErrorMessage` is the fix
for a pattern, and `errorMessage` is the fix for any other rule of that node.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import jsonschema_rs
from jsonschema import Draft202012Validator, ValidationError, validators

from render.diagnostics import Code, suggest
from render.schema.faults import WordedFault
from render.schema.sources import JsonSchema, child, types
from render.yaml.reader import YamlPath

_NOUNS = {
    "object": "a mapping",
    "array": "a list",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}
_PLAINTEXT = frozenset({"value", "values", "data", "stringData", "literals", "password"})


@cache
def _matcher(pattern: str) -> Any:
    return jsonschema_rs.Draft202012Validator({"pattern": pattern})


def _pattern(
    _validator: Any, pattern: str, text: Any, _node: JsonSchema
) -> Iterator[ValidationError]:
    """Match without `re`, whose `$` matches before a newline, and which can take very long."""
    if not _matcher(pattern).is_valid(text):
        yield ValidationError("no match")


_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator, {"pattern": _pattern}
)


def word_faults(root: JsonSchema, data: Any) -> Iterator[WordedFault]:
    errors = _Validator(root).iter_errors(data)
    yield from dict.fromkeys(fault for error in errors for fault in _worded(error, root))


def _worded(error: Any, root: JsonSchema) -> Iterator[WordedFault]:
    path, keyword, value, node = (
        tuple(error.absolute_path),
        error.validator,
        error.instance,
        error.schema if isinstance(error.schema, dict) else {},
    )
    if "propertyNames" in error.absolute_schema_path:
        yield _bad_value((*path, value), keyword, value, node)._replace(at_key=True)
    elif keyword == "additionalProperties":
        yield from (_unknown(path, key, node) for key in _unknown_keys(value, node))
    elif keyword == "required":
        for field in error.validator_value:
            if field not in value:
                yield from _missing(path, field, value, node, root)
    elif fitting := _only_fitting_form(error):
        yield from (fault for inner in fitting for fault in _worded(inner, root))
    else:
        fault = _bad_value(path, keyword, value, node)
        is_worded = keyword in ("pattern", "maxLength", "enum")
        yield fault if is_worded else fault._replace(fix=node.get("errorMessage", fault.fix))


def _only_fitting_form(error: Any) -> list[Any]:
    """Give the errors under `anyOf` or `oneOf`, if just one of its forms has the value's type."""
    unfit = {e.schema_path[0] for e in error.context if e.validator == "type" and not e.path}
    fitting = [inner for inner in error.context if inner.schema_path[0] not in unfit]
    return fitting if len({inner.schema_path[0] for inner in fitting}) == 1 else []


def _unknown_keys(value: dict[str, Any], node: JsonSchema) -> list[str]:
    patterns = [_matcher(pattern) for pattern in node.get("patternProperties", ())]
    others = (key for key in value if key not in node.get("properties", ()))
    return [key for key in others if not any(pattern.is_valid(key) for pattern in patterns)]


def _dotted(path: YamlPath) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".") or "the document"


def _is_secret_entry(path: YamlPath) -> bool:
    return len(path) == 2 and path[0] == "secrets" and path[1] != "defaultSource"


def _plaintext(path: YamlPath) -> WordedFault:
    cause = f"{_dotted(path[:2])} seems to hold a value, and a spec never holds a Secret's value"
    fix = "use one of copy, filled, external, sops and existing; change a value that was committed"
    return WordedFault(path, Code.PLAINTEXT_SECRET, cause, fix, at_key=True)


def _unknown(path: YamlPath, key: str, node: JsonSchema) -> WordedFault:
    if _is_secret_entry(path) and key in _PLAINTEXT:
        return _plaintext((*path, key))
    cause = f"unknown field '{key}' in {_dotted(path)}"
    fix = suggest(key, node.get("properties", ()), node.get("errorMessage", ""))
    fix = "put a space after the colon" if ":" in key else fix
    return WordedFault((*path, key), Code.UNKNOWN_FIELD, cause, fix, at_key=True)


def _missing(
    path: YamlPath, field: str, value: Any, node: JsonSchema, root: JsonSchema
) -> Iterator[WordedFault]:
    known = node.get("properties", {})
    meant = (f"'{k.partition(':')[0]}' {suggest(k, known)}" for k in value.keys() - known.keys())
    if any(f"'{field}'" in guess for guess in meant):
        return  # the misspelling is reported
    choices = child(node, field, root).get("enum")
    hint = " or ".join(map(str, choices)) if choices else "..."
    description = known.get(field, {}).get("description")
    meaning = f" # {description}" if description and not choices else ""
    cause = f"{_dotted(path)} has no '{field}'"
    yield WordedFault(path, Code.MISSING_FIELD, cause, f"add {field}: {hint}{meaning}", at_key=True)


def _misspelt(path: YamlPath, text: str, node: JsonSchema) -> WordedFault:
    noun = node.get("title", "value")
    code = Code.BAD_NAME if noun.endswith("name") else Code.BAD_VALUE
    if len(text) > node.get("maxLength", len(text)):
        cause = f"this {noun} has {len(text)} characters"
        return WordedFault(path, code, cause, f"shorten it to {node['maxLength']}")
    # An address or a reference to a Secret may carry a password by mistake.
    hidden = "@" in text or ("secrets" in path[:1] and len(path) > 2)
    cause = f"{_dotted(path) if hidden else repr(text)} is not a valid {noun}"
    fix = node.get("patternErrorMessage") or f"make it match {node.get('pattern')}"
    return WordedFault(path, code, cause, fix)


def _bad_value(path: YamlPath, keyword: str, value: Any, node: JsonSchema) -> WordedFault:
    name = _dotted(path)
    if keyword in ("pattern", "maxLength"):
        return _misspelt(path, value, node)
    if keyword == "type" and _is_secret_entry(path) and isinstance(value, str):
        return _plaintext(path)
    if keyword == "type" or (keyword == "enum" and isinstance(value, dict | list | None)):
        return _wrong_type(path, value, node)
    if keyword == "enum" and node["enum"] == [True]:
        cause, fix = f"{name} can only be true", "write true, or remove it"
    elif keyword == "enum":
        cause, fix = f"{name} cannot be '{value}'", suggest(str(value), map(str, node["enum"]))
    elif keyword in ("minimum", "maximum"):
        cause = f"{name} is out of range"
        bounds = (("from", node.get("minimum")), ("to", node.get("maximum")))
        fix = "use a number " + " ".join(f"{word} {n}" for word, n in bounds if n is not None)
    elif keyword == "uniqueItems":
        return WordedFault(path, Code.DUPLICATE, f"{name} lists an item twice", "remove the repeat")
    elif keyword in ("minLength", "minItems", "minProperties") and not value:
        cause, fix = f"{name} is empty", "fill it in, or remove it"
    else:
        cause = f"{name} has a form that is not allowed"
        fix = "correct it. " + node.get("description", "The field reference gives its forms.")
    return WordedFault(path, Code.BAD_VALUE, cause, fix)


def _wrong_type(path: YamlPath, value: Any, node: JsonSchema) -> WordedFault:
    wanted = [name for name in types(node) or ["string"] if name != "null"]
    if wanted[0] == "string":
        wanted = [name for name in wanted if name in ("string", "object", "array")]
    cause = f"{_dotted(path)} must be " + " or ".join(_NOUNS[n] for n in wanted)
    if value is None:
        fix = 'give it a value; write "" for empty text, and "null" or "~" in quotes'
    elif wanted[0] == "string":
        fix = "put it in quotes, if it is text that holds ': ' or starts with a bracket"
    elif "array" in wanted:
        fix = "write it as [a, b], or as lines that start with '- '"
    elif wanted == ["object"] or ("object" in wanted and isinstance(value, list)):
        example = next(iter(node.get("properties", ())), "name")
        fix = f"write it as keys and values, such as {{{example}: ...}}"
    else:
        fix = f"write {'true or false' if 'boolean' in wanted else 'digits'}, without quotes"
    return WordedFault(path, Code.BAD_VALUE, cause, fix)
