"""The five misconceptions. Each rule gives the paths that a student who holds it would tick."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations, permutations

import networkx as nx

from examlens.paths.topology import Route, Topology, shortest_paths


def no_order(network: Topology) -> set[Route]:
    """Also ticks nodes out of order: a valid path with two swapped, or a list that doubles back."""
    steps = dict(nx.all_pairs_shortest_path_length(network.chain))

    def doubles_back(path: Route) -> bool:
        triples = zip(path, path[1:], path[2:], strict=False)
        return any(steps[a][c] < max(steps[a][b], steps[b][c]) for a, b, c in triples)

    walks = [swap for walk in lan_as_path(network) for swap in _swaps(walk)]
    return {
        *network.valid,
        *(swap for path in network.valid for swap in _swaps(path)),
        *filter(doubles_back, [*walks, *permutations(network.nodes, 3)]),
    }


def lan_as_path(network: Topology) -> set[Route]:
    """Walks each LAN's line node by node, and ticks the shortest of such walks."""
    return set(shortest_paths(network.chain))


def omit_bridge(network: Topology) -> set[Route]:
    """Ticks no path over a bridge, but does tick it with the bridge left out or mistaken."""
    direct = {path for path in network.valid if len(path) == 2}
    skipped = {path[:i] + path[i + 1 :] for path in network.valid for i in range(1, len(path) - 1)}
    return direct | ({*skipped, *_wrong_bridges(network)} - network.valid)


def commit_bridge(network: Topology) -> set[Route]:
    """Also ticks paths that stop at one node passed on a LAN's line, or mistake the bridge."""
    stops = {
        (*path[:i], stop, *path[i:])
        for path in network.valid
        for i in range(1, len(path))
        for stop in _passed(network, path[i - 1], path[i])
    }
    return {*network.valid, *stops, *_wrong_bridges(network)}


def reading_order(network: Topology) -> set[Route]:
    """Omits a path that ends to the left of its start or, in the same column, above it."""
    return {path for path in network.valid if network.layout[path[-1]] > network.layout[path[0]]}


RULES: dict[str, Callable[[Topology], set[Route]]] = {
    "no order": no_order,
    "LAN as path": lan_as_path,
    "omit bridge": omit_bridge,
    "commit bridge": commit_bridge,
    "reading order": reading_order,
}


def causes(network: Topology) -> dict[Route, tuple[str, ...]]:
    """For every valid path, and every wrong one that a rule ticks, the rules that get it wrong."""
    errors = {name: rule(network) ^ network.valid for name, rule in RULES.items()}
    paths = sorted(network.valid.union(*errors.values()))
    return {path: tuple(name for name in RULES if path in errors[name]) for path in paths}


def _swaps(path: Route) -> Iterator[Route]:
    for i, j in combinations(range(len(path)), 2):
        yield (*path[:i], path[j], *path[i + 1 : j], path[i], *path[j + 1 :])


def _passed(network: Topology, start: str, end: str) -> Iterator[str]:
    for lan in network.lans:
        if start in lan and end in lan:
            first, last = sorted([lan.index(start), lan.index(end)])
            yield from lan[first + 1 : last]


def _wrong_bridges(network: Topology) -> Iterator[Route]:
    """Valid paths with a bridge replaced by another node of the LAN before or after it."""
    for path in network.valid:
        for i in range(1, len(path) - 1):
            for lan in network.lans:
                if path[i] in lan and (path[i - 1] in lan or path[i + 1] in lan):
                    yield from ((*path[:i], n, *path[i + 1 :]) for n in lan if n not in path)
