"""The one YAML reader: libyaml's nodes, typed as kustomize types them, with positions."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from render import limits
from render.diagnostics import Code, Diagnostic, InputError, Position, refusal
from render.text import decode
from render.yaml.faults import explain_fault
from render.yaml.nodes import compose, position, scalar_nodes, too_deep

YamlPath = tuple[str | int, ...]
"""The keys and list indexes that lead to a value."""


class Shape(NamedTuple):
    """Where scalars stay as typed (`1.10`, `0755`) in place of becoming numbers and booleans."""

    text: bool = False
    keys: Mapping[str, "Shape"] = {}
    rest: "Shape | None" = None
    """The shape of a list's items, and of the values under any other key."""
    spelling: bool = False
    """From here down, a number stays text if it would not print as it was typed."""
    last_wins: bool = False
    """From here down, a repeated key takes its last value, as in Go's lenient decoding."""
    joins: bool = False
    """This mapping may be given several times, and its parts are joined. The first wins."""


ANY = Shape()
TEXT = Shape(text=True)
LENIENT = Shape(last_wins=True)


class Document:
    """One non-empty document of a file."""

    def __init__(self, file: str, node: Any) -> None:
        self.file = file
        self._node = node

    def value(self, shape: Shape = ANY) -> Any:
        """Build fresh dicts, lists and scalars. Keys are always text. Raises InputError."""
        builder = _Builder(self.file)
        value = builder.build(self._node, shape, 0)
        if builder.duplicates:
            raise InputError(*builder.duplicates)
        return value

    def value_as_helm_reads_it(self) -> Any:
        """Build by YAML 1.1: `yes` and `off` are booleans, and the last of two equal keys wins."""
        return _HelmBuilder(self.file).build(self._node, ANY, 0)

    def text_at(self, *path: str | int) -> str | None:
        """Give the scalar at `path` as typed, without building the document."""
        _, node, depth = self._descend(path)
        return node.value if depth == len(path) and type(node) is ScalarNode else None

    def bare_scalars(self) -> Iterator[tuple[str, Position]]:
        """List every key and value that is written without quotes."""
        for node in scalar_nodes([self._node]):
            if not node.style:
                yield node.value, position(self.file, node)

    def is_bare(self, path: YamlPath) -> bool:
        """Say whether the scalar at `path` has neither quotes nor a tag to make it text."""
        node = self._descend(path)[1]
        return type(node) is ScalarNode and not node.style and str(node.tag) != _TEXT_TAG

    def has(self, path: YamlPath) -> bool:
        return self._descend(path)[2] == len(path)

    def at(self, path: YamlPath = (), *, key: bool = False) -> Position:
        """Find where the scalar at `path` stands; else its key, or the nearest key above it."""
        key_node, node, depth = self._descend(path)
        is_scalar = depth == len(path) and type(node) is ScalarNode and node.value
        return position(self.file, node if is_scalar and not key else key_node)

    def locate(self, *path: str | int, key: bool = False) -> Position:
        return self.at(path, key=key)

    def _descend(self, path: YamlPath) -> tuple[Any, Any, int]:
        key = node = self._node
        for depth, step in enumerate(path):
            if type(node) is SequenceNode and isinstance(step, int) and step < len(node.value):
                key = node = node.value[step]
            elif type(node) is MappingNode and (pair := _find(node, step, set())):
                key, node = pair
            else:
                return key, node, depth
        return key, node, len(path)


def read_documents(data: bytes | str, file: str) -> list[Document]:
    """Parse a file, leaving out empty documents. Raises InputError."""
    if len(data) > limits.FILE_BYTES:
        raise refusal(
            Position(file),
            Code.TOO_LARGE,
            f"the file is larger than {limits.FILE_BYTES // limits.MIB} MiB",
            "split it",
        )
    text = decode(data, file) if isinstance(data, bytes) else data
    if "\ufeff" in text:  # files that were joined keep their byte order marks
        text = re.sub("(?m)^\ufeff", "", text)
    try:
        nodes = compose(text, file)
    except (YAMLError, UnicodeError) as error:
        raise InputError(explain_fault(error, text, file)) from None
    return [
        Document(file, node)
        for node in nodes
        if type(node) is not ScalarNode or node.style or node.value not in _NULLS
    ]


def read_values(data: bytes | str, file: str, shape: Shape = ANY) -> list[Any]:
    return [document.value(shape) for document in read_documents(data, file)]


