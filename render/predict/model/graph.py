"""Depth-first search without recursion, since a chain of dependencies can be long."""

from collections.abc import Iterable, Mapping

from render.predict.load.tree import Key


def depth_first(graph: Mapping[Key, Iterable[Key]]) -> tuple[list[Key], list[tuple[Key, ...]]]:
    """The nodes, each after those it points at, and the cycles that had to be cut for that."""
    done: dict[Key, None] = {}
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


def edges_of(cycle: tuple[Key, ...]) -> set[tuple[Key, Key]]:
    return set(zip(cycle, cycle[1:] + cycle[:1], strict=True))
