"""The way from an edit to the data that it deletes, as a small tree."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from render.kube.objects import ObjectId
from render.predict.report.explanations import LOSS_CODES, Explanation

_MOST_BRANCHES = 6
"""Objects with others below them. What lies beyond is named in the explanation's list."""
_MOST_SINGLE_LEAVES = 6


@dataclass
class Node:
    ids: list[ObjectId]
    """One object, or several of one kind with nothing below them."""
    children: list["Node"] = field(default_factory=list)
    is_removed: bool = False
    """Whether this is the edit, from which the rest follows."""

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


def cascade_of(explanation: Explanation) -> Node | None:
    """Draw a loss that goes through more than one object. Give None for any other finding."""
    first = explanation.first
    if first.code not in LOSS_CODES or not first.chain:
        return None
    all_chains = [finding.chain for finding in explanation.findings]
    all_chains += [loss.chain for loss in explanation.losses]
    chains = [chain for chain in dict.fromkeys(all_chains) if chain[:2] == first.chain[:2]]
    if all(len(chain) <= 2 for chain in chains):
        return None
    root = _tree(chains)
    if sum(not node.children for node in root.walk()) > _MOST_SINGLE_LEAVES:
        for node in list(root.walk()):
            _fold_leaves(node)
    return _from_the_edit(root, explanation.removed)


def _from_the_edit(root: Node, removed: ObjectId | None) -> Node:
    """Start at the removed object, if the loss lies below it."""
    for node in root.walk():
        if node.ids == [removed] and node.children:
            node.is_removed = True
            return node
    return root


def _tree(chains: list[tuple[ObjectId, ...]]) -> Node:
    root = Node([chains[0][0]])
    nodes = {chains[0][:1]: root}
    branches: set[tuple[ObjectId, ...]] = set()
    for chain in chains:
        needed = {chain[:length] for length in range(1, len(chain))}
        if branches and len(branches | needed) > max(_MOST_BRANCHES, len(branches)):
            continue
        branches |= needed
        for length in range(2, len(chain) + 1):
            if chain[:length] not in nodes:
                nodes[chain[:length]] = Node([chain[length - 1]])
                nodes[chain[: length - 1]].children.append(nodes[chain[:length]])
    return root


def _fold_leaves(node: Node) -> None:
    by_kind: dict[str, list[ObjectId]] = {}
    for child in node.children:
        if not child.children:
            by_kind.setdefault(child.ids[0].kind, []).extend(child.ids)
    branches = [child for child in node.children if child.children]
    node.children = [*branches, *map(Node, by_kind.values())]