def _is_merge(key: Any) -> bool:
    return bool(key.value == "<<" and not key.style)


def _merged(node: Any) -> Any:
    return node.value if type(node) is SequenceNode else [node]


def _find(mapping: Any, name: str | int, seen: set[int]) -> tuple[Any, Any] | None:
    for pair in mapping.value:
        if pair[0].value == name:
            return pair[0], pair[1]
    seen.add(id(mapping))
    for key, value in mapping.value:
        if not _is_merge(key):
            continue
        for source in _merged(value):
            fresh = type(source) is MappingNode and id(source) not in seen
            if fresh and len(seen) < limits.NESTING and (found := _find(source, name, seen)):
                return found
    return None


class _Builder:
    def __init__(self, file: str) -> None:
        self.file = file
        self.duplicates: list[Diagnostic] = []

    def build(self, node: Any, shape: Shape, depth: int) -> Any:
        kind = type(node)
        if kind is ScalarNode:
            text = node.value
            if node.style or (text and text[0] not in _TYPED_STARTS):
                return text
            if str(node.tag) == _TEXT_TAG:
                return text
            if shape.text:
                return None if text in _NULLS else text
            value = _typed(text)
            respelled = shape.spelling and text not in _WORDS and str(value) != text
            return text if respelled else value
        if depth >= limits.NESTING:
            raise too_deep(position(self.file, node))
        rest = shape.rest or (shape if shape.spelling or shape.last_wins else ANY)
        if kind is SequenceNode:
            return [self.build(item, rest, depth + 1) for item in node.value]
        return self._mapping(node, shape, rest, depth + 1)

    def _mapping(self, node: Any, shape: Shape, rest: Shape, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        shapes = shape.keys
        for key, value in node.value:
            name = key.value
            if type(name) is not str:
                raise refusal(
                    position(self.file, key),
                    Code.YAML_SYNTAX,
                    "a key is a list or a mapping",
                    "quote a value that starts with '{{'; a template's name must end in .j2",
                )
            if name == "<<" and not key.style:
                for source in _merged(value):
                    inherited = self._inherit(source, shape, depth) | inherited
                continue
            built = self.build(value, shapes.get(name, rest), depth)
            if name in own and not shape.last_wins:
                if shapes.get(name, rest).joins and type(own[name]) is type(built) is dict:
                    built |= own[name]
                else:
                    self._note_duplicate(node, key)
            own[name] = built
        return inherited | own if inherited else own

    def _inherit(self, source: Any, shape: Shape, depth: int) -> dict[str, Any]:
        if type(source) is not MappingNode:
            at, fix = position(self.file, source), "give it an alias of one: <<: *name"
            raise refusal(at, Code.YAML_SYNTAX, "'<<' merges only mappings", fix)
        inherited: dict[str, Any] = self.build(source, shape, depth)
        return inherited

    def _note_duplicate(self, mapping: Any, key: Any) -> None:
        if len(self.duplicates) >= 50:
            return
        first = next(other for other, _ in mapping.value if other.value == key.value)
        cause = f"duplicate key '{key.value}', first given on line {first.start_mark.line + 1}"
        fix = "keep one of the two" + (
            "; a new document starts with a line '---'" if key.value == "apiVersion" else ""
        )
        self.duplicates.append(Diagnostic(position(self.file, key), Code.DUPLICATE_KEY, cause, fix))


class _HelmBuilder(_Builder):
    def build(self, node: Any, shape: Shape, depth: int) -> Any:
        is_bare = type(node) is ScalarNode and not node.style
        if is_bare and node.value in OLD_BOOLEANS and str(node.tag) != _TEXT_TAG:
            return OLD_BOOLEANS[node.value]
        return super().build(node, shape, depth)


_TEXT_TAG = "tag:yaml.org,2002:str"
OLD_BOOLEANS = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "off", "Off", "OFF"), False),
}
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(_NULLS),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_TYPED_STARTS = frozenset("0123456789+-.~nNtTfF")
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(0[0-7]+)|0|[1-9][0-9]*)")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")


def _typed(text: str) -> Any:
    """Mirrors go-yaml's resolve, as kustomize uses it, except that a date stays text."""
    if text in _WORDS:
        return _WORDS[text]
    if len(text) > 100:
        return text
    digits = text.replace("_", "")
    if integer := _INTEGER.fullmatch(digits):
        return int(digits, 8 if integer[1] else 0)
    if _FLOAT.fullmatch(digits) and abs(number := float(digits)) != float("inf"):
        return number
    return text
