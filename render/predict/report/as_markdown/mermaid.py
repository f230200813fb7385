"""A cascade as a Mermaid diagram, which GitHub and GitLab draw."""

import re
from collections.abc import Iterator, Mapping

from render.kube.objects import ObjectId
from render.predict.report.cascade import Node
from render.predict.report.sizes import total_size
from render.predict.report.spelling import one_line

_DATA_STYLE = "fill:#ffebe9,stroke:#cf222e,color:#1f2328"


def diagram(root: Node, sizes: Mapping[ObjectId, str | None]) -> list[str]:
    """Draw the objects in `sizes` as data that is lost, and the others as boxes."""
    nodes = list(root.walk())
    names = {id(node): f"n{number}" for number, node in enumerate(nodes)}
    lines = ["flowchart LR"]
    for node in nodes:
        name = names[id(node)]
        label = "<br>".join(map(_as_text, _label(node, sizes)))
        if node.ids[0] in sizes:
            lines += [f'  {name}[("{label}")]', f"  style {name} {_DATA_STYLE}"]
        else:
            lines.append(f'  {name}["{label}"]')
        lines += (f"  {name} --> {names[id(child)]}" for child in node.children)
    return lines


def _label(node: Node, sizes: Mapping[ObjectId, str | None]) -> Iterator[str]:
    first, *rest = node.ids
    yield first.kind
    name = "/".join(filter(None, (first.namespace, first.name)))
    yield f"{name} and {len(rest):,} more" if rest else name
    if size := total_size(sizes.get(one) for one in node.ids):
        yield size
    if node.is_removed:
        yield "is removed"


def _as_text(text: str) -> str:
    """Spell all but plain characters by number: Mermaid reads Markdown and HTML in a label."""
    unsafe = r"[^A-Za-z0-9/ -]|^[ -]|(?<= )[ -]"
    return re.sub(unsafe, lambda found: f"#{ord(found[0])};", one_line(text))
