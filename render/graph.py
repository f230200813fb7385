"""Walk a graph without recursion, since a chain of dependencies can be long."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

_Node = TypeVar("_Node", bound=Hashable)
_Key = TypeVar("_Key", bound=tuple[Any, ...])


def reachable(
    starts: Iterable[_Node], following: Callable[[_Node], Iterable[_Node]]
) -> Iterator[_Node]:
    """List the starts and all that they lead to, each once, the nearest first."""
    seen, paths = set(), [starts]
    for nodes in paths:
        for node in nodes:
            if node not in seen:
                seen.add(node)
                yield node
                paths.append(following(node))


def depth_first(graph: Mapping[_Key, Iterable[_Key]]) -> tuple[list[_Key], list[tuple[_Key, ...]]]:
    """The nodes, each after those it points at, and the cycles that had to be cut for that."""
    done: dict[_Key, None] = {}
    cycles = []
    for root in sorted(graph):
        if root in done:
            continue
        path = {root: iter(sorted(graph[root]))}
        while path:
            node = next(reversed(path))
            target = next(path[node], None)
            if target is None:
                done[path.popitem()[0]] = None
            elif target in path:
                nodes = list(path)
                cycles.append(tuple(nodes[nodes.index(target) :]))
            elif target in graph and target not in done:
                path[target] = iter(sorted(graph[target]))
    return list(done), cycles


def edges_of(cycle: tuple[_Key, ...]) -> set[tuple[_Key, _Key]]:
    return set(zip(cycle, cycle[1:] + cycle[:1], strict=True))
