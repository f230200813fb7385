"""Text to YAML nodes through libyaml, within the limits."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from _ruamel_yaml import CParser
from ruamel.yaml import events
from ruamel.yaml.composer import ComposerError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode
from ruamel.yaml.scanner import ScannerError
from ruamel.yaml.tag import Tag

from render import limits
from render.diagnostics import Code, InputError, Position, refusal
from render.yaml import dialect

_UNRESOLVED = Tag(suffix="?")
_NESTING_AS_BLANKS = bytes.maketrans(b"-?:\t", b"    ")
_RETRIED_TEXT = 2 * limits.FILE_BYTES
"""Each respelling parses the file again."""


class _Parser(CParser):  # type: ignore[misc]
    """Leaves tags unresolved, since resolving runs Python code for every node.

    The first two hooks are built-ins that take the right arguments and do nothing of note.
    """

    descend_resolver = staticmethod(slice)
    ascend_resolver = staticmethod(tuple)

    @staticmethod
    def resolve(_kind: object, _value: object, _implicit: object) -> Tag:
        return _UNRESOLVED


def compose(text: str, file: str) -> list[Any]:
    """Parse each document to its root node. Raises YAMLError, or InputError past a limit."""
    text = dialect.respell_markers(text)
    try:
        roots = _compose(text, file)
    except ScannerError as error:
        roots = _compose_respelt(text, file, error)
    if "&" in text and "*" in text:
        _expansion(SequenceNode(None, roots, roots and roots[0].start_mark), {}, file, -1)
    return roots


def _expansion(
    node: Any, known: dict[int, tuple[int, int]], file: str, depth: int
) -> tuple[int, int]:
    """Count values and characters as if aliases were expanded, without expanding them."""
    if type(node) is ScalarNode:
        return 1, len(node.value)
    if id(node) not in known:
        if depth >= limits.NESTING:
            raise too_deep(position(file, node))
        values, characters = 1, 0
        for child in chain.from_iterable(node.value) if type(node) is MappingNode else node.value:
            more = _expansion(child, known, file, depth + 1)
            values, characters = values + more[0], characters + more[1]
        if values > limits.VALUES or characters > limits.EXPANDED_TEXT:
            raise too_many(position(file, node))
        known[id(node)] = values, characters
    return known[id(node)]


def _compose(text: str, file: str) -> list[Any]:
    if not _may_pass_a_limit(text):
        parser, roots = _Parser(text), []
        try:
            while parser.check_node():
                roots.append(parser.get_node())
        except ComposerError:
            pass  # The C composer refuses an anchor that is defined again, which YAML allows.
        else:
            return roots
    return _compose_counting(text, file)


def _compose_respelt(text: str, file: str, error: ScannerError) -> list[Any]:
    mask = dialect.colon_mask(text)
    for _ in range(_RETRIED_TEXT // len(text)):
        if text == (text := dialect.respell(text, error, mask)):
            break
        try:
            roots = _compose(text, file)
        except ScannerError as later:
            error = later
            continue
        for scalar in scalar_nodes(roots):
            scalar.value = scalar.value.replace(mask, ":")
        return roots
    raise error


def scalar_nodes(roots: list[Any]) -> Iterator[Any]:
    """List the scalar nodes, keys included. What an alias repeats is visited once."""
    unseen, seen = list(roots), set()
    while unseen:
        node = unseen.pop()
        if type(node) is tuple:
            unseen += node
        elif type(node) is ScalarNode:
            yield node
        elif id(node) not in seen:
            seen.add(id(node))
            unseen += node.value


def _may_pass_a_limit(text: str) -> bool:
    """Say whether a text may nest deeply. The C composer would recurse without a bound."""
    return len(text) > 1000 and (
        len(text) > limits.VALUES
        or text.count("[") + text.count("{") > 1000
        or b" " * 500 in text.encode(errors="replace").translate(_NESTING_AS_BLANKS)
    )


def _compose_counting(text: str, file: str) -> list[Any]:
    parser, count = _Parser(text), 0
    stream = SequenceNode(None, [])
    unclosed: list[Any] = [stream]
    anchors: dict[str, Any] = {}
    while event := parser.get_event():
        if isinstance(event, events.DocumentStartEvent):
            anchors = {}
        elif isinstance(event, events.CollectionEndEvent):
            closed = unclosed.pop()
            if type(closed) is MappingNode:
                closed.value = list(zip(closed.value[::2], closed.value[1::2], strict=True))
        elif isinstance(event, events.NodeEvent):
            if (count := count + 1) > limits.VALUES:
                raise too_many(position(file, event))
            node = _node(event, anchors)
            unclosed[-1].value.append(node)
            if isinstance(event, events.CollectionStartEvent):
                unclosed.append(node)
            if len(unclosed) > limits.NESTING + 1:
                raise too_deep(position(file, event))
    return list(stream.value)


def _node(event: Any, anchors: dict[str, Any]) -> Any:
    node: Any
    if isinstance(event, events.AliasEvent):
        if event.anchor not in anchors:
            raise ComposerError(None, None, "found undefined alias", event.start_mark)
        return anchors[event.anchor]
    if isinstance(event, events.ScalarEvent):
        node = ScalarNode(event.tag, event.value, event.start_mark, None, event.style)
    else:
        kind = MappingNode if isinstance(event, events.MappingStartEvent) else SequenceNode
        node = kind(None, [], event.start_mark)
    if event.anchor:
        anchors[event.anchor] = node
    return node


def position(file: str, node: Any) -> Position:
    return Position(file, node.start_mark.line + 1, node.start_mark.column + 1)


def too_deep(at: Position) -> InputError:
    cause = f"values nest more than {limits.NESTING} deep"
    return refusal(at, Code.TOO_LARGE, cause, "flatten them; an alias must not contain itself")


def too_many(at: Position) -> InputError:
    cause = (
        f"the file holds more than {limits.VALUES:,} values or "
        f"{limits.EXPANDED_TEXT // limits.MIB} MiB of text, aliases expanded"
    )
    return refusal(at, Code.TOO_LARGE, cause, "split it, or use fewer aliases")
